"""Values as JavaScript sees them, since exports are written against its conversions."""

import json
import math
import re
from collections.abc import Callable
from typing import Any, TypeVar

import pyjson5

from bothost import BotError
from bothost.jsonio import MAX_DEPTH, dumps

T = TypeVar("T")

MAX_TEXT = 2**23
"""Characters in any text that a workflow builds."""


class _Unset:
    def __repr__(self) -> str:
        return "undefined"

    def __bool__(self) -> bool:
        return False


UNSET: Any = _Unset()
"""JavaScript's `undefined`, as opposed to `None`, which is its `null`."""

_DECIMAL = re.compile(r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|Infinity)")
_HEX = re.compile(r"0[xX][0-9a-fA-F]{1,16}")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def plain(value: Any) -> Any:
    """A copy that JSON can hold: whole floats as integers, nothing unset, no half character."""
    if isinstance(value, str):
        return value if value.isascii() else _LONE_SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {plain(str(k)): plain(v) for k, v in value.items() if v is not UNSET}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return _whole(value) if math.isfinite(value) else None
    return None if value is UNSET else value


def storable(value: T) -> T:
    """`plain`, but with no copy of what JSON can hold as it is, as that takes far longer."""
    try:
        dumps(value)
    except (TypeError, ValueError):
        value = plain(value)
    return value


def to_json(value: Any, indent: int | None = None) -> str:
    separators = None if indent else (",", ":")
    return json.dumps(plain(value), ensure_ascii=False, indent=indent, separators=separators)


def parse(text: str, otherwise: Any = UNSET) -> Any:
    """Read JSON5."""
    try:
        return plain(pyjson5.decode(text, MAX_DEPTH))
    except (pyjson5.Json5Exception, ValueError):
        return otherwise


def string(value: Any) -> str:
    """`String(value)`."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ",".join("" if item is None else string(item) for item in value)
    if isinstance(value, dict):
        return "[object Object]"
    return "undefined" if value is UNSET else json.dumps(_whole(value))


def as_text(value: Any, indent: int | None = None) -> str:
    """A value as it is shown in a text."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return to_json(value, indent)
    return "" if value is UNSET else string(value)


def number(value: Any) -> Any:
    """`Number(value)`."""
    if isinstance(value, int | float):
        return _whole(+value)
    text = "" if value is None else string(value).strip()
    if _HEX.fullmatch(text):
        return int(text, 16)
    return _whole(float(text or 0)) if not text or _DECIMAL.fullmatch(text) else math.nan


def truthy(value: Any) -> bool:
    return isinstance(value, list | dict) or (bool(value) and value == value)


def is_empty(value: Any) -> bool:
    if isinstance(value, int | float):
        return value != value
    return not (value.strip() if isinstance(value, str) else value)


def as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if is_empty(value) else [value]


def objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def first_object(value: Any) -> dict[str, Any]:
    """The value if it is an object, the first one in a list, or else an empty one."""
    return next(iter(objects(value)), {})


def coerce(value: Any, value_type: str) -> Any:
    convert = _CONVERSIONS.get(value_type)
    return value if convert is None or value is None or value is UNSET else convert(value)


def check_size(characters: int) -> None:
    if characters > MAX_TEXT:
        raise BotError(f"A text grew beyond {MAX_TEXT:,} characters.")


def _whole(value: Any) -> Any:
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e21
    return int(value) if is_whole else value


def _structured(value: Any) -> Any:
    if isinstance(value, str) and (text := value.strip())[:1] + text[-1:] in ("{}", "[]"):
        return parse(text)
    return value if isinstance(value, list | dict) else UNSET


def _object(value: Any) -> Any:
    return {} if (found := _structured(value)) is UNSET else found


def _array(value: Any) -> list[Any]:
    return found if isinstance(found := _structured(value), list) else [value]


def _records(value: Any) -> Any:
    return [] if (found := _structured(value)) is UNSET else found


_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "string": as_text,
    "number": lambda value: None if value == "" else number(value),
    "boolean": lambda value: value.lower() == "true" if isinstance(value, str) else truthy(value),
    "object": _object,
    "chatHistory": lambda value: value if isinstance(value, int | float) else _records(value),
    **dict.fromkeys(
        ["arrayString", "arrayNumber", "arrayBoolean", "arrayObject", "arrayAny"], _array
    ),
    **dict.fromkeys(["datasetQuote", "selectDataset", "selectApp"], _records),
}
