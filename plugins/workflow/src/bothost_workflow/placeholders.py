"""Fill `{{name}}` and `{{$node.output$}}` in an author's text.

There is one pass, and what it inserts is never scanned, so a user's braces stay braces.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote

from bothost import BotError
from bothost_workflow.values import UNSET, as_text, check_size, parse, to_json

PLACEHOLDER = re.compile(r"\{\{([^{}]+)\}\}")
UNKNOWN: Any = object()
"""What a lookup gives for a name that it does not know. The placeholder then stays."""

Lookup = Callable[[str], Any]


class Text(str):
    """A value that stays text outside quotes too, whatever it looks like."""


# By what opens a string or a comment: a pattern for its inside, and what closes it.
_QUOTES = {mark: (rf"(?:[^{mark}\\\n]|\\.)*+", mark) for mark in "\"'"}
_COMMENTS = {"//": (r"[^\n]*", ""), "/*": (r"(?:(?!\*/).)*+", "*/")}
_LITERALS = {
    "json": _QUOTES | _COMMENTS,
    "js": _QUOTES | _COMMENTS | {"`": (r"(?:[^`\\]|\\.)*+", "`")},
    "py": {
        **{mark: (rf"(?:(?!{mark}).)*+", mark) for mark in ('"""', "'''")},
        **_QUOTES,
        "#": (r"[^\n]*", ""),
    },
}
_ACTIVE = re.compile(r"[^0-9A-Za-z\xa0-\u2027\u202a-\U0010ffff]")
_AUTHORITY = re.compile(r"[^/?#]*//[^/?#]*")


def node_reference(name: str) -> tuple[str, str] | None:
    """The node and output that `$node.output$` names."""
    node_id, dot, output = name[1:-1].partition(".")
    return (node_id, output) if dot and name[0] == name[-1] == "$" else None


def fill(template: str, lookup: Lookup, render: Callable[[Any], str] = as_text) -> str:
    size = 0

    def replace(match: re.Match[str]) -> str:
        nonlocal size
        text = match[0] if (value := lookup(match[1])) is UNKNOWN else render(value)
        size += len(text)
        check_size(size)
        return text

    return PLACEHOLDER.sub(replace, template) if "{{" in template else template


def fill_source(
    source: str, language: str, lookup: Lookup, outside: Callable[[Any], str] = to_json
) -> str:
    """Fill JSON or a script so that no value can become syntax.

    Within a string literal a value is escaped. Elsewhere `outside` writes it as one expression.
    """
    if "{{" not in source:
        return source
    pieces, end = [], 0
    for start, stop, is_literal in _scan(source, language):
        render = _escape if is_literal else lambda value: outside(_typed(value))
        pieces += [source[end:start], fill(source[start:stop], lookup, render)]
        end = stop
    return "".join(pieces) + source[end:]


def _scan(source: str, language: str) -> Iterator[tuple[int, int, bool]]:
    """The span of each literal, and of each placeholder outside one. An unclosed quote is none."""
    literals = _LITERALS[language]
    tokens = re.compile("|".join([PLACEHOLDER.pattern, *map(re.escape, literals)]))
    # Where one is not closed, neither is any like it within, so that text is not read again.
    unclosed_until = dict.fromkeys(literals, 0)
    position = 0
    while token := tokens.search(source, position):
        position = token.end()
        if token[1]:
            yield token.start(), position, False
        elif position > unclosed_until[token[0]]:
            pattern, closer = literals[token[0]]
            inside = re.compile(pattern, re.DOTALL).match(source, position)
            assert inside
            if source.startswith(closer, inside.end()):
                position = inside.end() + len(closer)
                yield token.start(), position, True
            else:
                unclosed_until[token[0]] = inside.end()


def fill_url(template: str, lookup: Lookup) -> str:
    """Fill a URL. A value at its start may be a whole URL; any other stays in its own part."""
    pieces = PLACEHOLDER.split(template.strip())
    url = pieces[0]
    for name, after in zip(pieces[1::2], pieces[2::2], strict=True):
        text = "" if (value := lookup(name)) is UNKNOWN else as_text(value)
        ends_host = _AUTHORITY.fullmatch(url) and url[-1].isalnum() and after[:1] in "/?#"
        if url and "?" not in url and {".", ".."} & set(text.split("/") if ends_host else [text]):
            raise BotError("A value in the URL's path may not be '.' or '..'.")
        if not url:
            url = text.strip()
        elif ends_host:
            url += "/" + quote(text.lstrip("/"), errors="replace") if text else ""
        else:
            url += quote(text, safe="", errors="replace")
        url += after
    return url


def fixes_host(template: str) -> bool:
    """Whether the author alone decides where this URL leads."""
    start, *rest = PLACEHOLDER.split(template.strip())
    if not rest or not (authority := _AUTHORITY.match(start)):
        return not rest
    return authority.end() < len(start) or (len(rest) == 2 and start[-1].isalnum() and not rest[1])


def _escape(value: Any) -> str:
    # Only letters and digits are left, so it is inert whichever quote it stands in.
    return _ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", as_text(value))


def _typed(value: Any) -> Any:
    """Text that is JSON counts as JSON, as in FastGPT, unless that would change it, as "1.10"."""
    if not isinstance(value, str) or isinstance(value, Text):
        return None if value is UNSET else value
    parsed = parse(value, value)
    return parsed if isinstance(parsed, list | dict) or to_json(parsed) == value.strip() else value
