"""Find numbers, in digits and in words, and dates and times that are written in digits."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta, timezone
from importlib import import_module
from itertools import chain

import regex

from bothost_nlu.entities.pieces import Span
from bothost_nlu.entities.values.chart import Item
from bothost_nlu.entities.values.times import Clock, When
from bothost_nlu.entities.values.vocabulary import Vocabulary

_SPELT = {"da", "de", "en", "es", "fr", "it", "nl", "pt"}
_DIGITS = regex.compile(r"(?:(?<![^\s$€£(-])[.,])?\d++(?:[.,]\d++)*+")
_MINUS = regex.compile(r"(?<![^\s(:=]|\d\s)[-−](?=[.,]?\d|\p{Sc})")
_SPACED = regex.compile(
    r"(?<![\d.,:/+-]|\d )[1-9]\d{0,2}(?:[\p{Zs}'’]\d{3}){1,5}(?:[.,]\d{1,2})?(?! ?\d)"
)
_GROUPED = regex.compile(r"[1-9]\d{0,2}([.,])(?:\d\d\1)*\d{3}(?:\1\d{3})*")
_FRACTION = regex.compile(r"(?<![\d./])([1357])/([2348])(?![./]?\d)|(?<![\d./])(2)/(3)(?![./]?\d)")
_CLOCK = regex.compile(
    r"(?:(?<=-\d\d)t|(?<![\d:]|\d\.))([01]?\d|2[0-4])([:.])([0-5]\d)(?::([0-5]\d))?(?![:.]?\d)"
)
_MILITARY = regex.compile(r"(?<![\d.,:/-])(0\d)([0-5]\d)(?![.,:/-]?\d)")
_OFFSET = regex.compile(
    r"(?:(?:utc|gmt) ?[+-]|(?<=:\d\d)\+|(?<=\dt[\d:]{5,8})-)"
    r"(?P<hours>1[0-4]|0?\d)(?::?(?P<minutes>[0-5]\d))?(?!\d)|(?<=:\d\d)z\b"
)
_SHORT_DATE = regex.compile(r"(?<![\d./:])(\d\d?)([./-])(\d\d?)(?![./:]?\d)(?:(?<=\.\d+)(\.))?")
_MONTH = regex.compile(
    r"(?<![\d./-])(?|(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)"
    r"|(?P<year>(?:19|20)\d\d)[/-](?P<month>\d\d))(?![./-]?\d)"
)
_DATE = regex.compile(
    r"(?<!\d|\d[.-]|\d \d\d? )"
    r"(\d{1,4})([./-]|\. | | [./] )(\d\d?)\2(\d{4}|\d\d?)(?!\d|\2\d(?!\d?:)|:\d)"
)
_MAX_DIGITS = 18


class _Word:
    """A token as text2num reads it."""

    def __init__(self, text: str) -> None:
        self._text = text

    def text(self) -> str:
        return self._text

    def nt_separated(self, previous: object) -> bool:
        return False

    def not_a_number_part(self) -> bool:
        return self._text in ("o", "oh") or self._text.isdigit()


def find_digits(text: str, vocabulary: Vocabulary) -> Iterator[Item]:
    yield from (Item("minus", *match.span()) for match in _MINUS.finditer(text))
    for match in _DIGITS.finditer(text):
        with suppress(ValueError):
            if len(match[0]) <= _MAX_DIGITS:
                yield Item("digits", *match.span(), _value(match[0], vocabulary.decimal_sign))
                if len(match[0]) == 2 and match[0][0] == "0":
                    yield Item("padded", *match.span(), int(match[0]))
    for match in _SPACED.finditer(text):
        # Elsewhere "2 100" may be two numbers, so it takes a currency to join them.
        is_sure = vocabulary.groups_with_space or regex.search(r"\D000|'", match[0])
        value = _value(regex.sub(r"[^\d.,]", "", match[0]), "")
        yield Item("digits" if is_sure else "spaced", *match.span(), value)
    for match in _FRACTION.finditer(text):
        above, below = map(int, filter(None, match.groups()))
        if above < below:
            yield Item("written_fraction", *match.span(), above / below)


def find_spelt_numbers(text: str, spans: list[Span], language: str) -> Iterator[Item]:
    if language not in _SPELT:
        return
    spans = [(a, b) for a, b in spans if text[a] != "-" or not text[a - 1 : b + 1 : 2].isalpha()]
    words = [_Word(text[start:end]) for start, end in spans]
    for found in import_module("text_to_num").find_numbers(words, language, 0):
        start, end = spans[found.start][0], spans[found.end - 1][1]
        yield Item("ordinal" if found.is_ordinal else "spelt", start, end, tidy(found.value))


def find_scaled(spelt: list[Item], words: list[Item]) -> Iterator[Item]:
    """A number such as "two million" may go on with "and a half"."""
    scales = {word.end: word.value for word in words if word.role == "scale"}
    for number in spelt:
        if number.role == "spelt" and number.end in scales:
            yield number._replace(role="scaled", value=(number.value, scales[number.end]))


def join_numerals(words: Sequence[Item]) -> Iterator[Item]:
    """The numbers that runs of Chinese numerals make."""
    weekdays = {word.end for word in words if word.role == "weekday"}
    runs: list[list[Item]] = []
    for word in (word for word in words if word.role == "numeral"):
        if not runs or runs[-1][-1].end != word.start:
            runs.append([])
        runs[-1].append(word)
    for run in (run for run in runs if len(run) <= _MAX_DIGITS):
        # The first may belong to the word before, as in 周三三点.
        for part in filter(None, (run, run[1:] if run[0].end in weekdays else [])):
            listed = (w.value if isinstance(w.value, tuple) else [w.value] for w in part)
            if (value := _positional([*chain(*listed)])) is not None:
                yield Item("spelt", part[0].start, part[-1].end, value)


def _positional(numerals: list[int]) -> int | None:
    """Digits and powers of ten. A last digit takes the next place: 三百五 is 350."""
    power = max(numerals)
    if power >= 10 and numerals[0] == 0:
        return _positional(numerals[1:])
    if power < 10:
        # Two digits are an estimate, as in 三四天.
        is_estimate = len(numerals) == 2 and numerals[0] != 0
        return None if is_estimate else int("".join(map(str, numerals)))
    at = len(numerals) - 1 - numerals[::-1].index(power)
    before, after = numerals[:at], numerals[at + 1 :]
    if not before and not after and power > 10:
        return None
    times = _positional(before) if before else 1
    rest = _positional(after) if after else 0
    if times is None or rest is None or (power < 10_000 and times > 9):
        return None
    return times * power + (rest * power // 10 if len(after) == 1 and rest < 10 else rest)


def find_written_times(text: str, vocabulary: Vocabulary) -> Iterator[Item]:
    month_first = vocabulary.month_first
    for match in _CLOCK.finditer(text):
        is_literal = match[1][0] == "0" or (match[2] == ":" and vocabulary.writes_24_hours)
        clock = Clock(int(match[1]), int(match[3]), int(match[4]) if match[4] else None, is_literal)
        yield Item("clock" if match[2] == ":" else "dotted", *match.span(), clock)
    for match in _MILITARY.finditer(text):
        yield Item("dotted", *match.span(), Clock(int(match[1]), int(match[2]), is_fixed=True))
    for match in _OFFSET.finditer(text):
        minutes = 60 * int(match["hours"] or 0) + int(match["minutes"] or 0)
        yield Item(
            "zone",
            *match.span(),
            timezone(timedelta(minutes=-minutes if "-" in match[0] else minutes)),
        )
    for match in _SHORT_DATE.finditer(text):
        # "3.4." is a date where days come first. "3.4" and "3-4" need a word such as "on".
        role = "time" if match[2] == "/" or (match[4] and not month_first) else "short_date"
        role = "dashed_date" if match[2] == "-" else role
        for when in _date(int(match[1]), int(match[3]), month_first):
            is_fraction = bool(_FRACTION.fullmatch(match[0]))  # "1/2 price"
            yield Item(role, *match.span(), when._replace(is_doubtful=is_fraction))
    for match in _MONTH.finditer(text):
        if 1 <= int(match["month"]) <= 12:
            yield Item("time", *match.span(), When(int(match["year"]), int(match["month"])))
    for match in _DATE.finditer(text):
        first, second, last = int(match[1]), int(match[3]), int(match[4])
        if len(match[1]) == 4:
            year, dates = first, _date(second, last, month_first=True)
        elif len(match[4]) > 1:
            year, dates = full_year(last), _date(first, second, month_first)
        else:
            continue
        role = "short_date" if match[2] == " " and len(match[4]) < 4 else "time"
        if 1800 <= year <= 2200:
            yield from (Item(role, *match.span(), when._replace(year=year)) for when in dates)


def full_year(year: int) -> int:
    return year + (0 if year > 99 else 2000 if year < 50 else 1900)


def _date(first: int, second: int, month_first: bool) -> Iterator[When]:
    """The day and month in the locale's order, or else in the only one that is possible."""
    swapped = second > 12 or (month_first and first <= 12)
    day, month = (second, first) if swapped else (first, second)
    if 1 <= month <= 12 and 1 <= day <= 31:
        yield When(month=month, day=day)


def _value(digits: str, decimal_sign: str) -> float:
    """The last sign is the decimal one, unless it groups thousands: `1,5` is 1.5 in any locale."""
    grouped = _GROUPED.fullmatch(digits)
    if grouped and (grouped[1] != decimal_sign or digits.count(grouped[1]) > 1):
        return int(digits.replace(grouped[1], ""))
    sign = max(".,", key=digits.rfind)
    plain = digits.replace("," if sign == "." else ".", "").replace(sign, ".")
    return tidy(float(plain)) if "." in plain else int(plain)


def tidy(value: float) -> float:
    """Without the rounding error of a product, and as an `int` if it is whole."""
    rounded = value if isinstance(value, int) else float(f"{value:.15g}")
    return int(rounded) if rounded == int(rounded) else rounded


def is_within(number: float, low: int, high: int) -> bool:
    return isinstance(number, int) and low <= number <= high
