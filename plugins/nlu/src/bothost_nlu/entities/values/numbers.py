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
_DIGITS = regex.compile(r"(?:(?<!\S)-)?\d++(?:[.,]\d++)*+")
_GROUPED = regex.compile(r"-?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_CLOCK = regex.compile(r"(?<![\d:])([01]?\d|2[0-3]):([0-5]\d)(?::[0-5]\d)?(?![\d:])")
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
    if vocabulary.language in _SPELT:
        spans = [span for span in spans if text[span[0]] != "-"]
        words = [_Word(text[start:end]) for start, end in spans]
        for found in import_module("text_to_num").find_numbers(words, vocabulary.language, 0):
            role = "ordinal" if found.is_ordinal else "number"
            yield Item(role, spans[found.start][0], spans[found.end - 1][1], _tidy(found.value))
    elif vocabulary.language == "zh":
        for match in _CHINESE.finditer(text):
            with suppress(ValueError):
                if len(match[0]) <= _MAX_DIGITS:
                    value = import_module("cn2an").cn2an(match[0], "smart")
                    yield Item("number", *match.span(), _tidy(value))


def find_written_times(text: str, month_first: bool) -> Iterator[Item]:
    for match in _CLOCK.finditer(text):
        yield Item("clock", *match.span(), When(hour=int(match[1]), minute=int(match[2])))
    for match in _DATE.finditer(text):
        day, month, year = int(match[1]), int(match[3]), int(match[4])
        if len(match[1]) == 4:
            year, day = day, year
        elif len(match[4]) == 1:
            continue
        elif month > 12 or (month_first and day <= 12):
            day, month = month, day
        if 1 <= month <= 12 and 1 <= day <= 31:
            year += 0 if year > 99 else 2000 if year < 50 else 1900
            yield Item("time", *match.span(), When(year, month, day))


def _value(digits: str, decimal_sign: str) -> float:
    """The last sign is the decimal one, unless it groups thousands: `1,5` is 1.5 in any locale."""
    grouped = _GROUPED.fullmatch(digits)
    if grouped and (grouped[1] != decimal_sign or digits.count(grouped[1]) > 1):
        return int(digits.replace(grouped[1], ""))
    sign = max(".,", key=digits.rfind)
    plain = digits.replace("," if sign == "." else ".", "").replace(sign, ".")
    return _tidy(float(plain)) if "." in plain else int(plain)


def _tidy(value: float) -> float:
    return int(value) if value == int(value) else value
