"""How words and numbers make up amounts, durations and times."""

from bothost_nlu.entities.values.chart import Rule
from bothost_nlu.entities.values.numbers import int_if_whole
from bothost_nlu.entities.values.times import Interval, When
from bothost_nlu.entities.values.vocabulary import UNITS

SECONDS = dict(zip(UNITS, [31_536_000, 2_592_000, 604_800, 86_400, 3600, 60, 1], strict=True))
_FINER = dict(
    zip(UNITS, ["month", "day", "day", "hour", "minute", "second", "second"], strict=True)
)
_PARTS = {4: (4, 12), 12: (12, 19), 18: (18, 24)}

Duration = tuple[str, float]


def _whole(number: float, low: int, high: int) -> bool:
    return isinstance(number, int) and low <= number <= high


def _clock(hour: int, minute: int | None = None) -> When | None:
    valid = _whole(hour, 0, 23) and _whole(minute or 0, 0, 59)
    return When(hour=hour, minute=minute) if valid else None


def _am_pm(clock: When | None, half: int) -> When | None:
    return clock and clock._replace(meridiem=half)


def _clock_24(hour: int, minute: int | None = None) -> When | None:
    """On a clock of 24 hours."""
    return _am_pm(_clock(hour, minute), 12 * (hour >= 12))


def _offset(early: int, clock: When | None) -> When | None:
    """So many minutes before a full hour."""
    if not clock or clock.hour is None or clock.minute is not None:
        return None
    if early < 0:
        return clock._replace(minute=-early)
    hour = {0: 23, 1: 12}.get(clock.hour, clock.hour - 1)
    return When(hour=hour, minute=60 - early, meridiem=None if hour == 11 else clock.meridiem)


def _day(day: int, month: int | None = None) -> When | None:
    return When(month=month, day=day) if _whole(day, 1, 31) else None


def _days(first: int, last: int, month: int) -> Interval | None:
    start, end = _day(first, month), _day(last, month)
    return Interval(start, end) if start and end and first < last else None


def _with_year(when: When, year: int) -> When | None:
    return when.joined(When(year=year)) if when.month and _whole(year, 1900, 2100) else None


def _duration(count: float, unit: str) -> Duration:
    """Duckling counts in whole units, so 2.5 hours are 150 minutes."""
    if count == int(count):
        return unit, int(count)
    finer = _FINER[unit]
    return finer, round(count * (SECONDS[unit] // SECONDS[finer]))


def _sum(long: Duration, short: Duration) -> Duration | None:
    ratio = SECONDS[long[0]] // SECONDS[short[0]]
    return (short[0], long[1] * ratio + short[1]) if ratio > 1 else None


def _from_now(duration: Duration, sign: int) -> When:
    return When(shift=(duration[0], sign * duration[1]), grain=_FINER[duration[0]])


def _whole_periods(sign: int, duration: Duration) -> Interval | None:
    """'The last two weeks' are the two whole weeks before this one."""
    unit, count = duration
    first, last = sorted([sign, sign * count])
    return Interval(When(shift=(unit, first)), When(shift=(unit, last))) if sign else None


def _period(sign: int, unit: str) -> When | None:
    return When(shift=(unit, sign)) if unit in UNITS[:3] else None


def _weekday(sign: int, weekday: int) -> When:
    shift = {-1: ("day", -7), 0: None, 1: ("week", 1)}[sign]
    return When(weekday=weekday, shift=shift)


def _weekend(sign: int) -> When:
    return When(shift=("week", sign), weekday=4, part=(18, 72))


def _range(first: When | None, last: When | None) -> Interval | None:
    """What only the end says, such as pm or the day, holds for the start too."""
    if not first or not last:
        return None
    if first.hour and first.meridiem is None and first.hour <= (last.hour or 0) < 12:
        first = first._replace(meridiem=last.meridiem)
    if first.hour is not None and last.hour is not None and not first.is_dated:
        first = last._replace(hour=first.hour, minute=first.minute, meridiem=first.meridiem)
    return Interval(first, last)


def _bare_range(first: When, _: str, last: When) -> Interval | None:
    """Only like goes with like: "demain à 15h" is no range."""
    return _range(first, last) if (first.hour is None) == (last.hour is None) else None


def _hours_on(day: When, hours: Interval) -> Interval | None:
    first = hours.first
    if day.hour is not None or not first or first.hour is None or first.is_dated:
        return None
    dated = first.joined(day)
    return dated and hours._replace(first=dated)


AMOUNTS: list[Rule] = [
    ("number", "digits", lambda n: n),
    ("number", "digits times", lambda n, factor: int_if_whole(round(n * factor, 6))),
    ("number", "minus number", lambda _, n: -n if n > 0 else None),
    ("ordinal", "digits ordinal_mark", lambda n, _: n if isinstance(n, int) else None),
    ("ordinal", "nth number", lambda _, n: n),
    ("amount-of-money", "sign number", lambda unit, n: (unit, n)),
    ("amount-of-money", "number sign | number currency", lambda n, unit: (unit, n)),
    ("amount-of-money", "a currency", lambda _, unit: (unit, 1)),
    (
        "amount-of-money",
        "amount-of-money and number currency",
        lambda whole, _, n, unit: (
            (whole[0], round(whole[1] + n / 100, 6)) if unit == "cent" != whole[0] else None
        ),
    ),
]

_DURATIONS: list[Rule] = [
    ("duration", "number unit | count unit", _duration),
    ("duration", "a unit", lambda _, unit: (unit, 1) if unit != "second" else None),
    ("duration", "half unit", lambda _, unit: _duration(0.5, unit)),
    ("duration", "number and_half unit", lambda n, _, unit: _duration(n + 0.5, unit)),
    ("duration", "duration and_half", lambda said, _: _duration(said[1] + 0.5, said[0])),
    ("duration", "duration duration", _sum),
    ("duration", "duration and duration", lambda long, _, short: _sum(long, short)),
]

_DATES: list[Rule] = [
    ("time", "in duration", lambda _, duration: _from_now(duration, 1)),
    ("time", "duration later", lambda duration, _: _from_now(duration, 1)),
    ("time", "ago duration", lambda word, duration: _from_now(duration, -1) if word else None),
    ("time", "duration ago", lambda duration, _: _from_now(duration, -1)),
    ("time", "relative", lambda shift: When(shift=shift)),
    # The `coming` Friday may lie in this week. Of other things, it means the same as "next".
    ("step", "shift", lambda sign: sign),
    ("step", "coming", lambda _: 1),
    ("time", "step unit", _period),
    ("time", "unit coming", lambda unit, _: _period(1, unit)),
    ("time", "weekday | weekday coming", lambda day, *_: When(weekday=day)),
    ("time", "coming weekday", lambda _, day: When(weekday=day)),
    ("time", "shift weekday", _weekday),
    ("time", "weekday trailing", lambda day, sign: _weekday(sign, day)),
    ("time", "unit trailing", lambda unit, sign: _period(sign, unit)),
    ("time", "step weekend", lambda sign, _: _weekend(sign)),
    ("time", "month", lambda month: When(month=month)),
    ("time", "in month | coming month", lambda _, month: When(month=month)),
    ("time", "shift month", lambda sign, month: When(month=month, direction=sign)),
    ("time", "in digits", lambda _, year: When(year=year) if _whole(year, 1900, 2100) else None),
    ("day", "number | ordinal | number day_mark", lambda n, *_: n),
    ("day", "the ordinal | the digits | the digits day_mark", lambda _, n, *__: n),
    ("time", "day month", _day),
    ("time", "day of month", lambda day, _, month: _day(day, month)),
    ("time", "month day", lambda month, day: _day(day, month)),
    ("time", "month of digits", lambda month, _, day: _day(day, month)),
    ("time", "on the ordinal", lambda _, __, day: _day(day) if day > 3 else None),
    ("time", "weekday the ordinal | weekday ordinal", lambda *said: _day(said[-1])),
    ("day-of-month", "the digits ordinal_mark", lambda _, day, __: _day(day)),
    (
        "time",
        "day of relative",
        lambda day, _, shift: (
            When(day=day, shift=shift) if shift[0] == "month" and _day(day) else None
        ),
    ),
    ("time", "time digits", _with_year),
    ("time", "time of digits", lambda when, _, year: _with_year(when, year)),
    (
        "time",
        "digits unit time",
        lambda year, unit, when: _with_year(when, year) if unit == "year" else None,
    ),
]

_CLOCKS: list[Rule] = [
    ("clock", "noon | number oclock", lambda hour, *_: _clock(hour)),
    ("clock", "number h", lambda hour, _: _clock_24(hour)),
    ("clock", "dotted oclock | dotted h | dotted hours | clock oclock | clock h", lambda c, _: c),
    # "Deux heures" is a duration, unless something shows it to be a time.
    ("hour", "number hours", lambda hour, _: _clock(hour)),
    ("clock", "hour", lambda clock: clock if clock.hour > 12 else None),
    ("clock", "at hour | at dotted | at clock", lambda _, clock: clock),
    ("clock", "at number", lambda _, hour: _clock(hour)),
    (
        "clock",
        "number oclock digits | number hours digits",
        lambda hour, _, minute: _clock(hour, minute),
    ),
    ("clock", "number h digits", lambda hour, _, minute: _clock_24(hour, minute)),
    ("clock", "number oclock number minutes", lambda hour, _, minute, __: _clock(hour, minute)),
    ("clock", "clock and_half", lambda clock, _: _offset(-30, clock)),
    ("clock", "clock hours", lambda clock, _: clock),
    ("clock", "offset number", lambda early, hour: _offset(early, _clock(hour))),
    ("clock", "offset clock", _offset),
    ("clock", "number past number", lambda minute, _, hour: _clock(hour, minute)),
    (
        "clock",
        "number meridiem",
        lambda hour, half: When(hour=hour, meridiem=half) if _whole(hour, 1, 12) else None,
    ),
    (
        "clock",
        "number number meridiem",
        lambda hour, minute, half: _am_pm(_clock(hour, minute), half) if minute > 12 else None,
    ),
    ("clock", "clock meridiem | dotted meridiem | hour meridiem", _am_pm),
    ("time", "clock", lambda when: when),
    ("time", "on time", lambda _, when: when),
    ("time", "part clock", lambda hour, when: when.joined(When(part=_PARTS[hour]))),
    ("time", "time part", lambda when, hour: when.joined(When(part=_PARTS[hour]))),
    ("day_part", "shift part", lambda sign, hour: (sign, hour)),
    ("time", "day_part", lambda said: When(shift=("day", said[0]), part=_PARTS[said[1]])),
    (
        "time",
        "number day_part",
        lambda hour, said: (
            When(hour=hour, shift=("day", said[0]), part=_PARTS[said[1]])
            if _whole(hour, 5, 11)
            else None
        ),
    ),
    ("time", "time time | time hour", When.joined),
    ("time", "time of time", lambda first, _, second: first.joined(second)),
]

_INTERVALS: list[Rule] = [
    ("interval", "step duration", _whole_periods),
    (
        "interval",
        "within duration",
        lambda _, said: Interval(When(shift=("second", 0)), _from_now(said, 1)),
    ),
    ("interval", "time to time", _bare_range),
    ("interval", "digits to clock", lambda hour, _, last: _range(_clock(hour), last)),
    ("interval", "from time to time | between time and time", lambda _, a, __, b: _range(a, b)),
    (
        "interval",
        "from number to clock | between number and clock"
        " | from number to hour | between number and hour",
        lambda _, hour, __, last: _range(_clock(hour), last),
    ),
    ("interval", "from clock to number", lambda _, first, __, hour: _range(first, _clock(hour))),
    ("interval", "month day to day", lambda month, first, _, last: _days(first, last, month)),
    ("interval", "day to day month", lambda first, _, last, month: _days(first, last, month)),
    (
        "interval",
        "day to day of month",
        lambda first, _, last, __, month: _days(first, last, month),
    ),
    ("interval", "time interval", _hours_on),
    ("interval", "interval time", lambda hours, day: _hours_on(day, hours)),
    ("interval", "since time", lambda _, when: Interval(when, None, began=True)),
    ("interval", "after time", lambda _, when: Interval(when, None)),
    ("interval", "until time", lambda _, when: Interval(None, when)),
]

TIMES = _DURATIONS + _DATES + _CLOCKS + _INTERVALS
