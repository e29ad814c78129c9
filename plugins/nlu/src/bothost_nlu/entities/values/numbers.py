"""Find numbers, in digits and in words, and dates and times that are written in digits."""

from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module

import regex

from bothost_nlu.entities.pieces import Span
from bothost_nlu.entities.values.chart import Item
from bothost_nlu.entities.values.times import When
from bothost_nlu.entities.values.vocabulary import Vocabulary

_SPELT = {"da", "de", "en", "es", "fr", "it", "nl", "pt"}
_DIGITS = regex.compile(r"(?:(?<!\S)[-.])?\d++(?:[.,]\d++)*+")
_SPACED = regex.compile(r"(?<![\d.,] ?)[1-9]\d{0,2}(?:\p{Zs}\d{3}){1,5}(?:,\d{1,3})?(?!\d)")
_GROUPED = regex.compile(r"-?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_CLOCK = regex.compile(
    r"(?:(?<=-\d\d)t|(?<![\d:]))([01]?\d|2[0-3])([:.])([0-5]\d)(?::[0-5]\d)?(?![\d:])"
)
_SHORT_DATE = regex.compile(r"(?<![\d./])(\d\d?)(?:/(\d\d?)(?![./]?\d)|\.(\d\d?)\.(?!\d))")
_DATE = regex.compile(r"(?<![\d./-])(\d{1,4})([./-])(\d\d?)\2(\d{4}|\d\d?)(?![./-]?\d)")
_CHINESE = regex.compile(r"[零一二两三四五六七八九十][零一二两三四五六七八九十百千万亿]*+")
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


def find_numbers(text: str, spans: list[Span], vocabulary: Vocabulary) -> Iterator[Item]:
    for match in _DIGITS.finditer(text):
        with suppress(ValueError):
            if len(match[0]) <= _MAX_DIGITS:
                yield Item("digits", *match.span(), _value(match[0], vocabulary.decimal_sign))
    for match in _SPACED.finditer(text) if vocabulary.groups_with_space else ():
        yield Item("digits", *match.span(), _value("".join(match[0].split()), ","))
    if vocabulary.language in _SPELT:
        spans = [span for span in spans if text[span[0]] != "-"]
        words = [_Word(text[start:end]) for start, end in spans]
        for found in import_module("text_to_num").find_numbers(words, vocabulary.language, 0):
            role = "ordinal" if found.is_ordinal else "number"
            yield Item(
                role, spans[found.start][0], spans[found.end - 1][1], int_if_whole(found.value)
            )
    elif vocabulary.language == "zh":
        for match in _CHINESE.finditer(text):
            with suppress(ValueError):
                if len(match[0]) <= _MAX_DIGITS:
                    value = import_module("cn2an").cn2an(match[0], "smart")
                    yield Item("number", *match.span(), int_if_whole(value))


def find_written_times(text: str, month_first: bool) -> Iterator[Item]:
    for match in _CLOCK.finditer(text):
        morning = 0 if match[1][0] == "0" else None
        clock = When(hour=int(match[1]), minute=int(match[3]), meridiem=morning)
        yield Item("clock" if match[2] == ":" else "dotted", *match.span(), clock)
    for match in _SHORT_DATE.finditer(text):
        # "3.4." is a date where days come first, and elsewhere a number that ends a sentence.
        if match[2] or not month_first:
            for when in _date(int(match[1]), int(match[2] or match[3]), month_first):
                yield Item("time", *match.span(), when)
    for match in _DATE.finditer(text):
        first, second, last = int(match[1]), int(match[3]), int(match[4])
        if len(match[1]) == 4:
            year, dates = first, _date(second, last, month_first=True)
        elif len(match[4]) > 1:
            year = last + (0 if last > 99 else 2000 if last < 50 else 1900)
            dates = _date(first, second, month_first)
        else:
            continue
        yield from (Item("time", *match.span(), when._replace(year=year)) for when in dates)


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
    return int_if_whole(float(plain)) if "." in plain else int(plain)


def int_if_whole(value: float) -> float:
    return int(value) if value == int(value) else value
