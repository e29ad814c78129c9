"""How words make up times of day."""

from bothost_nlu.entities.values.chart import Rule, same
from bothost_nlu.entities.values.numbers import is_within
from bothost_nlu.entities.values.times import Clock, DayPart, When

FIRST_LITERAL_HOUR = 5
"""On a clock of 24 hours, "5h" is in the morning. People still say "3h" for the afternoon."""


def clock_at(hour: int, minute: int | None = None) -> Clock | None:
    is_valid = is_within(hour, 0, 24) and is_within(minute or 0, 0, 59)
    return Clock(hour, minute) if is_valid else None


def _clock_24(hour: int, minute: int | None = None) -> Clock | None:
    clock = clock_at(hour, minute)
    return clock and clock._replace(is_literal=hour >= FIRST_LITERAL_HOUR)


def _run_together(digits: int) -> Clock | None:
    return clock_at(*divmod(digits, 100)) if is_within(digits, 100, 2359) else None


def _am_pm(clock: Clock | None, half: int) -> Clock | None:
    if not clock or clock.is_fixed or (clock.hour > 12 and not half):
        return None
    return clock._replace(hour=clock.hour % 12 + half, is_fixed=True)


def _in_part(clock: Clock | None, part: DayPart) -> Clock | None:
    """The date stays: "on 5 May at 2 at night" is on 5 May."""
    if not clock or not part.holds(hour := clock.hour_in(part)):
        return None
    return clock._replace(hour=hour if hour == 24 else hour % 24, is_fixed=True)


def _moved(clock: Clock | None, minutes: int) -> Clock | None:
    """From a full hour, or from a half as in "fünf vor halb drei"."""
    if not clock or clock.minute not in (None, -30) or not is_within(abs(minutes), 1, 59):
        return None
    return clock._replace(minute=(clock.minute or 0) + minutes)


def _roughly_moved(clock: Clock, minutes: int) -> Clock | None:
    """With no word for minutes, "für 2 nach 18 Uhr" must not be taken for a time."""
    is_round = minutes % 5 == 0 and abs(minutes) < 30
    is_spoken = clock.hour <= 12 or clock.is_fixed or minutes >= 10
    return _moved(clock, minutes) if is_round and is_spoken else None


def _with_minutes(clock: Clock, minutes: int) -> Clock | None:
    fits = clock.minute is None and is_within(minutes, 0, 59)
    return clock._replace(minute=minutes) if fits else None


def _doubtful(clock: Clock | None) -> When | None:
    return clock and When(clock=clock, is_doubtful=True)


CLOCKS: list[Rule] = [
    # A `bare` clock is only a number, until a word such as "at" or "pm" shows what it is.
    ("bare", "integer", clock_at),
    ("bare", "padded", lambda hour: Clock(hour, is_literal=True)),
    ("bare", "dotted", same),
    ("bare", "integer dash? spoken_minutes | integer and_minutes integer", clock_at),
    ("bare", "bare after_hour", _moved),
    ("bare", "bare less integer minute_mark?", lambda clock, n: _moved(clock, -n)),
    ("bare", "spoken_clock", same),
    ("spoken_clock", "spelt and_minutes spelt", clock_at),
    ("spoken_clock", "spelt to_hour bare", lambda n, clock: _roughly_moved(clock, -n)),
    ("spoken_minutes", "padded | zero integer/digit", lambda n: n if is_within(n, 0, 9) else None),
    ("spoken_minutes", "spelt", lambda n: n if is_within(n, 10, 59) else None),
    ("spoken_minutes", "digits", lambda n: n if is_within(n, 13, 59) else None),
    ("clock", "noon", lambda hour: Clock(hour, is_fixed=True)),
    ("clock", "bare/clock oclock | dotted/clock h/hours", same),
    (
        "clock",
        "dotted/clock hours_mark",
        lambda clock: clock if clock.is_fixed or clock.hour > 12 else None,
    ),
    (
        "clock",
        "digits h",
        lambda hour: _clock_24(hour) if FIRST_LITERAL_HOUR <= hour < 24 or not hour else None,
    ),
    ("clock", "digits h/oclock", _run_together),
    ("clock", "digits h digits minute_mark?", _clock_24),
    # "Deux heures" is a duration, unless something shows it to be a time.
    ("hour", "integer hours", clock_at),
    ("hour", "digits h", lambda hour: clock_at(hour) if 0 < hour < FIRST_LITERAL_HOUR else None),
    ("hour", "integer hours and? integer minute_mark?", clock_at),
    ("hour", "hour after_hour", _moved),
    ("hour", "hour less integer", lambda clock, n: _moved(clock, -n)),
    ("clock", "hour", lambda clock: clock if 12 < clock.hour < 24 else None),
    ("clock", "at about? hour/clock | about hour | hour/bare ish | clock ish", same),
    ("clock", "digits ish", _run_together),
    ("clock", "integer oclock integer minute_mark | integer oclock digits", clock_at),
    ("clock", "integer oclock spoken_minutes | integer oclock and_minutes integer", clock_at),
    (
        "clock",
        "noon and_minutes? integer minute_mark?",
        lambda hour, minutes: _with_minutes(Clock(hour, is_fixed=True), minutes),
    ),
    ("clock", "clock/bare and_minutes integer minute_mark", _with_minutes),
    ("clock", "clock/bare after_hour", _moved),
    ("clock", "clock less integer minute_mark?", lambda clock, n: _moved(clock, -n)),
    ("clock", "less integer minute_mark clock", lambda n, clock: _moved(clock, -n)),
    ("clock", "clock integer piece? length", lambda clock, n, length: _moved(clock, n * length[1])),
    ("clock", "clock fives integer", lambda clock, n: _moved(clock, 5 * n)),
    ("clock", "before_hour the? bare/hour/clock", lambda minutes, clock: _moved(clock, minutes)),
    (
        "clock",
        "integer minute_mark past the? bare/hour/clock",
        lambda n, clock: _moved(clock, n),
    ),
    ("clock", "integer past the? bare/hour/clock", lambda n, clock: _roughly_moved(clock, n)),
    (
        "clock",
        "before_hour part",
        lambda n, part: _moved(Clock(12, is_fixed=True), n) if part[:2] == (12, 14) else None,
    ),
    (
        "clock",
        "integer minute_mark to_hour/till_hour the? bare/hour/clock",
        lambda n, clock: _moved(clock, -n),
    ),
    (
        "clock",
        "integer to_hour the? clock | integer to_hour the bare"
        " | integer till_hour the? bare/hour/clock",
        lambda n, clock: _roughly_moved(clock, -n),
    ),
    (
        "clock",
        "at integer integer meridiem",
        lambda hour, minute, half: _am_pm(clock_at(hour, minute), half),
    ),
    ("clock", "bare/hour/clock meridiem | clock short_meridiem", _am_pm),
    ("clock", "digits meridiem", lambda digits, half: _am_pm(_run_together(digits), half)),
    ("short_clock", "digits short_meridiem", lambda hour, half: _am_pm(clock_at(hour), half)),
    ("clock", "hour/clock glue? part | bare glue/at part | bare adverb_part", _in_part),
    ("clock", "clock at part", _in_part),
    ("clock", "at? digits glue/at part", lambda n, part: _in_part(_run_together(n), part)),
    (
        "time",
        "at about? digits",
        lambda n: _doubtful(_run_together(n)) if n % 100 in (15, 30, 45) else None,
    ),
    ("clock", "clock/hour zone | at bare zone", lambda clock, zone: clock._replace(zone=zone)),
    ("time", "clock", lambda clock: When(clock=clock)),
    ("time", "at about? bare/short_clock | about short_clock", _doubtful),
    ("time", "at about? dotted", lambda clock: When(clock=clock)),
    ("time", "part hour/clock", lambda part, clock: When(part=part, clock=clock)),
    ("part", "day_part", lambda hours: DayPart(*hours)),
    ("part", "night", lambda hours: DayPart(*hours)._replace(is_night=True)),
    ("part", "adverb_part", same),
]
