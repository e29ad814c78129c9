"""Complete a time with what the rest of the message says about it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable

from bothost_nlu.entities.values import anchors
from bothost_nlu.entities.values.chart import Item
from bothost_nlu.entities.values.intervals import completed
from bothost_nlu.entities.values.neighbours import TIMES
from bothost_nlu.entities.values.periods import Period
from bothost_nlu.entities.values.times import Interval, When

_PAUSE = re.compile("[,.;:!?\n。、]")
_ENDS_CLAUSE = {"pause", "and", "but"}
_SEPARATES_TIMES = _ENDS_CLAUSE | {"or", "to", "from", "until", "before", "after"}
_REACH = 60
"""In characters."""


class Clauses:
    def __init__(self, text: str, words: Iterable[Item], values: Collection[Item]) -> None:
        self._times = sorted((each for each in values if each.role in TIMES), key=_start)
        self._in_values = {at for each in values for at in range(each.start, each.end)}
        pauses = (Item("pause", *match.span()) for match in _PAUSE.finditer(text))
        self._words = sorted([*words, *pauses], key=_start)

    def meaning(self, time: Item) -> When | Interval | None:
        """Nothing if it counts from another date, as in "May 3rd, or the next day"."""
        near = _starting_in(self._times, time.start - _REACH, time.end + _REACH)
        dates = [each for each in near if each.start != time.start and _is_date(each.value)]
        earlier = [each.value for each in dates if each.start < time.start]
        if earlier and "refers_back" in self._roles_in(time):
            return None
        said: When | Interval = time.value
        clause = self._clause(time)
        if isinstance(said, When):
            said = self._with_month_or_week(time, dates) or self._with_day(time, dates) or said
            if said.cycle == "month" and earlier and earlier[-1].month and earlier[-1].day:
                # After "March 10th", the 15th is in March, but the 2nd may be in April.
                if (said.day or 0) < earlier[-1].day:
                    return None
                said = said._replace(month=earlier[-1].month, year=earlier[-1].year)
            said = _at_usual_hour(said, [w.value for w in clause if w.role == "usual_hours"])
        start = said.first if isinstance(said, Interval) else said
        if not start or not (find := self._looks_back(time, start, {w.role for w in clause})):
            return said
        start = anchors.anchored("day", find, start)
        return said._replace(first=start) if isinstance(said, Interval) else start

    def _looks_back(self, time: Item, said: When, cues: set[str]) -> Callable[..., Period] | None:
        """How to find a date that may lie in the past. Otherwise the next one is meant."""
        if not said.cycle or "future_cue" in cues:
            return None
        if "statement" in cues and said.date_unit == "month":
            return anchors.latest
        if "for" in self._roles_between(time.start - len("voor de "), time.start):
            return None  # "I ordered it for Friday"
        if "past_cue" in cues:
            return anchors.latest
        is_date = said.month and said.day and "holiday" not in self._roles_in(time)
        return anchors.recent_or_next if is_date and said.weekday is None else None

    def _with_day(self, time: Item, dates: list[Item]) -> When | None:
        """A time with no date takes the one day of its clause: "is tomorrow ok at 5"."""
        said: When = time.value
        days = [each for each in dates if each.value.date_unit == "day" and not each.value.clock]
        if said.date_unit or not said.clock or len(days) != 1:
            return None
        between = self._roles_between(min(time.end, days[0].end), max(time.start, days[0].start))
        return None if between & _SEPARATES_TIMES else said.joined(days[0].value)

    def _with_month_or_week(self, time: Item, dates: list[Item]) -> When | None:
        """As in "the 2nd or 3rd of May" and "Monday or Tuesday next week"."""
        last = next((each for each in dates if each.start > time.start), None)
        if not last or last.start - time.end > len(" oder am "):
            return None
        is_listed = self._roles_between(time.end, last.start) & {"or", "and"}
        is_shared = last.value.month or "unit" in self._roles_in(last)
        return completed(time.value, last.value) if is_listed and is_shared else None

    def _clause(self, time: Item) -> list[Item]:
        """The other words of its clause."""
        near = self._outside_values(time.start - _REACH, time.end + _REACH)
        ends = [word.start for word in near if word.role in _ENDS_CLAUSE]
        own = bisect_left(ends, time.start)
        return [word for word in near if bisect_left(ends, word.start) == own]

    def _outside_values(self, start: int, end: int) -> list[Item]:
        return [w for w in _starting_in(self._words, start, end) if w.start not in self._in_values]

    def _roles_between(self, start: int, end: int) -> set[str]:
        return {word.role for word in self._outside_values(start, end)}

    def _roles_in(self, time: Item) -> set[str]:
        return {word.role for word in _starting_in(self._words, time.start, time.end)}


def _start(item: Item) -> int:
    return item.start


def _starting_in(items: list[Item], start: int, end: int) -> list[Item]:
    return items[bisect_left(items, start, key=_start) : bisect_left(items, end, key=_start)]


def _is_date(said: When | Interval) -> bool:
    return isinstance(said, When) and said.date_unit in ("day", "week", "month")


def _at_usual_hour(said: When, usual: list[tuple[int, int]]) -> When:
    """Dinner at 8 is in the evening."""
    if not (clock := said.clock) or clock.is_literal or said.part:
        return said
    hours = [hour for hour in clock.hours if any(first <= hour <= last for first, last in usual)]
    is_clear = len(hours) == 1
    return said._replace(clock=clock._replace(hour=hours[0], is_fixed=True)) if is_clear else said
