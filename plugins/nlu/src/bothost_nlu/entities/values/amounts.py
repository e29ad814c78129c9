"""How words make up numbers, amounts of money and durations."""

from typing import NamedTuple

from bothost_nlu.entities.values.chart import Item, Rule, no_value, same
from bothost_nlu.entities.values.numbers import is_within, tidy
from bothost_nlu.entities.values.periods import FINER, SECONDS, is_finer
from bothost_nlu.entities.values.times import Duration

LARGEST = 10**18


class Money(NamedTuple):
    unit: str
    amount: float
    up_to: float | None = None
    is_doubtful: bool = False


def mark_prefixes(text: str, words: list[Item]) -> list[Item]:
    """In "3 $20 cards", the sign belongs to the 20."""

    def is_prefix(sign: Item) -> bool:
        return text[sign.start - 1].isspace() and text[sign.end : sign.end + 1].isdigit()

    return [w._replace(role="prefix") if w.role == "sign" and is_prefix(w) else w for w in words]


def _scaled(number: float, scale: int) -> tuple[float, int] | None:
    """In "two thousand five hundred", the hundred multiplies only the five."""
    limit = 100 if scale == 100 else max(scale, 1000)
    return _written_scaled(number, scale) if number < limit else None


def _written_scaled(number: float, scale: int) -> tuple[float, int] | None:
    return (tidy(number * scale), scale) if 0 < number * scale < LARGEST else None


def _with_rest(scaled: tuple[float, int], rest: float) -> float | None:
    total, scale = scaled
    return total + rest if scale >= 100 and is_within(rest, 1, scale - 1) else None


def _tens_and_units(tens: float, units: float) -> float | None:
    return tens + units if tens in range(20, 100, 10) and is_within(units, 1, 9) else None


def _decimal(whole: int, *digits: object) -> float:
    return tidy(float(f"{whole}.{''.join(map(str, digits))}"))


def _mixed(whole: float, fraction: float) -> float | None:
    return tidy(whole + fraction) if is_within(whole, 1, 999) else None


def _money(unit: str, amount: float, scale: int = 1) -> Money:
    return Money(unit, tidy(amount * scale))


def _with_cents(whole: Money, cents: Money) -> Money | None:
    is_whole = whole.unit != "cent" and isinstance(whole.amount, int) and whole.up_to is None
    if not (is_whole and cents.unit == "cent" and is_within(cents.amount, 1, 99)):
        return None
    amount = abs(whole.amount) + cents.amount / 100
    return Money(whole.unit, tidy(-amount if whole.amount < 0 else amount), None, cents.is_doubtful)


def _money_range(low: float, high: Money) -> Money | None:
    """Not for "2 to 3 million dollars", where the first number is not all that it seems."""
    is_plain = high.up_to is None and 0 < low < high.amount < 100 * low
    return high._replace(amount=low, up_to=high.amount) if is_plain else None


def _scaled_range(low: float, high: tuple[float, int]) -> tuple[float, float] | None:
    """In "2 to 3 million", both are millions."""
    total, scale = high
    return (tidy(low * scale), total) if 0 < low * scale < total else None


def _duration(count: float, unit: str, size: int = 1) -> Duration | None:
    """Duckling counts in whole units, so 2.5 hours are 150 minutes."""
    count = tidy(count * size)
    if not 0 <= count < (1000 if unit == "year" else 10**9):
        return None
    while count != int(count) and unit != "second":
        count, unit = tidy(count * (SECONDS[unit] // SECONDS[FINER[unit]])), FINER[unit]
    return Duration(((unit, round(count)),))


def _short_duration(count: float, unit: str) -> Duration | None:
    """Not in "a 5m cable" or "a 3D printer"."""
    duration = _duration(count, unit)
    return duration and duration._replace(is_doubtful=unit != "hour")


def _sum(long: Duration, short: Duration | None) -> Duration | None:
    if not short or not is_finer(short.parts[0][0], long.unit):
        return None
    return Duration(long.parts + short.parts, short.is_doubtful)


def _with_minutes(hours: Duration, minutes: float) -> Duration | None:
    if hours.unit != "hour" or not is_within(minutes, 5, 59):
        return None
    return _sum(hours, Duration((("minute", int(minutes)),), is_doubtful=True))


NUMBERS: list[Rule] = [
    ("integer", "digits/spelt", lambda n: n if isinstance(n, int) else None),
    ("number", "digits/spelt/written_fraction", same),
    ("number", "minus number", lambda n: -n if n > 0 else None),
    ("number", "spelt and? digits | spelt and spelt", _tens_and_units),
    ("number", "integer dash? and_tens dash? spelt", lambda units, n: _tens_and_units(n, units)),
    ("number", "zero spelt", lambda n: n if is_within(n, 1, 9) else None),
    ("decimals", "integer/digit", str),
    ("number", "integer point decimals digit? digit? digit?", _decimal),
    ("number", "leading_point decimals digit? digit?", lambda *digits: _decimal(0, *digits)),
    ("number", "number and a? fraction | digits and? written_fraction", _mixed),
    ("number", "number piece half", _mixed),
    (
        "written_fraction",
        "integer parts_of integer",
        lambda below, above: above / below if below else None,
    ),
    ("fraction", "half/quarter/written_fraction", same),
    ("fraction", "integer dash? quarter", lambda n, part: n * part if n in (1, 2, 3) else None),
    ("scaled", "number scale | a? fraction of/dash? a? scale", _scaled),
    ("scaled", "digits scale/suffix | spelt suffix", _written_scaled),
    ("scaled", "digits giga", lambda n, scale: _scaled(n, scale) if n % 1 else None),  # not 5G
    ("scaled", "a scale", lambda scale: (scale, scale)),
    ("number", "scaled", lambda scaled: scaled[0]),
    ("number", "scaled and number | scaled spelt", _with_rest),
    ("number", "scaled number", lambda scaled, n: _with_rest(scaled, n) if n > 9 else None),
    # 1万5 is 15,000.
    (
        "number",
        "digits place digits",
        lambda n, place, digit: tidy((n + digit / 10) * place) if is_within(digit, 1, 9) else None,
    ),
    ("number", "scaled and a? half", lambda scaled, half: tidy(scaled[0] + half * scaled[1])),
    ("ordinal", "digits ordinal_mark | nth number", lambda n: n if isinstance(n, int) else None),
    (
        "idiom",
        "count of? scale scale? of? currency? | scaled_range"
        " | digits or digits scale/suffix currency/sign?",
        no_value,
    ),
    (
        "scaled_range",
        "from? number dash/to/weak_to scaled | between the? number and scaled",
        _scaled_range,
    ),
]

MONEY: list[Rule] = [
    ("amount-of-money", "sign/prefix number/spaced | sign/prefix digits money_suffix", _money),
    (
        "amount-of-money",
        "number/spaced sign/currency | number of currency | number piece currency",
        lambda amount, unit: Money(unit, amount),
    ),
    (
        "amount-of-money",
        "digits money_suffix sign/currency",
        lambda amount, scale, unit: _money(unit, amount, scale),
    ),
    ("amount-of-money", "digits no_cents sign/currency", lambda amount, unit: Money(unit, amount)),
    (
        "amount-of-money",
        "number/a thousand_of",
        lambda *said: _money(said[-1], said[0] if said[1:] else 1, 1000),
    ),
    ("amount-of-money", "a currency", lambda unit: Money(unit, 1)),
    ("amount-of-money", "half a? currency", lambda half, unit: Money(unit, half)),
    # "$20 CAD"
    (
        "amount-of-money",
        "sign/prefix number sign/currency",
        lambda sign, amount, unit: Money(unit, amount) if sign in ("$", unit) else None,
    ),
    (
        "amount-of-money",
        "minus amount-of-money",
        lambda money: money._replace(amount=-money.amount) if money.amount > 0 else None,
    ),
    ("amount-of-money", "amount-of-money and? amount-of-money", _with_cents),
    (
        "amount-of-money",
        "amount-of-money and? integer",
        lambda whole, n: _with_cents(whole, Money("cent", n, None, True)) if n > 9 else None,
    ),
    (
        "amount-of-money",
        "number currency and? integer",
        lambda n, unit, cents: (
            None
            if unit in ("CNY", "HKD")
            else _with_cents(Money(unit, n), Money("cent", cents, None, True))
        ),
    ),
    (
        "amount-of-money",
        "amount-of-money padded | amount-of-money zero spelt currency?",
        lambda whole, n, unit="cent": _with_cents(whole, Money(unit, n)),
    ),
    (
        "amount-of-money",
        "amount-of-money and a? fraction | amount-of-money and_half",
        lambda whole, part=0.5: _with_cents(whole, Money("cent", tidy(100 * part))),
    ),
    # 五块五 is 5.50, and 两毛五 is 25 cents.
    (
        "amount-of-money",
        "number before_tenths integer",
        lambda n, unit, tenths: (
            Money(unit, tidy(n + tenths / 10)) if is_within(tenths, 1, 9) else None
        ),
    ),
    (
        "amount-of-money",
        "sign/prefix number piece integer dime? integer?",
        lambda unit, n, *digits: Money(unit, _decimal(n, *digits)) if isinstance(n, int) else None,
    ),
    (
        "amount-of-money",
        "number dime | number dime integer currency?",
        lambda n, cents=0, unit="cent": Money(unit, tidy(10 * n + cents)) if cents < 10 else None,
    ),
    (
        "amount-of-money",
        "between the? number and the? amount-of-money | digits dash amount-of-money",
        _money_range,
    ),
    (
        "amount-of-money",
        "from? number to/weak_to number sign/currency",
        lambda low, high, unit: _money_range(low, Money(unit, high)),
    ),
    ("amount-of-money", "scaled_range of? sign/currency", lambda ends, unit: Money(unit, *ends)),
    ("amount-of-money", "sign/prefix scaled_range", lambda unit, ends: Money(unit, *ends)),
    (
        "amount-of-money",
        "between amount-of-money and number | amount-of-money dash number",
        lambda low, high: _money_range(low.amount, Money(low.unit, high, None, True)),
    ),
    (
        "amount-of-money",
        "between amount-of-money and amount-of-money | amount-of-money dash amount-of-money",
        lambda low, high: _money_range(low.amount, high) if low.unit == high.unit else None,
    ),
    ("idiom", "count currency | sign/prefix digits dash/to digits money_suffix", no_value),
    # "Veinte con cincuenta euros"
    ("idiom", "spelt and spelt currency", lambda a, b, _: no_value() if 9 < b < 100 > a else None),
]

DURATIONS: list[Rule] = [
    (
        "duration",
        "number/count piece/more/dash? unit"
        " | a? fraction of? a/piece/dash? unit | number and a? fraction of a? unit",
        lambda *said: _duration(sum(said[:-1]), said[-1]),
    ),
    ("duration", "digits/written_fraction short_unit", _short_duration),
    # "A second card" is no duration.
    (
        "duration",
        "a unit",
        lambda unit: Duration(((unit, 1),), unit == "second") if unit != "quarter" else None,
    ),
    ("duration", "number piece? length", lambda n, length: _duration(n, *length)),
    ("duration", "a length", lambda length: _duration(1, *length)),
    ("duration", "fixed_length", lambda length: _duration(1, *length)),
    ("duration", "duration and/comma? duration", _sum),
    ("duration", "duration and? integer", _with_minutes),
    (
        "duration",
        "duration and a? fraction | duration and_half",
        lambda whole, part=0.5: _sum(whole, _duration(part, whole.unit)),
    ),
    # No one length is meant.
    (
        "idiom",
        "number dash/to/or number piece? unit",
        lambda a, b, _: no_value() if a < b else None,
    ),
]
