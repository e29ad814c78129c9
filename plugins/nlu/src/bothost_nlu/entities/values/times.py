"""What a text says about a time, and the time that this means at a given moment.

A date that does not exist raises `ValueError` or `OverflowError`.
"""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta, tzinfo
from typing import Any, NamedTuple

from bothost.jsonio import JsonObject
from bothost_nlu.entities.values.periods import (
    SECONDS,
    Period,
    add,
    floor,
    hours_of,
    is_finer,
    unit_at,
    weekday_from,
)

FIRST_WAKING_HOUR = 7


class Duration(NamedTuple):
    parts: tuple[tuple[str, int], ...]
    """Units and their counts, from the longest unit."""
    is_doubtful: bool = False

    @property
    def unit(self) -> str:
        return self.parts[-1][0]

    @property
    def length(self) -> int:
        return sum(count * (SECONDS[unit] // SECONDS[self.unit]) for unit, count in self.parts)


class DayPart(NamedTuple):
    first: int
    last: int
    is_night: bool = False

    @property
    def middle(self) -> float:
        """An hour of the clock means the time nearest to this. "4 at night" is after midnight."""
        return 22.4 if self.is_night else 6 if self.last <= 12 else (self.first + self.last) / 2

    def holds(self, hour: int) -> bool:
        """Loosely, as people say "1 in the morning" and "6 at night"."""
        first, last = (
            (17, 30)
            if self.is_night
            else (0, 12)
            if self.last <= 12
            else (self.first - 3, self.last + 1)
        )
        return first <= hour <= last


class Clock(NamedTuple):
    hour: int
    minute: int | None = None
    """Below 0 in "ten to five"."""
    second: int | None = None
    is_literal: bool = False
    """The hour is taken as written, unless other words say otherwise."""
    is_fixed: bool = False
    """It had am or pm."""
    zone: tzinfo | None = None

    @property
    def grain(self) -> str:
        return "hour" if self.minute is None else "minute" if self.second is None else "second"

    @property
    def hours(self) -> list[int]:
        """What it may mean on a clock of 24 hours."""
        is_open = not self.is_fixed and 1 <= self.hour <= 12
        return [self.hour % 12, self.hour % 12 + 12] if is_open else [self.hour]

    @property
    def likely_hours(self) -> list[int]:
        """Without am or pm, waking hours are meant: "at 5" is 17:00."""
        if self.is_literal or len(self.hours) == 1:
            return [self.hour]
        return [hour for hour in self.hours if hour >= FIRST_WAKING_HOUR]

    def hour_in(self, part: DayPart) -> int:
        """From the start of the day, so 1 at night is 25."""
        hours = [*self.hours, self.hours[0] + 24]
        return min(hours, key=lambda hour: abs(hour + min(self.minute or 0, 0) / 60 - part.middle))

    def on(self, day: datetime, hour: int) -> datetime:
        return day + timedelta(hours=hour, minutes=self.minute or 0, seconds=self.second or 0)


class Anchor(NamedTuple):
    """A period that is worked out from the present, such as next week."""

    unit: str
    """Only finer fields can narrow it down."""
    find: Callable[..., Period]
    arguments: tuple[Any, ...]


class When(NamedTuple):
    """A date and time, of which a text may give any fields."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None
    part: DayPart | None = None
    clock: Clock | None = None
    anchor: Anchor | None = None
    is_doubtful: bool = False
    """It is no time if a noun follows, as in "at 12 Oak Street"."""

    @property
    def date_unit(self) -> str | None:
        """How exactly it gives the date."""
        if self.day or self.weekday is not None:
            return "day"
        if self.month:
            return "month"
        return self.anchor.unit if self.anchor else "year" if self.year else None

    @property
    def cycle(self) -> str | None:
        """How often it comes round."""
        if self.anchor or self.year:
            return None
        weekly = self.weekday is not None
        return "year" if self.month else "month" if self.day else "week" if weekly else "day"

    def sure(self) -> "When":
        return self._replace(is_doubtful=False)

    def joined(self, other: "When") -> "When | None":
        """Both at once, unless they speak of the same thing or leave a gap, as "May at 5" does."""
        pairs = list(zip(self[:-1], other[:-1], strict=True))
        if any(a is not None and b is not None for a, b in pairs):
            return None
        both = When._make([*(b if a is None else a for a, b in pairs), False])
        unit = both.anchor and both.anchor.unit
        fits = [
            not both.year or (both.month and not unit),
            not both.month or unit in (None, "year"),
            not both.day
            or both.month
            or unit in (None, "month", "day")
            or (unit == "week" and both.weekday is not None),
            both.weekday is None or both.day or (not both.month and unit in (None, "week", "day")),
            not (both.clock or both.part) or both.date_unit in (None, "day"),
        ]
        return both if all(fits) else None


class Interval(NamedTuple):
    first: When | None
    last: When | None
    includes_last: bool = True
    is_doubtful: bool = False


def time_value(said: When | Interval, now: datetime) -> JsonObject:
    """Duckling's shape."""
    if isinstance(said, Interval):
        value: JsonObject = {"type": "interval", **dict(_ends(said, now))}
    else:
        start, end, grain, is_interval = resolve(said, now)
        ends = {"type": "interval", "from": _point(start, grain), "to": _point(end, grain)}
        value = ends if is_interval else _point(start, grain) | {"type": "value"}
    return {"values": [value], **value}


def _point(moment: datetime, grain: str) -> JsonObject:
    # By way of the timestamp, a time that a clock change skips becomes one that exists.
    real = datetime.fromtimestamp(moment.timestamp(), moment.tzinfo)
    zoned = real if real.tzinfo else real.astimezone()
    return {"value": zoned.isoformat(timespec="milliseconds"), "grain": grain}


def _ends(said: Interval, now: datetime) -> Iterator[tuple[str, JsonObject]]:
    first = said.first and resolve(said.first, now)
    if first:
        yield "from", _point(first.start, first.grain)
    if not said.last:
        return
    last = (
        _resolve_after(said.last, first.start, now)
        if first and said.includes_last
        else resolve(said.last, now)
    )
    grain, end = last.grain, last.end
    if not said.includes_last:
        end = last.start
    elif first and said.last.clock and is_finer(first.grain, grain):
        grain, end = first.grain, add(last.start, first.grain, 1)
    if first and end.timestamp() <= first.start.timestamp():
        raise ValueError("it ends before it starts")
    yield "to", _point(end, grain)


def _resolve_after(when: When, start: datetime, now: datetime) -> Period:
    """The end of a range is the first that fits after its start."""
    if when.anchor or when.year:
        return resolve(when, now)
    if when.clock and not (when.date_unit or when.part or when.clock.zone):
        clock, day = when.clock, floor(start, "day")
        moments = (clock.on(day, hour + later) for later in (0, 24, 48) for hour in clock.hours)
        return unit_at(next(moment for moment in moments if moment > start), clock.grain)
    is_same_day = when.weekday is not None and not when.day and (when.clock or when.part)
    return resolve(when, start - timedelta(1) if is_same_day else start)


def resolve(when: When, now: datetime) -> Period:
    if when.clock and when.clock.zone:
        zone = when.clock.zone
        there = now.replace(tzinfo=zone) if when.date_unit else now.astimezone(zone)
        start = resolve(when._replace(clock=when.clock._replace(zone=None)), there).start
        here = datetime.fromtimestamp(start.timestamp(), now.tzinfo)
        return Period(here, add(here, when.clock.grain, 1), when.clock.grain)
    date = _date(when, now)
    day = floor(date.start, "day")
    if not (clock := when.clock):
        if not when.part:
            return date
        part = hours_of(day, *when.part[:2])
        is_over = not when.date_unit and part.end <= now
        return hours_of(day + timedelta(1), *when.part[:2]) if is_over else part
    hours = [clock.hour_in(when.part)] if when.part else clock.likely_hours
    if when.part and not when.part.holds(hours[0]):
        raise ValueError("the hour is not in that part of the day")
    if when.date_unit:
        moments = [clock.on(day, hour) for hour in hours]
        # "Today at 9" is in the evening once the morning is over.
        return unit_at(
            next((m for m in moments if m >= floor(now, "hour")), moments[0]), clock.grain
        )
    moments = [clock.on(day, hour + later) for later in (-24, 0, 24, 48) for hour in hours]
    return unit_at(min(m for m in moments if m >= floor(now, clock.grain)), clock.grain)


def _date(when: When, now: datetime) -> Period:
    """Where the text leaves it open, the next date that fits."""
    anchor = when.anchor
    period = anchor.find(now, *anchor.arguments) if anchor else unit_at(now, "day")
    if anchor and anchor.unit == "week" and when.weekday is not None:
        period = unit_at(weekday_from(floor(period.start, "week"), when.weekday), "day")
    if anchor and anchor.unit in (
        "day",
        "week",
    ):  # "tomorrow, Friday the 5th" must agree with itself
        start = period.start
        if when.day in (None, start.day) and when.weekday in (None, start.weekday()):
            return period
    elif when.year or when.month or when.day:
        for date in _calendar_dates(when, period.start):
            if when.weekday in (None, date.start.weekday()):
                return date
    elif when.weekday is not None:
        return unit_at(weekday_from(period.end, when.weekday), "day")
    else:
        return period
    raise ValueError("no such date")


def _calendar_dates(when: When, today: datetime) -> Iterator[Period]:
    """The likeliest first. A weekday may show that a date just past is meant, or a later one."""
    grain = "day" if when.day else "month" if when.month else "year"

    def date_in(cycles: int) -> list[Period]:
        base = add(floor(today, "month"), when.cycle or "year", cycles)
        first = base.replace(year=when.year or base.year, month=when.month or base.month)
        date = first + timedelta((when.day or 1) - 1)
        return [unit_at(date, grain)] if date.month == first.month else []

    if not when.cycle:
        yield from date_in(0)
        return
    coming = (date for cycles in range(9) for date in date_in(cycles) if date.end > today)
    yield from (date for date in [next(coming, None)] if date)
    if when.weekday is not None:
        yield from (
            date for cycles in (0, -1, 1)[: 2 if when.month else 3] for date in date_in(cycles)
        )
