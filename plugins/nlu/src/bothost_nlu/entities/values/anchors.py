"""The periods that words such as "next", "ago" and "the end of" pick out at a given moment."""

from collections.abc import Callable
from datetime import datetime, timedelta

from dateutil.easter import easter

from bothost_nlu.entities.values.periods import (
    FINER,
    Period,
    add,
    floor,
    hours_of,
    is_finer,
    unit_at,
    weekday_from,
)
from bothost_nlu.entities.values.times import Anchor, Duration, When, resolve

Edge = tuple[tuple[str, tuple[int, int]], ...]
"""For a year, a month or a week: the first and the last month or day of a part of it."""
Season = tuple[int, int, int, int]
"""The month and day of its start, and of its last day."""

FRIDAY = 4
RECENT = timedelta(days=30)
"""A date that passed so lately is likelier to be meant than the same date next year."""


def anchored(unit: str, find: Callable[..., Period], *arguments: object) -> When:
    return When(anchor=Anchor(unit, find, arguments))


def edge_named_by(when: When) -> dict[str, tuple[int, int]]:
    """Empty unless it is such as "the end of May"."""
    return dict(when.anchor.arguments[0]) if when.anchor and when.anchor.find is edge_of else {}


def shifted(now: datetime, unit: str, count: int) -> Period:
    return unit_at(add(now, unit, count), unit)


def whole_units(now: datetime, unit: str, count: int) -> Period:
    """'The last two weeks' are the two whole weeks before this one."""
    first, last = (1, count) if count > 0 else (count, -1)
    return Period(shifted(now, unit, first).start, shifted(now, unit, last).end, unit, True)


def offset(now: datetime, duration: Duration, sign: int, origin: When | None = None) -> Period:
    moment, grain = now, FINER[duration.unit]
    if origin:
        moment, _, grain, is_interval = resolve(origin, now)
        if is_interval or is_finer("day", grain):
            raise ValueError("no single day or time to count from")
        grain = duration.unit if is_finer(duration.unit, grain) else grain
    for unit, count in duration.parts:
        moment = add(moment, unit, sign * count)
    return unit_at(moment, grain)


def stretch(now: datetime, origin: When, duration: Duration) -> Period:
    """As in Duckling, it includes the day or the minute at which the time is up."""
    last = offset(now, duration, 1, origin)
    return Period(resolve(origin, now).start, last.end, last.grain, True)


def occurrence(now: datetime, when: When, count: int) -> Period:
    """The next one for 1, and the last one for -1. The present one is neither."""
    cycle = when.cycle or "year"
    if count < 0:
        earlier = (resolve(when, add(now, cycle, -back)) for back in range(2 - count))
        return sorted({each for each in earlier if each.end <= now})[count]
    later = (resolve(when, add(now, cycle, ahead)) for ahead in range(count + 1))
    return sorted({each for each in later if each.start > now})[count - 1]


def latest(now: datetime, when: When) -> Period:
    """The present one, or else the last."""
    period = resolve(when, now)
    return period if period.start <= now else resolve(when, add(now, when.cycle or "year", -1))


def nearest(now: datetime, when: When) -> Period:
    return min(latest(now, when), resolve(when, now), key=lambda period: abs(period.start - now))


def recent_or_next(now: datetime, when: When) -> Period:
    return resolve(when, now - RECENT)


def in_year(now: datetime, when: When, year: When) -> Period:
    return resolve(when, resolve(year, now).start)


def nth(now: datetime, count: int, what: str | int, within: When) -> Period:
    """A unit, a weekday or "weekend" that lies within a period. -1 is the last."""
    start, end, *_ = resolve(within, now)
    if isinstance(what, int) or what in ("week", "weekend"):
        weekday = what if isinstance(what, int) else 0 if what == "week" else FRIDAY + 1
        # The last week is the last whole one.
        edge = start if count > 0 else end - timedelta(6 if what == "week" else 0)
        day = weekday_from(edge, weekday) + timedelta(weeks=count - (count > 0))
        found = (
            _weekend(day)
            if what == "weekend"
            else unit_at(day, "week" if what == "week" else "day")
        )
    else:
        day = add(start if count > 0 else end, what, count - (count > 0))
        found = unit_at(day, what)
    if not start <= day < end:
        raise ValueError("it has not that many")
    is_over = found.end <= now and within.cycle
    return nth(end, count, what, within) if is_over else found


def outer_units(now: datetime, count: int, unit: str, within: When) -> Period:
    """The first so many, or the last if `count` is below 0."""
    start, end, *_ = resolve(within, now)
    first, last = (start, add(start, unit, count)) if count > 0 else (add(end, unit, count), end)
    return Period(first, last, unit, True)


def weekday_near(now: datetime, weekday: int, count: int, origin: When) -> Period:
    """The first one after `origin` for 1, the last before it for -1, and the closest for 0."""
    days = 7 * count - 6 if count > 0 else 7 * count if count else -3
    return unit_at(weekday_from(resolve(origin, now).start + timedelta(days), weekday), "day")


def week_of(now: datetime, when: When) -> Period:
    """The week of a Sunday is the one that follows it."""
    return unit_at(resolve(when, now).start + timedelta(1), "week")


def weekend_of(now: datetime, when: When) -> Period:
    return _weekend(resolve(when, now).start)


def _weekend(day: datetime) -> Period:
    return hours_of(floor(day, "week") + timedelta(FRIDAY), 18, 72)


def edge_of(now: datetime, edge: Edge, when: When) -> Period:
    start, end, *_ = resolve(when, now)
    whole = when.date_unit or ""
    start, unit = floor(start, whole), FINER[whole]
    first, last = dict(edge)[whole]
    end = min(add(start, whole, 1), add(start, unit, last))
    return Period(add(start, unit, first - 1), end, unit, True)


def end_of(now: datetime, when: When) -> Period:
    period = resolve(when, now)
    return unit_at(period.end, "hour" if is_finer(period.grain, "day") else "day")


def season(now: datetime, dates: Season) -> Period:
    """The present one, or else the next."""
    today, wraps = floor(now, "day"), dates[2] < dates[0]
    year = now.year + ((now.month, now.day) > dates[2:])
    start, last = today.replace(year - wraps, *dates[:2]), today.replace(year, *dates[2:])
    return Period(start, last + timedelta(1), "day", True)


def from_easter(now: datetime, days: int) -> Period:
    dates = (easter(year) + timedelta(days) for year in (now.year, now.year + 1))
    date = next(date for date in dates if date >= now.date())
    return unit_at(now.replace(date.year, date.month, date.day), "day")


def yearly(now: datetime, month: int, weekday: int, count: int) -> Period:
    return nth(now, count, weekday, When(month=month))


def quarter(now: datetime, number: int) -> Period:
    return unit_at(floor(now, "year").replace(month=3 * number), "quarter")


def calendar_week(now: datetime, number: int) -> Period:
    """The present one, or else the next."""
    year, week, _ = now.isocalendar()
    monday = datetime.fromisocalendar(year + (number < week), number, 1)
    return unit_at(monday.replace(tzinfo=now.tzinfo), "week")


def same_time(now: datetime, unit: str, count: int) -> Period:
    return unit_at(add(now, unit, count), "minute")


def unit_after(now: datetime, unit: str, count: int, origin: When) -> Period:
    return shifted(resolve(origin, now).start, unit, count)
