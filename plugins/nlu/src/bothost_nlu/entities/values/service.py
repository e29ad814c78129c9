"""The value reader, for the answers to a bot's questions. It needs no pipeline."""

import re
from datetime import datetime, timedelta
from functools import cache

from bothost.jsonio import JsonObject
from bothost.services.values import Value, ValueKind
from bothost_nlu.entities.values.reader import ValueReader

_DIMENSIONS = {"number": ("number", "amount-of-money"), "date": ("time", "duration")}
"""With durations, "Monday for three days" is a day and not a stay."""
_DAY_GRAINS = ("day", "hour", "minute", "second")
_SPOKEN = re.compile("一(?=[个位件张台份只双本辆次天晚人年])|俩|仨")
"""As an entity, 一 is too often only "a". As an answer, it is a number."""


def read_values(text: str, kind: ValueKind, language: str) -> list[Value]:
    matches = _reader(language, kind).read(text, datetime.now())
    if kind == "number" and not matches:
        return [Value(*m.span(), "一俩仨".index(m[0]) + 1) for m in _SPOKEN.finditer(text)]
    values = ((m, m["value"].get("value") if kind == "number" else _day(m)) for m in matches)
    return [Value(m["start"], m["end"], value) for m, value in values if value is not None]


def _day(match: JsonObject) -> str | None:
    """Tomorrow morning lies within one day, and next week does not."""
    if match["dim"] != "time":
        return None
    time = match["value"]
    points = [time] if time["type"] == "value" else [time.get("from"), time.get("to")]
    if not all(point and point["grain"] in _DAY_GRAINS for point in points):
        return None
    first, last = (datetime.fromisoformat(points[end]["value"]) for end in (0, -1))
    return first.date().isoformat() if last - first < timedelta(days=1) else None


@cache
def _reader(language: str, kind: ValueKind) -> ValueReader:
    return ValueReader(language, _DIMENSIONS[kind])
