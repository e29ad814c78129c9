"""How words make up dates, and the periods that are named by them."""

from typing import Any

from bothost_nlu.entities.values import anchors
from bothost_nlu.entities.values.anchors import Edge, anchored
from bothost_nlu.entities.values.chart import Rule, no_value, same
from bothost_nlu.entities.values.numbers import full_year, is_within
from bothost_nlu.entities.values.periods import is_finer
from bothost_nlu.entities.values.times import Clock, DayPart, Duration, When

TIME = "time/day_of_month"
"""A day such as "the 15th" is a time only together with something else."""

_YEARLY = (anchors.season, anchors.from_easter, anchors.yearly, anchors.quarter)


def relative(unit: str, count: int = 0) -> When:
    return anchored(unit, anchors.shifted, unit, count)


NOW, TODAY = relative("second"), relative("day")


def _day(day: int) -> When | None:
    return When(day=day) if is_within(day, 1, 31) else None


def _doubtful_day(day: int) -> When | None:
    return When(day=day, is_doubtful=True) if is_within(day, 1, 31) else None


def _year(year: int) -> When | None:
    return When(year=year, is_doubtful=True) if is_within(year, 1900, 2100) else None


def _join(first: When | None, second: When | None) -> When | None:
    if not first or not second:
        return None
    is_part = second.part and not (second.date_unit or second.clock)
    is_hour = first.is_doubtful and first.day and first.weekday is not None
    # The clock has its own rules for "5 in the evening", and the rank for "the 2nd Tuesday".
    if is_part and (first.clock or is_hour):
        return None
    if first.day and not first.month and second.weekday is not None:
        return None
    return first.joined(second)


def _at(when: When, clock: Clock) -> When | None:
    return _join(when, When(clock=clock))


def _on(when: When) -> When | None:
    if when.day and when.month:
        return when.sure()
    return None if when.is_doubtful and not (when.day and when.weekday is not None) else when


def _same_time(when: When) -> When | None:
    if not when.anchor or when != When(anchor=when.anchor._replace(find=anchors.shifted)):
        return None
    return anchored("minute", anchors.same_time, *when.anchor.arguments)


def _digits_and_month(day: int, month: When, year: int | None = None) -> When | None:
    if not is_within(day, 1, 31) or not is_within(year or 0, 0, 99):
        return None
    return When(None if year is None else full_year(year), month.month, day)


def _day_and_name(day: When, name: When) -> When | None:
    """Not if both are in doubt: "vingt sept" is a number."""
    date = None if day.is_doubtful and name.is_doubtful else day.joined(name)
    return date and date._replace(is_doubtful=day.is_doubtful and not name.month)


def _in_year(when: When, year: When) -> When | None:
    if when.anchor and when.anchor.find in _YEARLY and not when.clock and not when.part:
        return anchored(when.anchor.unit, anchors.in_year, when, year)
    return when.joined(year)


def offset(duration: Duration, sign: int, origin: When = NOW) -> When | None:
    is_short = is_finer(duration.unit, "day")
    if origin == NOW or (origin == TODAY and is_short):
        when = anchored(duration.unit, anchors.offset, duration, sign)
    elif is_short and not origin.clock:
        return None
    elif origin.cycle == "year" and duration.unit == "year":
        return None  # "a year from Christmas" may count from the last or the next
    else:
        when = anchored("hour" if origin.clock else "day", anchors.offset, duration, sign, origin)
    return when._replace(is_doubtful=duration.is_doubtful or origin.is_doubtful)


def _occurrence(count: int, when: When) -> When | None:
    if not is_within(count, -52, 52):
        return None
    found = anchored(when.date_unit or "day", anchors.occurrence, when, count) if count else when
    return found._replace(is_doubtful=when.is_doubtful)


def _weekday(count: int, day: When) -> When | None:
    """Next Friday lies in next week, and last Friday may lie in this one."""
    return day.joined(relative("week", count)) if count > 0 else _occurrence(count, day)


def _weekday_near(count: int, day: When, origin: When) -> When | None:
    if origin.date_unit != "day" or origin.clock or not is_within(count, -52, 52):
        return None
    return anchored("day", anchors.weekday_near, day.weekday, count, origin)


def _nth(count: int, what: str | When, whole: When) -> When | None:
    kind = what.weekday if isinstance(what, When) else what
    unit = what if isinstance(what, str) and what != "weekend" else "day"
    if not whole.date_unit or not is_finer(unit, whole.date_unit) or not 0 < abs(count) < 367:
        return None
    return anchored("hour" if kind == "weekend" else unit, anchors.nth, count, kind, whole)


def _quarter(number: int, unit: str = "quarter") -> When | None:
    is_quarter = unit == "quarter" and is_within(number, 1, 4)
    return anchored(unit, anchors.quarter, number) if is_quarter else None


def _outer_units(sign: int, duration: Duration, whole: When) -> When | None:
    if abs(sign) != 1 or not whole.date_unit or not is_finer(duration.unit, whole.date_unit):
        return None
    return anchored("hour", anchors.outer_units, sign * duration.length, duration.unit, whole)


def _whole_units(sign: int, count: float, unit: str) -> When | None:
    if abs(sign) != 1 or not is_within(count, 1, 9999):
        return None
    return anchored("hour", anchors.whole_units, unit, sign * count)


def _edge(edge: Edge, whole: When) -> When | None:
    return anchored("hour", anchors.edge_of, edge, whole) if whole.date_unit in dict(edge) else None


def _weekend(when: When | None = TODAY) -> When | None:
    is_near = when and when.date_unit in ("day", "week") and not when.clock
    return anchored("hour", anchors.weekend_of, when) if is_near else None


def _part_of(when: When, part: DayPart) -> When | None:
    return _join(when, When(part=part)) if when.date_unit else None


def _at_number(when: When, clock: Clock) -> When | None:
    joined = _at(when, clock)
    return joined and joined._replace(is_doubtful=True)


def _dated_part(days: int, first: int, last: int) -> When | None:
    return _part_of(relative("day", days), DayPart(first, last, is_night=first >= 18))


def _compound(role: str, day: Any, hours: tuple[int, int], is_night: bool) -> When | None:
    when = When(weekday=day) if role == "weekday" else relative(*day)
    return _part_of(when, DayPart(*hours, is_night))


_DAYS: list[Rule] = [
    ("time", "relative", lambda shift: relative(*shift)),
    ("time", "weekday/month/holiday", same),
    ("time", "weekday_holiday", lambda said: anchored("day", anchors.yearly, *said)),
    ("time", "easter", lambda days: anchored("day", anchors.from_easter, days)),
    ("month", "integer month_mark", lambda n: When(month=n) if is_within(n, 1, 12) else None),
    ("time", "in the? month", When.sure),
    ("time", "unit of month", lambda unit, month: month.sure() if unit == "month" else None),
    ("day", "integer", _doubtful_day),
    ("day", "ordinal | integer day_mark/day_sign | digits dot | day_word integer/ordinal", _day),
    ("time", "integer day_mark | day_word integer", _day),
    ("time", "on the ordinal | on_day ordinal | on_day digits dot", _doubtful_day),
    ("day_of_month", "the digits ordinal_mark/dot | the_day integer", _doubtful_day),
    ("day_of_month", "integer day_sign", _day),
    ("day_of_month", "the ordinal", lambda n: _doubtful_day(n) if n > 3 else None),
    ("time", "on/on_day/the_day short_date/dashed_date", same),
    ("time", "on time", _on),
    (
        "time",
        "in month day",
        lambda month, day: month._replace(day=day.day, is_doubtful=day.is_doubtful),
    ),
    ("time", "digits dash/slash? month", _digits_and_month),
    ("time", "digits dash/slash month dash/slash digits", _digits_and_month),
    (
        "time",
        "day of? month digits",
        lambda day, month, n: _digits_and_month(day.day, month, n) if n > 59 else None,
    ),
    ("time", "day month", _day_and_name),
    ("time", "weekday comma? day", lambda weekday, day: _day_and_name(day, weekday)),
    (
        "time",
        "weekday/month the day",
        lambda name, day: None if day.is_doubtful else _join(name, day),
    ),
    ("time", "the? day of month | the/the_day day dash? month | month dash? day", _join),
    ("time", "weekday comma? short_date", _join),
    (
        "time",
        "the? day glue time",
        lambda day, when: _join(day, when) if when.date_unit == "month" else None,
    ),
    (
        "time",
        "the? ordinal of the unit | the_day integer of unit",
        lambda day, unit: _day(day) if unit == "month" else None,
    ),
    (
        "time",
        "time the ordinal",
        lambda when, day: _join(when, _day(day)) if when.weekday is not None else None,
    ),
    (
        "time",
        "in? the? week_word integer",
        lambda n: anchored("week", anchors.calendar_week, n) if is_within(n, 1, 53) else None,
    ),
    ("idiom", "integer day_mark/oclock counted | integer point integer counted", no_value),
]

_YEARS: list[Rule] = [
    ("year", "integer", _year),
    ("year", "spelt spelt", lambda a, b: _year(100 * a + b) if is_within(b, 10, 99) else None),
    ("year", "apostrophe digits", lambda year: _year(full_year(year))),
    ("time", "in the? year", same),
    ("time", "year year_mark | year_word year", When.sure),
    ("time", "time of/comma/dash/slash/in? year | season of? year", _in_year),
    (
        "time",
        "digits year_mark time",
        lambda n, when: _in_year(when, When(full_year(n))) if is_within(n, 10, 99) else None,
    ),
    ("idiom", "in? the? year decade_mark", no_value),
    ("time", "year year_mark time", lambda year, when: _in_year(when, year)),
    ("time", "nth_quarter | rank unit", _quarter),
    (
        "time",
        "digits nth_quarter",
        lambda year, n: (
            _nth(n, "quarter", When(full_year(year))) if is_within(year, 10, 99) else None
        ),
    ),
    ("time", "year dash? nth_quarter", lambda year, n: _nth(n, "quarter", year)),
    ("season", "season_dates", lambda dates: anchored("hour", anchors.season, dates)),
    ("time", "in the? season", same),
]

# The `coming` Friday may lie in this week. Of other things, it means the same as "next".
_STEPS: list[Rule] = [
    ("step", "shift/coming/week_shift", same),
    ("step_after", "shift_after/coming_after", same),
    (
        "time",
        "step/upcoming piece? unit",
        lambda count, unit: relative(unit, count)._replace(is_doubtful=is_finer(unit, "day")),
    ),
    ("time", "unit step_after", relative),
    ("time", "shift weekday", _weekday),
    ("time", "weekday shift_after", lambda day, count: _weekday(count, day)),
    ("time", "week_shift piece? weekday", lambda count, day: day.joined(relative("week", count))),
    ("time", "coming/upcoming weekday | step/upcoming month/season/holiday", _occurrence),
    (
        "time",
        "weekday coming_after | month/season/holiday step_after",
        lambda when, count: _occurrence(count, when),
    ),
    ("time", "weekday weeks_on", lambda day, n: _weekday_near(n + 1, day, relative("day", -1))),
    ("counted_day", "weekday", same),
    ("counted_day", "weekdays", lambda day: When(weekday=day)),
    ("time", "number counted_day later", _occurrence),
    ("time", "number counted_day ago", lambda count, day: _occurrence(-count, day)),
    (
        "time",
        "weekend",
        lambda: anchored("hour", anchors.weekend_of, TODAY)._replace(is_doubtful=True),
    ),
    ("time", f"on/in/the the? weekend | weekend glue {TIME} | time glue? weekend", _weekend),
    (
        "time",
        "shift/week_shift piece? weekend | weekend shift_after",
        lambda count: _weekend(relative("week", count)),
    ),
    (
        "time",
        "coming/upcoming weekend | weekend coming_after",
        lambda count: _weekend(_occurrence(count, When(weekday=anchors.FRIDAY))),
    ),
    ("time", "step/count_shift number/count piece? unit", _whole_units),
    ("time", "number step unit", lambda count, sign, unit: _whole_units(sign, count, unit)),
    ("time", "number unit step_after", lambda count, unit, sign: _whole_units(sign, count, unit)),
    ("idiom", "step plural | plural step_after", no_value),  # "the next days"
]

_DAY_PARTS: list[Rule] = [
    ("time", "in/at/on the? part | adverb_part", lambda part: When(part=part)),
    ("time", "the part", lambda part: When(part=part, is_doubtful=True)),
    ("time", "step part", lambda n, part: _part_of(relative("day", n), part) if n < 1 else None),
    ("time", "dated_part", lambda said: _dated_part(*said)),
    ("time", "compound", lambda said: _compound(*said)),
    ("time", f"{TIME} glue/at/dash? part", _part_of),
    ("time", "time part_after_date", lambda when, hours: _part_of(when, DayPart(*hours))),
    ("time", f"part of the? {TIME}", lambda part, when: _part_of(when, part)),
    ("time", "bare/hour of? time", lambda clock, when: _at(when, clock) if when.part else None),
    ("time", "time hour/dotted | time for clock", _at),
    ("time", "time bare", lambda when, clock: _at_number(when, clock) if when.part else None),
    ("time", "time about bare", _at_number),
    ("time", "hour on time", lambda clock, day: _at(day, clock)),
]

_OFFSETS: list[Rule] = [
    ("time", "from_now about? duration later/particle? | duration later", lambda d: offset(d, 1)),
    ("time", "ago_before about? duration | duration ago", lambda d: offset(d, -1)),
    ("time", "duration from_today", lambda duration, sign: offset(duration, sign, TODAY)),
    (
        "time",
        "time count_shift duration",
        lambda day, sign, duration: offset(duration, sign, day) if day.date_unit == "day" else None,
    ),
    ("time", "same_time time | time same_time", _same_time),
    ("distance", "duration", same),
    ("distance", "the unit", lambda unit: Duration(((unit, 1),))),
    ("time", f"distance after/counted_from the? {TIME}", lambda d, origin: offset(d, 1, origin)),
    ("time", f"distance before the? {TIME}", lambda d, origin: offset(d, -1, origin)),
    (
        "time",
        "time from_now duration",
        lambda origin, duration: offset(duration, 1, origin) if origin.anchor else None,
    ),
    (
        "time",
        f"day_from the? {TIME}",
        lambda days, origin: offset(Duration((("day", 1),)), days, origin),
    ),
]

_RANKS: list[Rule] = [
    ("rank", "ordinal | digits dot", same),
    ("rank", "final", lambda: -1),
    ("rank", "ordinal dash/to? final | ordinal dash to dash final", lambda n: -n),
    ("whole", "glue? time/year", When.sure),
    ("whole", "of/in? the unit | of/in unit", relative),
    ("time", "the? rank unit/weekday whole", _nth),
    ("time", "the? rank weekend whole", lambda count, whole: _nth(count, "weekend", whole)),
    ("time", "time of? rank piece? unit/weekday", lambda whole, n, what: _nth(n, what, whole)),
    ("time", "nth_quarter whole", lambda count, whole: _nth(count, "quarter", whole)),
    ("time", "rank duration whole", _outer_units),
    (
        "time",
        f"rank unit after the? {TIME}",
        lambda n, unit, origin: anchored(unit, anchors.unit_after, unit, n, origin),
    ),
    ("time", f"rank weekday after the? {TIME}", _weekday_near),
    ("time", f"rank weekday before the? {TIME}", lambda n, *said: _weekday_near(-n, *said)),
    ("time", f"the? weekday after the? {TIME}", lambda *said: _weekday_near(1, *said)),
    ("time", f"the? weekday before the? {TIME}", lambda *said: _weekday_near(-1, *said)),
    (
        "time",
        f"closest weekday to the? {TIME} | weekday closest to the? {TIME}",
        lambda *said: _weekday_near(0, *said),
    ),
    (
        "time",
        f"unit of the? {TIME} | unit day_of_month",
        lambda unit, on: anchored(unit, anchors.week_of, on) if unit == "week" and on.day else None,
    ),
    ("time", "edge about? whole | edge dash month/year", _edge),
    ("time", "edge unit", lambda edge, unit: _edge(edge, relative(unit))),
    ("time", "present_edge", lambda said: _edge(said[0], relative(said[1]))),
    ("time", "time edge_after", lambda whole, edge: _edge(edge, whole)),
    ("time", "unit edge_after", lambda unit, edge: _edge(edge, relative(unit))),
]

DATES: list[Rule] = [
    *_DAYS,
    *_YEARS,
    *_STEPS,
    *_DAY_PARTS,
    *_OFFSETS,
    *_RANKS,
    ("glue", "of/on/the/in | of/on/in the", no_value),
    ("time", f"{TIME} comma? glue? about? {TIME} | time possessive/dash time", _join),
    ("time", "time at time", lambda first, second: None if second.clock else _join(first, second)),
    # These are times only as the whole message.
    ("lone_time", "hour/dotted", lambda clock: When(clock=clock)),
    ("lone_time", "spoken_clock", lambda clock: When(clock=clock)),
    ("lone_time", "bare time", lambda clock, day: _at(day, clock) if day.anchor else None),
    ("lone_date", "short_date/dashed_date", same),
    ("lone_date", "the ordinal | digits ordinal_mark", _day),
]
