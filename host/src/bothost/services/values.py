"""Find the numbers or the dates in an answer, such as "$800", "three" or "tomorrow"."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

ValueKind = Literal["number", "date"]


class Value(NamedTuple):
    start: int
    end: int
    value: Any
    """A date is a text, such as 2030-12-31."""


ReadValues = Callable[[str, ValueKind, str], list[Value]]
"""Takes the text, the kind of value and a language's code. It runs in a thread."""
