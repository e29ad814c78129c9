"""The conditions of flows and responses, with the meaning that the library pypred gives them.

A condition is parsed once. Values are looked up when it is tested, so none can become syntax.
"""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import regex

from bothost import BotError
from bothost.questions import PATTERN_SECONDS
from bothost_core_dst import jinja

MAX_TOKENS = 400

Scope = Mapping[str, Any]
_Value = Callable[[Scope], Any]

_JINJA = r"\{\{.*?\}\}"
_TOKEN = regex.compile(
    rf"""\s*(?:
      (?P<text>"(?:{_JINJA}|[^"])*+"|'(?:{_JINJA}|[^'])*+')
    | (?P<number>-?\d{{1,100}}(?:\.\d+)?(?![\w.]))
    | (?P<name>(?:\w[\w-]*|{_JINJA})(?:\.(?:\w[\w-]*|{_JINJA}))*)
    | (?P<symbol>[<>!=]=|[<>=(){{}}])
    | (?P<other>\S))""",
    regex.VERBOSE | regex.DOTALL,
)
_WORDS = ("and", "or", "not", "is", "contains", "matches")


class _Undefined:
    def __bool__(self) -> bool:
        return False


class _Empty(_Undefined):
    def __eq__(self, other: object) -> bool:
        return isinstance(other, str | list | dict | _Undefined) and not other


_UNDEFINED = _Undefined()
_CONSTANTS = {
    "true": True,
    "false": False,
    "null": None,
    "undefined": _UNDEFINED,
    "empty": _Empty(),
}


def _matches(text: Any, pattern: Any) -> bool:
    return regex.search(pattern, text, timeout=PATTERN_SECONDS) is not None


_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(["=", "==", "is"], operator.eq),
    **dict.fromkeys(["!=", "is not"], operator.ne),
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "contains": operator.contains,
    "matches": _matches,
}


@dataclass(frozen=True)
class Condition:
    _value: _Value
    names: list[list[str]]
    """Each dotted name in it, as its parts."""

    def holds(self, slots: Mapping[str, Any], context: Mapping[str, Any]) -> bool:
        return bool(self._value({"slots": slots, "context": context}))


@cache
def parse_condition(text: str) -> Condition:
    """Raises `BotError` with what is wrong."""
    parser = _Parser(text)
    value = parser.expression()
    parser.expect("")
    return Condition(value, parser.names)


class _Parser:
    def __init__(self, text: str) -> None:
        if "{%" in regex.sub(r"\"[^\"]*\"|'[^']*'", "", text):
            raise BotError("A condition can hold Jinja's {{ }}, but not its {% %}.")
        self.names: list[list[str]] = []
        self._tokens = [(str(m.lastgroup), m[0].strip()) for m in _TOKEN.finditer(text)]
        if len(self._tokens) > MAX_TOKENS:
            raise BotError(f"The condition has over {MAX_TOKENS} parts. Split it.")
        self._tokens = [("end", ""), *reversed(self._tokens)]

    def expression(self) -> _Value:
        """`and` and `or` rank alike, and group to the right."""
        left = self._comparison()
        if not (word := self._take("and", "or")):
            return left
        right = self.expression()
        if word == "and":
            return lambda scope: left(scope) and right(scope)
        return lambda scope: left(scope) or right(scope)

    def expect(self, symbol: str) -> None:
        if self._take(symbol) is None:
            raise self._unexpected(f"'{symbol}'" if symbol else "a comparison, 'and' or 'or'")

    def _comparison(self) -> _Value:
        if self._take("not"):
            negated = self._comparison()
            return lambda scope: not negated(scope)
        left = self._operand()
        if not (sign := self._take(*_COMPARISONS)):
            return left
        compare = _COMPARISONS["is not" if sign == "is" and self._take("not") else sign]
        kind, written = self._tokens[-1]
        if sign == "matches" and kind == "text" and "{{" not in written:
            try:
                regex.compile(written[1:-1])
            except regex.error as error:
                raise BotError(f"{written} is not a regular expression ({error}).") from None
        right = self._operand()

        def test(scope: Scope) -> Any:
            try:
                return compare(left(scope), right(scope))
            except (TypeError, TimeoutError, regex.error):  # such as null < 5
                return False

        return test

    def _operand(self) -> _Value:
        if self._take("("):
            inner = self.expression()
            self.expect(")")
            return inner
        if self._take("{"):
            members = []
            while not self._take("}"):
                members.append(self._operand())
            return lambda scope: [member(scope) for member in members]
        kind, written = self._tokens[-1]
        if kind not in ("text", "number", "name") or written.lower() in _WORDS:
            raise self._unexpected("a value")
        self._tokens.pop()
        if kind == "text":
            text = written[1:-1]
            return (lambda scope: jinja.render(text, scope)) if "{{" in text else lambda _: text
        if kind == "name" and written.lower() not in _CONSTANTS:
            return self._name(written)
        value = float(written) if kind == "number" else _CONSTANTS[written.lower()]
        value = int(written) if written.lstrip("-").isdigit() else value
        return lambda _: value

    def _name(self, written: str) -> _Value:
        parts = regex.findall(rf"{_JINJA}|[^.]+", written, flags=regex.DOTALL)
        self.names.append(parts)
        keys = [jinja.expression(part[2:-2]) if part[0] == "{" else part for part in parts]

        def look_up(scope: Scope) -> Any:
            first = keys[0]
            value = scope.get(first, _UNDEFINED) if isinstance(first, str) else first(scope)
            for key in keys[1:]:
                name = key if isinstance(key, str) else str(key(scope))
                value = value.get(name, _UNDEFINED) if isinstance(value, Mapping) else _UNDEFINED
            return value

        return look_up

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop()[1].lower() if self._tokens[-1][1].lower() in wanted else None

    def _unexpected(self, wanted: str) -> BotError:
        found = f"has '{self._tokens[-1][1]}'" if self._tokens[-1][1] else "ends"
        return BotError(f"The condition {found} where it needs {wanted}.")
