"""The comparisons that a condition may use, with JavaScript's conversions."""

import operator
from collections.abc import Callable
from typing import Any

from bothost import BotError
from bothost_workflow.values import UNSET, is_empty, number, string

Test = Callable[[Any, Any], bool]


def _equal(left: Any, right: Any) -> bool:
    return string(left).strip() == string(right).strip()


def _includes(left: Any, right: Any) -> bool:
    if isinstance(left, list):
        return string(right) in map(string, left)
    return isinstance(left, str) and string(right) in left


def _at_end(test: Test) -> Test:
    def holds(left: Any, right: Any) -> bool:
        if left is not UNSET and not isinstance(left, str | None):
            raise BotError("Only a text can start or end with something.")
        return isinstance(left, str) and test(left.strip(), string(right))

    return holds


def _by_number(compare: Test) -> Test:
    return lambda left, right: compare(number(left), number(right))


def _by_length(compare: Test) -> Test:
    def length(value: Any) -> float:
        if isinstance(value, str):
            return len(value.encode("utf-16-le", errors="replace")) // 2
        return len(value) if isinstance(value, list) else float("nan")

    return lambda left, right: compare(length(left), number(right))


_ORDERS = {
    "GreaterThan": operator.gt,
    "GreaterThanOrEqualTo": operator.ge,
    "LessThan": operator.lt,
    "LessThanOrEqualTo": operator.le,
}
TESTS: dict[str, Test] = {
    "isEmpty": lambda left, _: is_empty(left),
    "isNotEmpty": lambda left, _: not is_empty(left),
    "equalTo": _equal,
    "notEqual": lambda left, right: not _equal(left, right),
    "include": _includes,
    "notInclude": lambda left, right: not _includes(left, right),
    "startWith": _at_end(str.startswith),
    "endWith": _at_end(str.endswith),
    "lengthEqualTo": _by_length(operator.eq),
    "lengthNotEqualTo": _by_length(operator.ne),
    **{name[0].lower() + name[1:]: _by_number(order) for name, order in _ORDERS.items()},
    **{f"length{name}": _by_length(order) for name, order in _ORDERS.items()},
}
