"""Calendar arithmetic. Days and longer units follow the wall clock, and shorter ones elapse."""

from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

SECONDS = {
    "year": 31_536_000,
    "quarter": 7_776_000,
    "month": 2_592_000,
    "week": 604_800,
    "day": 86_400,
    "hour": 3600,
    "minute": 60,
    "second": 1,
}
"""The units, from the longest, with the lengths that Duckling gives them."""
FINER = dict(
    zip(
        SECONDS, ["month", "month", "day", "day", "hour", "minute", "second", "second"], strict=True
    )
)
_MONTHS = {"year": 12, "quarter": 3, "month": 1}


class Period(NamedTuple):
    start: datetime
    end: datetime
    grain: str
    is_interval: bool = False
    """Otherwise it is one unit of its grain, and its start stands for it."""


def is_finer(unit: str, other: str) -> bool:
    return SECONDS[unit] < SECONDS[other]


def add(moment: datetime, unit: str, count: int) -> datetime:
    if is_finer(unit, "day"):
        return datetime.fromtimestamp(moment.timestamp() + count * SECONDS[unit], moment.tzinfo)
    if unit in _MONTHS:
        return moment + relativedelta(months=count * _MONTHS[unit])
    return moment + timedelta(seconds=count * SECONDS[unit])


def floor(moment: datetime, grain: str) -> datetime:
    if grain == "week":
        return floor(moment, "day") - timedelta(moment.weekday())
    if grain == "quarter":
        return floor(moment, "month").replace(month=moment.month - (moment.month - 1) % 3)
    return moment.replace(**_floors(grain))


@cache
def _floors(grain: str) -> dict[str, Any]:
    lowest = {"month": 1, "day": 1, "hour": 0, "minute": 0, "second": 0}
    return {"microsecond": 0} | {unit: low for unit, low in lowest.items() if is_finer(unit, grain)}


def unit_at(moment: datetime, grain: str) -> Period:
    start = floor(moment, grain)
    return Period(start, add(start, grain, 1), grain)


def hours_of(day: datetime, first: int, last: int) -> Period:
    return Period(day + timedelta(hours=first), day + timedelta(hours=last), "hour", True)


def weekday_from(moment: datetime, weekday: int) -> datetime:
    """The first such day that is not before `moment`'s."""
    return floor(moment, "day") + timedelta((weekday - moment.weekday()) % 7)
