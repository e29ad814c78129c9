"""How words make up ranges of time."""

from bothost_nlu.entities.values import anchors
from bothost_nlu.entities.values.anchors import anchored
from bothost_nlu.entities.values.chart import Rule, no_value, same
from bothost_nlu.entities.values.dates import NOW, TIME, TODAY, offset, relative
from bothost_nlu.entities.values.periods import is_finer
from bothost_nlu.entities.values.times import Clock, Duration, Interval, When

_END = f"the? {TIME}/year/short_date"
_TO = "to/dash/until"
_ANY_TO = f"{_TO}/weak_to"
"""A `weak_to` also means "at", so "jeudi 15 à 18h" is no range."""


def _range(first: When, last: When) -> Interval | None:
    """What only the end says, such as pm or the month, holds for the start too."""
    is_doubtful = first.is_doubtful and last.is_doubtful
    if first.clock and (end := last.clock):
        if not (start := first.clock if first.part else _start_before(first.clock, end)):
            return None
        first = first._replace(clock=start._replace(zone=start.zone or end.zone))
        if not first.date_unit:
            first = last._replace(clock=first.clock, part=first.part or last.part)
            last = When(clock=end)
    return Interval(completed(first, last).sure(), last.sure(), is_doubtful=is_doubtful)


def _start_before(start: Clock, end: Clock) -> Clock | None:
    if len(end.hours) > 1 or start.is_literal or start.is_fixed:
        return start
    earlier = [h for h in start.hours if (h, start.minute or 0) < (end.hour, end.minute or 0)]
    if not earlier and start.hour > 12 and end.is_fixed:
        return None  # "20 to 2pm"
    return start._replace(hour=(earlier or start.hours)[-1], is_fixed=True)


def completed(first: When, last: When) -> When:
    """With the month, year or week that only the last of two dates names."""
    if first.anchor or first.year:
        return first
    if first.day and not first.month and last.month:
        wraps = first.day > (last.day or 31)  # "from the 28th to the 3rd of May"
        first = first._replace(month=(last.month - wraps - 1) % 12 + 1)
    if first.month and last.year:
        wraps = (first.month, first.day or 0) > (last.month or 12, last.day or 31)
        return first._replace(year=last.year - wraps)
    shares_anchor = last.anchor and last.date_unit == "day" and first.cycle == last.anchor.unit
    is_earlier = (first.day or first.weekday or 0) < (last.day or last.weekday or 0)
    return first._replace(anchor=last.anchor) if shares_anchor and is_earlier else first


def _like_range(first: When, last: When) -> Interval | None:
    """With no "from", only like goes with like: "demain à 15h" is no range."""
    kinds = {"clock" if end.clock else "part" if end.part else "date" for end in (first, last)}
    return _range(first, last) if len(kinds) == 1 or first == NOW else None


def _doubtful(interval: Interval | None) -> Interval | None:
    return interval and interval._replace(is_doubtful=True)


def _hours(first: Clock, last: Clock) -> Interval | None:
    return _range(When(clock=first), When(clock=last))


def _until_hour(first: When, last: Clock) -> Interval | None:
    return _doubtful(_range(first, When(clock=last))) if first.clock else None


def _from_day(day: When, last: When) -> Interval | None:
    return _range(day, last) if last.day and not last.clock else None


def _until_day(first: When, day: When) -> Interval | None:
    if first.clock or not (first.day and day.day and first.day < day.day):
        return None
    return Interval(first, day.sure(), is_doubtful=day.is_doubtful)


def _in_year(interval: Interval, year: When) -> Interval | None:
    first, last, *_ = interval
    if not (first and last and first.month and last.day) or first.year or last.year:
        return None
    return _range(first, last._replace(year=year.year, month=last.month or first.month))


def _within(whole: When, interval: Interval) -> Interval | None:
    """The day in which hours lie, or the week or the month in which days do."""
    said = interval.first or interval.last
    if not said or said.anchor or whole.clock or not whole.date_unit:
        return None
    if said.date_unit not in ([None] if whole.date_unit == "day" else ["day"]):
        return None
    if not (dated := said.joined(whole)):
        return None
    first, last = (dated, interval.last) if interval.first else (None, dated)
    return Interval(first, last, interval.includes_last)


def _until(when: When, first: When | None = None) -> Interval:
    """As in Duckling, it ends where a day starts, but where "the end of May" or an evening ends."""
    is_stretch = (when.part and not when.clock) or anchors.edge_named_by(when)
    last = anchored("hour", anchors.end_of, when) if is_stretch else when.sure()
    return Interval(first, last, False, when.is_doubtful)


def _before(when: When) -> Interval:
    """There is time until the last day of "the end of May"."""
    _, last_day = anchors.edge_named_by(when).get("month", (0, 0))
    return _until(when) if last_day == 31 else Interval(None, when.sure(), False, when.is_doubtful)


def _after(when: When | None) -> Interval | None:
    return when and Interval(when.sure(), None, is_doubtful=when.is_doubtful)


def _since(when: When) -> Interval | None:
    began = anchored("hour", anchors.latest, when) if when.cycle else when
    return _after(began._replace(is_doubtful=when.is_doubtful))


def _since_or_from(when: When) -> Interval | None:
    """Spanish "desde el lunes" is as often the last Monday as the next."""
    if when.cycle in ("week", "month"):
        return None
    return _after(anchored("hour", anchors.nearest, when) if when.cycle else when)


def _rest_of(whole: When) -> Interval | None:
    """Not of another day: "den Rest morgen" is no range."""
    is_running = whole == TODAY or whole.date_unit not in (None, "day")
    return Interval(NOW, whole) if is_running else None


def _stay(start: When, duration: Duration) -> When | None:
    is_exact = start.clock or (start.date_unit == "day" and not is_finer(duration.unit, "day"))
    return anchored("hour", anchors.stretch, start, duration) if is_exact else None


_CLOSED: list[Rule] = [
    ("interval", f"{TIME} {_ANY_TO} the? {TIME}", _like_range),
    ("interval", "time slash time", lambda a, b: _range(a, b) if a.year and b.year else None),
    ("interval", f"from/since/after/starting {_END} {_ANY_TO} {_END} | year dash year", _range),
    ("interval", f"between {_END} and/to/dash {_END}", _range),
    ("interval", f"after the? {TIME} and/but? before the? {TIME}", _range),
    # Hours
    ("hour_end", "bare/hour/clock/short_clock", same),
    ("interval", f"hour_end {_TO} clock/short_clock | from hour_end {_ANY_TO} clock/hour", _hours),
    ("interval", "hour dash hour", _hours),
    ("interval", f"from hour_end {_TO} short_clock | between hour_end and/dash clock/hour", _hours),
    ("interval", f"from? time {_ANY_TO} bare/hour | between time and bare/hour", _until_hour),
    (
        "open_hours",
        f"from hour_end {_ANY_TO} hour_end | between hour_end and hour_end",
        lambda first, last: _doubtful(_hours(first, last)),
    ),
    ("bare_hours", f"hour_end {_TO} hour_end", _hours),
    ("interval", "time comma? bare_hours/open_hours", lambda *said: _doubtful(_within(*said))),
    (
        "interval",
        "bare_hours/open_hours glue? time",
        lambda hours, day: None if day.day else _within(day, hours),
    ),
    ("interval", "bare_hours/open_hours on time", lambda hours, day: _within(day, hours)),
    # Days
    (
        "interval",
        f"from? the? day {_TO} the? time/short_date | between the? day and the? time",
        lambda day, last: _from_day(day, last) if last.month or not day.is_doubtful else None,
    ),
    ("interval", "from day weak_to time", _from_day),
    ("interval", "digits dot slash time", lambda day, last: _from_day(When(day=day), last)),
    ("interval", f"from? time {_TO} the? day | between time and the? day", _until_day),
    (
        "interval",
        "from_day day to/until the? day",
        lambda first, last: _doubtful(_range(first, last)),
    ),
    (
        "interval",
        "the? day to/until the? day",
        lambda first, last: None if first.is_doubtful else _doubtful(_until_day(first, last)),
    ),
    ("interval", "interval comma/of? year", _in_year),
    ("interval", f"{TIME} comma/but? glue? interval", _within),
    ("interval", f"interval comma? glue? {TIME}", lambda interval, whole: _within(whole, interval)),
    ("stay", "from? time for duration", _stay),
    ("time", "for duration from/starting the? time", lambda length, start: _stay(start, length)),
]

_OPEN: list[Rule] = [
    ("limit", f"the/the_day? about? {TIME}/year", same),
    ("limit", "the? about? hour/dotted", lambda clock: When(clock=clock)),
    ("bare_limit", "about? bare", lambda clock: When(clock=clock, is_doubtful=True)),
    ("open_hours", "after/starting bare_limit", _after),
    ("open_hours", "before/until bare_limit", _before),
    ("bare_hours", "by bare_limit", _before),  # only with a day: "raise it by 5"
    ("interval", f"before_day {TIME}", lambda when: _before(when) if when.day else None),
    ("interval", "since limit", _since),
    ("interval", "since_or_from limit", _since_or_from),
    ("interval", "after/starting limit | time after_mark", _after),
    ("interval", "before limit | time before_mark", _before),
    ("interval", "until limit", _until),
    ("interval", "by limit", lambda when: _until(when, NOW)),
    ("interval", "before_clock hour/clock", lambda clock: _before(When(clock=clock))),
    ("interval", "later_than duration", lambda duration: _after(offset(duration, 1))),
    (
        "interval",
        "inside duration | duration inside_mark",
        lambda duration: Interval(NOW, offset(duration, 1), False),
    ),
    ("interval", "inside_past duration", lambda said: Interval(offset(said, -1), NOW, False)),
    (
        "interval",
        "inside_past unit",
        lambda unit: Interval(offset(Duration(((unit, 1),)), -1), NOW, False),
    ),
    ("interval", "rest_of whole", _rest_of),
    ("interval", "rest_of_unit", lambda unit: Interval(NOW, relative(unit))),
    ("interval", "by/until/before? end_of_day", lambda: Interval(NOW, relative("day", 1), False)),
    ("idiom", "inside/inside_past plural", no_value),
]

INTERVALS = _CLOSED + _OPEN
