"""What a text says about a time, and the time that this means at a given moment."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from bothost.jsonio import JsonObject
from bothost_nlu.entities.values.vocabulary import UNITS

_FLOORS = {"month": 1, "day": 1, "hour": 0, "minute": 0, "second": 0}


class When(NamedTuple):
    """A date and time, of which a text may give any fields."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None
    hour: int | None = None
    minute: int | None = None
    meridiem: int | None = None
    shift: tuple[str, float] | None = None
    """A unit, and how many of it from now."""
    grain: str | None = None
    part: tuple[int, int] | None = None
    """A stretch of hours from the start of the day, such as the evening."""
    direction: int | None = None
    """-1 for the last one before now, 1 for the next one after."""

    @property
    def is_dated(self) -> bool:
        return bool(self.shift or self.day or self.weekday is not None)

    @property
    def cycle(self) -> str:
        """How often it comes round."""
        weekly = self.weekday is not None
        return "year" if self.month else "month" if self.day else "week" if weekly else "day"

    def joined(self, other: "When") -> "When | None":
        """Both at once, unless they speak of the same thing."""
        pairs = list(zip(self, other, strict=True))
        if any(a is not None and b is not None for a, b in pairs):
            return None
        both = When._make(b if a is None else a for a, b in pairs)
        return None if both.shift and both.shift[0] in UNITS[4:] else both


class Interval(NamedTuple):
    first: When | None
    last: When | None
    began: bool = False
    """The start is past, as in "since Monday"."""


class Period(NamedTuple):
    start: datetime
    end: datetime
    grain: str


def time_value(said: When | Interval, now: datetime) -> JsonObject:
    """Duckling's shape. A date that does not exist raises `ValueError` or `OverflowError`."""
    value: JsonObject = {"type": "interval"}
    if isinstance(said, Interval):
        first = said.first and _resolve(said.first, now)
        if said.began and said.first and first and first.start > now and not said.first.shift:
            first = _resolve(said.first, now - _step(said.first.cycle))
        since = first.start if first and said.last and not said.last.shift else now
        if said.first and said.last and said.first.weekday == said.last.weekday is not None:
            since = now  # both ends lie on the same day
        last = said.last and _resolve(said.last, since)
        if first:
            value["from"] = _point(first.start, first.grain)
        if last:
            value["to"] = _point(last.end if first else last.start, last.grain)
    else:
        start, end, grain = _resolve(said, now)
        if said.part and said.hour is None:
            value |= {"from": _point(start, grain), "to": _point(end, grain)}
        else:
            value = _point(start, grain) | {"type": "value"}
    return {"values": [value], **value}


def _point(moment: datetime, grain: str) -> JsonObject:
    zoned = moment if moment.tzinfo else moment.astimezone()
    return {"value": zoned.isoformat(timespec="milliseconds"), "grain": grain}


def _step(unit: str, count: float = 1) -> relativedelta:
    amounts: dict[str, Any] = {f"{unit}s": count}
    return relativedelta(**amounts)


def _floor(moment: datetime, grain: str) -> datetime:
    if grain == "week":
        return _floor(moment, "day") - timedelta(moment.weekday())
    finer = UNITS[UNITS.index(grain) + 1 :]
    fields: dict[str, Any] = {unit: low for unit, low in _FLOORS.items() if unit in finer}
    return moment.replace(microsecond=0, **fields)


def _resolve(when: When, now: datetime) -> Period:
    if when.direction:
        now += _step("year", -1) if when.direction < 0 else _step("month")
    start, grain = _date(when, now)
    if when.hour is None and when.part:
        return Period(
            start + _step("hour", when.part[0]), start + _step("hour", when.part[1]), "hour"
        )
    if when.hour is not None:
        meridiem = when.meridiem if not when.part else 12 * (when.part[0] >= 12)
        open_ = meridiem is None and 0 < when.hour <= 12
        hour = when.hour if meridiem is None or when.hour > 12 else when.hour % 12 + meridiem
        start = _floor(start, "day").replace(hour=hour, minute=when.minute or 0)
        grain = "hour" if when.minute is None else "minute"
        # Without am or pm, waking hours are meant: "at 5" is 17:00, and "at 9" the next of two.
        late = [hour + 12] if open_ and hour < 12 else []
        options = [start.replace(hour=h) for h in (late if late and hour < 7 else [hour, *late])]
        coming = (option for option in options if when.is_dated or option >= _floor(now, grain))
        start = next(coming, options[0] + timedelta(1))
    return Period(start, start + _step(grain), grain)


def _date(when: When, now: datetime) -> tuple[datetime, str]:
    """Where the text leaves it open, the next date that fits."""
    unit, count = when.shift or ("day", 0)
    grain = when.grain or unit
    start = _floor(now + _step(unit, count), grain)
    if when.year or when.month or when.day:
        grain = "day" if when.day else "month" if when.month else "year"
        start = _floor(start, grain)
        for ahead in range(1 if when.year or when.shift else 9):
            base = start + _step("year" if when.month else "month", ahead)
            day = base + relativedelta(year=when.year, month=when.month, day=when.day)
            if when.day in (None, day.day) and (when.year or when.shift or day >= start):
                return day, grain
        raise ValueError("no such date")
    if when.weekday is not None:
        start += relativedelta(days=0 if when.shift else 1, weekday=when.weekday)
        grain = "day"
    return start, grain
