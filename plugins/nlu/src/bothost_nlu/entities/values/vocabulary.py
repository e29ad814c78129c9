"""Gather a language's words from Babel and dateparser at training. Serving needs neither."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from importlib import import_module
from typing import Any

import regex
from msgspec import Struct

from bothost_nlu.entities.phrases import Phrases
from bothost_nlu.entities.pieces import fold
from bothost_nlu.entities.values.words import WORDS

UNITS = ("year", "month", "week", "day", "hour", "minute", "second")
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_CURRENCIES = "USD EUR GBP INR JPY CNY BRL CAD AUD CHF RUB KRW MXN SEK NOK DKK PLN SGD HKD NZD AED"
_SIGNS = {"$": "$", "€": "EUR", "£": "£", "₹": "INR", "¥": "JPY", "r$": "BRL", "us$": "USD"}

Entry = tuple[str, str, Any]
"""A phrase, its role and its value."""


class Vocabulary(Struct):
    language: str
    known: bool
    region: str
    decimal_sign: str
    groups_with_space: bool
    month_first: bool
    phrases: Phrases[list[tuple[str, Any]]]


def compile_vocabulary(name: str, dimensions: Collection[str]) -> Vocabulary:
    from babel import Locale, UnknownLocaleError
    from babel.core import get_global
    from babel.numbers import get_decimal_symbol, get_group_symbol

    try:
        locale, known = Locale.parse(name.replace("-", "_")), True
    except (UnknownLocaleError, ValueError):
        locale, known = Locale("en"), False
    language = locale.language
    entries = [*_function_words(language), *_currencies(locale)]
    if {"time", "duration"} & {*dimensions}:
        entries += _calendar(language)
    phrases = defaultdict(list)
    for phrase, role, value in dict.fromkeys((fold(p).strip(), r, v) for p, r, v in entries):
        phrases[phrase].append((role, value))
    region = locale.territory or get_global("likely_subtags").get(language, "US").split("_")[-1]
    layout = locale.date_formats["short"].pattern
    month_first = layout.find("M") < layout.find("d")
    signs = get_decimal_symbol(locale), get_group_symbol(locale).isspace()
    return Vocabulary(language, known, region, *signs, month_first, Phrases.of(phrases))


def _function_words(language: str) -> Iterator[Entry]:
    for meaning, phrases in WORDS.get(language, {}).items():
        role, *values = meaning.split()
        parsed = tuple(int(value) if value.lstrip("-").isdigit() else value for value in values)
        value = parsed[0] if len(parsed) == 1 else parsed or ""
        yield from ((phrase, role, value) for phrase in phrases.split("|"))
    yield from ((dash, "to", "") for dash in "-–")


def _currencies(locale: Any) -> Iterator[Entry]:
    from babel.numbers import get_currency_name

    yield from ((sign, "sign", unit) for sign, unit in _SIGNS.items())
    for code in _CURRENCIES.split():
        yield code, "sign", code
        yield from ((get_currency_name(code, n, locale), "currency", code) for n in (1, 2, 5))


def _calendar(language: str) -> Iterator[Entry]:
    try:
        info = import_module(f"dateparser.data.date_translation_data.{language}").info
    except ModuleNotFoundError:
        return
    for role, names in (("month", _MONTHS), ("weekday", _WEEKDAYS)):
        for number, name in enumerate(names.split(), role == "month"):
            for word in info[name]:
                # A short form is often another word too, so it counts only within a longer date.
                if word.isascii() and len(word) <= 3 and len(word) < max(map(len, info[name])):
                    if role == "weekday" and language != "en":
                        continue
                    yield word, "vague", ""
                if len(word) > 2 or not word.isascii():
                    yield word, role, number
    for unit in UNITS:
        yield from ((word, "unit", unit) for word in info[unit] if len(word) > 1 or word > "z")
    for role in ("ago", "in"):
        # The value says that the word may come first. English and Chinese have exact lists.
        if language not in ("en", "zh"):
            yield from ((word, role, "first") for word in info.get(role, ()))
    for meaning, phrases in info["relative-type"].items():
        if match := regex.fullmatch(rf"(in )?(\d+) ({'|'.join(UNITS)})( ago)?", meaning):
            count = int(match[2]) * (-1 if match[4] else 1)
            yield from ((phrase, "relative", (match[3], count)) for phrase in phrases)
