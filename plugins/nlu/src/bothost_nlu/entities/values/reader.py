"""Read a text as a Duckling server would."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import chain, groupby

from bothost.jsonio import JsonObject
from bothost_nlu.entities.pieces import Span, fold, piece_spans
from bothost_nlu.entities.values import numbers
from bothost_nlu.entities.values.addresses import find_addresses, find_phone_numbers
from bothost_nlu.entities.values.amounts import DURATIONS, MONEY, NUMBERS, mark_prefixes
from bothost_nlu.entities.values.chart import Grammar, Item, TooManySteps, find_gaps
from bothost_nlu.entities.values.clauses import Clauses
from bothost_nlu.entities.values.clocks import CLOCKS
from bothost_nlu.entities.values.dates import DATES
from bothost_nlu.entities.values.intervals import INTERVALS
from bothost_nlu.entities.values.neighbours import TIMES, Neighbours
from bothost_nlu.entities.values.periods import SECONDS
from bothost_nlu.entities.values.times import time_value
from bothost_nlu.entities.values.vocabulary import Vocabulary, load_vocabulary

DIMENSIONS = (
    "time",
    "duration",
    "amount-of-money",
    "ordinal",
    "phone-number",
    "number",
    "email",
    "url",
)
"""Of two readings of the same words, the earlier wins."""
MAX_CHARACTERS = 50_000

_DIMENSION_OF = dict.fromkeys(TIMES, "time") | {"lone_number": "number"}
_GIVES_WAY_TO = {
    "day_of_month": {"ordinal"},
    "stay": {"duration"},
    "open_hours": {"number"},
    "lone_time": {"number", "duration"},
    "lone_date": {"number", "ordinal"},
}
"""Readings that would hide an entity of another dimension, and count only if that is not wanted."""
_NO_VALUES = ("vague", "idiom")
"""They outrank any reading that is no longer than they are."""
_SMALL_WORDS = {"a", "the", "of", "on", "in", "at", "for", "to", "from", "and", "or", "but", "by"}
_SMALL_WORDS |= {"link", "about", "shift", "from_now", "counted_from", "to_hour", "short_meridiem"}
_SMALL_WORDS |= {"comma", "dot", "dash", "apostrophe", "possessive", "short_unit", "decade_mark"}
_SMALL_WORDS |= {"meridiem", "more", "until", "later", "ago", "money_suffix", "street", "zone_word"}
_SMALL_WORDS |= {"vague", "idiom", "word", "past_cue", "future_cue", "statement", "usual_hours"}
"""These make no value by themselves."""
_SHORT = 500
_DIGIT = re.compile(r"\d")

logger = logging.getLogger(__name__)


class ValueReader:
    """It loads the language's words when it first reads."""

    def __init__(self, locale: str, dimensions: Collection[str]) -> None:
        self._locale = locale
        self._vocabulary: Vocabulary | None = None
        self._wanted = {name for name in DIMENSIONS if name in dimensions}
        self._reads_times = bool(self._wanted & {"time", "duration"})
        order = [*_NO_VALUES, *DIMENSIONS]
        self._ranks = {role: order.index(role) for role in [*_NO_VALUES, *self._wanted]}
        for role, dim in _DIMENSION_OF.items():
            if dim in self._wanted and self._wanted.isdisjoint(_GIVES_WAY_TO.get(role, ())):
                self._ranks[role] = self._ranks[dim]

    def read(self, text: str, now: datetime) -> list[JsonObject]:
        """The longest readings that do not overlap. Without a zone, `now` is local time."""
        # The values found up to a limit may be halves, or be corrected later on.
        with suppress(TooManySteps):
            if len(text) <= MAX_CHARACTERS:
                return sorted(self._matches(text, now), key=lambda match: match["start"])
        logger.warning("A message is too long or has too many numbers and dates, so none is read.")
        return []

    def is_surely_empty(self, text: str) -> bool:
        """A quick look at a short text. It never waits for the words to load."""
        if not (vocabulary := self._vocabulary) or len(text) > _SHORT or _DIGIT.search(text):
            return False
        _, _, listed, spelt = _scan(text, vocabulary)
        has_only_small_words = not spelt and all(word.role in _SMALL_WORDS for word in listed)
        return has_only_small_words and not any(find_addresses(fold(text)))

    def _matches(self, text: str, now: datetime) -> Iterator[JsonObject]:
        vocabulary = self._vocabulary = load_vocabulary(self._locale)
        plain, spans, listed, spelt = _scan(text, vocabulary)
        words = chain(
            listed,
            spelt,
            numbers.find_scaled(spelt, listed),
            numbers.find_digits(plain, vocabulary),
            numbers.find_written_times(plain, vocabulary) if self._reads_times else (),
        )
        items, gaps = list(find_addresses(fold(text))), find_gaps(plain)
        if self._wanted - {"email", "url"}:
            items += _grammar(self._reads_times).readings(gaps, words)
        if "phone-number" in self._wanted:
            items += find_phone_numbers(plain, listed, vocabulary.region)
        if not (candidates := [item for item in items if item.role in self._ranks]):
            return
        neighbours = Neighbours(plain, spans, gaps, items)
        readings = self._longest(candidates, neighbours, len(text))
        clauses = Clauses(plain, listed, [each for each in readings if each.role not in _NO_VALUES])
        for item in neighbours.whole_readings(readings):
            if item.role in TIMES:
                meant = ((each, clauses.meaning(each)) for each in readings[item])
                readings[item] = [each._replace(value=said) for each, said in meant if said]
            dim, body = _DIMENSION_OF.get(item.role, item.role), text[item.start : item.end]
            if dim in self._wanted and (value := _one_value(dim, readings[item], body, now)):
                span = {"start": item.start, "end": item.end}
                yield {"dim": dim, **span, "body": body, "value": value}

    def _longest(
        self, items: Iterable[Item], neighbours: Neighbours, length: int
    ) -> dict[Item, list[Item]]:
        """Each with all the readings of its words that are as good."""

        def merit(item: Item) -> tuple[int, ...]:
            """A listed phrase outranks the same words read one by one."""
            rank, is_range = self._ranks[item.role], item.role == "interval"
            is_lone = item.role.startswith("lone_")
            return item.start - item.end, rank, item.start, is_lone, item.words, not is_range

        taken, readings = bytearray(length), {}
        for _, (first, *others) in groupby(sorted(items, key=merit), merit):
            if any(taken[first.start : first.end]):
                continue
            if standing := [each for each in (first, *others) if _counts(each, neighbours)]:
                taken[first.start : first.end] = b"\1" * (first.end - first.start)
                readings[standing[0]] = standing
        return readings


def _scan(text: str, vocabulary: Vocabulary) -> tuple[str, list[Span], list[Item], list[Item]]:
    """The plain text, its pieces, its listed words, and its numbers in words."""
    plain = vocabulary.plain(text)
    spans = piece_spans(plain)
    listed = mark_prefixes(plain, vocabulary.find(text, plain, spans))
    spelt = numbers.find_spelt_numbers(fold(text), spans, vocabulary.language)
    return plain, spans, listed, [*numbers.join_numerals(listed), *spelt]


def _counts(item: Item, neighbours: Neighbours) -> bool:
    if item.role == "vague":  # "May" or "sei" is no doubt a value when it is the whole answer
        return not neighbours.is_alone(item)
    return (
        neighbours.is_alone(item) if item.role.startswith("lone_") else neighbours.may_stand(item)
    )


@cache
def _grammar(with_times: bool) -> Grammar:
    return Grammar(NUMBERS + MONEY + (DURATIONS + CLOCKS + DATES + INTERVALS if with_times else []))


def _one_value(dim: str, readings: list[Item], body: str, now: datetime) -> JsonObject | None:
    """Nothing if the words can mean two things, or name a date that does not exist."""
    values = []
    for item in readings:
        with suppress(ValueError, OverflowError, OSError):
            values.append(_shape(item._replace(role=dim), body, now))
    return values[0] if values and values.count(values[0]) == len(values) else None


def _shape(item: Item, body: str, now: datetime) -> JsonObject:
    match item.role:
        case "time":
            return time_value(item.value, now)
        case "amount-of-money":
            unit, amount, up_to, _ = item.value
            if up_to is None:
                return {"value": amount, "type": "value", "unit": unit}
            ends = {"from": {"value": amount, "unit": unit}, "to": {"value": up_to, "unit": unit}}
            return {"type": "interval", **ends}
        case "duration":
            unit, count = item.value.unit, item.value.length
            seconds = {"value": count * SECONDS[unit], "unit": "second"}
            return {
                "value": count,
                unit: count,
                "type": "value",
                "unit": unit,
                "normalized": seconds,
            }
        case "url":
            return {"value": body, "domain": item.value, "type": "value"}
        case _:
            return {"value": body if item.role == "email" else item.value, "type": "value"}
