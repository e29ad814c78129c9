"""How words and numbers make up amounts, durations and times."""

from bothost_nlu.entities.values.chart import Rule
from bothost_nlu.entities.values.times import Between, When
from bothost_nlu.entities.values.vocabulary import UNITS

SECONDS = dict(zip(UNITS, [31_536_000, 2_592_000, 604_800, 86_400, 3600, 60, 1], strict=True))
_FINER = dict(
    zip(UNITS, ["month", "day", "day", "hour", "minute", "second", "second"], strict=True)
)
_PART_ENDS = {4: 12, 12: 19, 18: 24}

Duration = tuple[str, float]


def _whole(number: float, low: int, high: int) -> bool:
    return isinstance(number, int) and low <= number <= high


def _clock(hour: int, minute: int | None = None) -> When | None:
    valid = _whole(hour, 0, 23) and _whole(minute or 0, 0, 59)
    return When(hour=hour, minute=minute) if valid else None


def _day(day: int, month: int | None = None) -> When | None:
    return When(month=month, day=day) if _whole(day, 1, 31) else None


def _with_year(when: When, year: int) -> When | None:
    return when.joined(When(year=year)) if when.month and _whole(year, 1900, 2100) else None


def _sum(long: Duration, short: Duration) -> Duration | None:
    ratio = SECONDS[long[0]] // SECONDS[short[0]]
    return (short[0], long[1] * ratio + short[1]) if ratio > 1 else None


def _away(duration: Duration, sign: int) -> When:
    return When(shift=(duration[0], sign * duration[1]), grain=_FINER[duration[0]])


def _stretch(sign: int, duration: Duration) -> Between | None:
    """'The last two weeks' are the two whole weeks before this one."""
    unit, count = duration
    ends = sorted([sign, sign * count])
    return Between(*(When(shift=(unit, end)) for end in ends)) if sign else None


def _weekday(sign: int, weekday: int) -> When:
    shift = {-1: ("day", -7), 0: None, 1: ("week", 1)}[sign]
    return When(weekday=weekday, shift=shift)


def _range(first: When | None, last: When) -> Between | None:
    if first and first.hour and first.meridiem is None and first.hour <= (last.hour or 0) < 12:
        first = first._replace(meridiem=last.meridiem)
    return first and Between(first, last)


AMOUNTS: list[Rule] = [
    ("number", "digits", lambda n: n),
    ("number", "digits times", lambda n, factor: n * factor),
    ("ordinal", "digits ordinal_mark", lambda n, mark: n if mark not in ".号日" else None),
    ("ordinal", "nth number", lambda _, n: n),
    ("amount-of-money", "sign number", lambda unit, n: (unit, n)),
    ("amount-of-money", "number sign | number currency", lambda n, unit: (unit, n)),
    ("amount-of-money", "a currency", lambda _, unit: (unit, 1)),
    (
        "amount-of-money",
        "amount-of-money and number currency",
        lambda whole, _, n, unit: (
            (whole[0], whole[1] + n / 100) if unit == "cent" != whole[0] else None
        ),
    ),
]

TIMES: list[Rule] = [
    ("duration", "number unit", lambda n, unit: (unit, n)),
    ("duration", "a unit", lambda _, unit: (unit, 1) if unit != "second" else None),
    ("duration", "half unit", lambda _, unit: ("minute", 30) if unit == "hour" else (unit, 0.5)),
    ("duration", "duration duration", _sum),
    ("duration", "duration and duration", lambda long, _, short: _sum(long, short)),
    ("time", "in duration", lambda _, duration: _away(duration, 1)),
    ("time", "duration later", lambda duration, _: _away(duration, 1)),
    ("time", "ago duration", lambda word, duration: None if word else _away(duration, -1)),
    ("time", "duration ago", lambda duration, _: _away(duration, -1)),
    ("time", "relative", lambda shift: When(shift=shift)),
    (
        "time",
        "shift unit",
        lambda sign, unit: When(shift=(unit, sign)) if unit in UNITS[:3] else None,
    ),
    ("time", "weekday", lambda day: When(weekday=day)),
    ("time", "shift weekday", _weekday),
    ("time", "weekday shift", lambda day, sign: _weekday(sign, day) if sign else None),
    ("time", "month", lambda month: When(month=month)),
    ("time", "in month", lambda _, month: When(month=month)),
    ("time", "in digits", lambda _, year: When(year=year) if _whole(year, 1900, 2100) else None),
    ("day", "number | ordinal", lambda n: n),
    ("day", "digits ordinal_mark", lambda n, _: n),
    ("day", "the ordinal | the digits", lambda _, n: n),
    ("time", "day month", _day),
    ("time", "day of month", lambda day, _, month: _day(day, month)),
    ("time", "month day", lambda month, day: _day(day, month)),
    ("time", "on the ordinal", lambda _, __, day: _day(day) if day > 3 else None),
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
    ("clock", "noon", _clock),
    ("clock", "number oclock", lambda hour, _: _clock(hour)),
    ("clock", "number oclock digits", lambda hour, _, minute: _clock(hour, minute)),
    ("clock", "number oclock half_past", lambda hour, *_: _clock(hour, 30)),
    ("clock", "clock oclock", lambda when, _: when),
    ("clock", "offset number", lambda early, hour: _clock(hour - (early > 0), -early % 60)),
    (
        "clock",
        "number meridiem",
        lambda hour, half: When(hour=hour, meridiem=half) if _whole(hour, 1, 12) else None,
    ),
    ("clock", "clock meridiem", lambda when, half: when.joined(When(meridiem=half))),
    ("time", "clock", lambda when: when),
    ("time", "at number", lambda _, hour: _clock(hour)),
    ("time", "at clock | on time", lambda _, when: when),
    ("time", "part clock", lambda hour, when: when.joined(When(part=(hour, _PART_ENDS[hour])))),
    ("time", "time part", lambda when, hour: when.joined(When(part=(hour, _PART_ENDS[hour])))),
    (
        "time",
        "shift part",
        lambda sign, hour: When(shift=("day", sign), part=(hour, _PART_ENDS[hour])),
    ),
    ("time", "tonight", lambda _: When(shift=("day", 0), part=(18, 24))),
    ("time", "shift weekend", lambda sign, _: When(shift=("week", sign), weekday=4, part=(18, 72))),
    ("time", "time time", When.joined),
    ("time", "time of time", lambda first, _, second: first.joined(second)),
    ("interval", "shift duration", _stretch),
    ("interval", "time to time", lambda first, _, last: _range(first, last)),
    ("interval", "from time to time | between time and time", lambda _, a, __, b: _range(a, b)),
    (
        "interval",
        "from number to clock | between number and clock",
        lambda _, hour, __, b: _range(_clock(hour), b),
    ),
    ("interval", "since time", lambda _, when: Between(when, None)),
    ("interval", "until time", lambda _, when: Between(None, when)),
]
