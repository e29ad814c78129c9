"""Read a text as a Duckling server would."""

import logging
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime

from bothost.jsonio import JsonObject
from bothost_nlu.entities.pieces import Span, fold, piece_spans
from bothost_nlu.entities.values.addresses import find_addresses, find_phone_numbers
from bothost_nlu.entities.values.chart import Grammar, Item, TooManyItems
from bothost_nlu.entities.values.numbers import find_numbers, find_written_times
from bothost_nlu.entities.values.rules import AMOUNTS, SECONDS, TIMES
from bothost_nlu.entities.values.times import time_value
from bothost_nlu.entities.values.vocabulary import Vocabulary

DIMENSIONS = (
    "time",
    "amount-of-money",
    "duration",
    "ordinal",
    "phone-number",
    "number",
    "email",
    "url",
)
"""Of two readings of the same words, the earlier wins."""

logger = logging.getLogger(__name__)


class ValueReader:
    def __init__(self, vocabulary: Vocabulary, dimensions: Collection[str]) -> None:
        self._vocabulary = vocabulary
        self._wanted = {name for name in DIMENSIONS if name in dimensions}
        self._times = bool(self._wanted & {"time", "duration"})
        self._grammar = Grammar(AMOUNTS + TIMES if self._times else AMOUNTS)
        # Vague words and idioms outrank any reading that is no longer than they are.
        order = ["vague", "idiom", *DIMENSIONS]
        self._ranks = {name: order.index(name) for name in [*self._wanted, "vague", "idiom"]}
        if "time" in self._wanted:
            self._ranks["interval"] = self._ranks["time"]
            if "ordinal" not in self._wanted:
                self._ranks["day-of-month"] = self._ranks["time"]

    def read(self, text: str, now: datetime) -> list[JsonObject]:
        """The longest readings that do not overlap. Without a zone, `now` is local time."""
        try:
            items = [item for item in self._items(fold(text)) if item.role in self._ranks]
        except TooManyItems:  # the values found so far may be halves, or be corrected later on
            logger.warning("A message has too many numbers and dates, so none of them is read.")
            return []
        items.sort(key=lambda item: (item.start - item.end, self._ranks[item.role], item.start))
        taken, matches = bytearray(len(text)), []
        for role, start, end, value in items:
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                dim, body = (
                    "time" if role in ("interval", "day-of-month") else role,
                    text[start:end],
                )
                if dim in self._wanted:
                    with suppress(ValueError, OverflowError):
                        shaped = _shape(Item(dim, start, end, value), body, now)
                        matches.append(
                            {"dim": dim, "start": start, "end": end, "body": body, "value": shaped}
                        )
        return sorted(matches, key=lambda match: match["start"])

    def _items(self, text: str) -> list[Item]:
        items = list(find_addresses(text))
        if "phone-number" in self._wanted:
            items += find_phone_numbers(text, self._vocabulary.region)
        if self._wanted <= {"email", "url", "phone-number"}:
            return items
        spans = piece_spans(text)
        found = items + self._grammar.readings(text, self._words(text, spans))
        # "May" or "sei" is no doubt a value when it is the whole answer.
        return [item for item in found if item.role != "vague" or len(spans) > 1]

    def _words(self, text: str, spans: list[Span]) -> Iterator[Item]:
        yield from find_numbers(text, spans, self._vocabulary)
        for first, last, meanings in self._vocabulary.phrases.find(text, spans):
            for role, value in meanings:
                frozen = tuple(value) if isinstance(value, list) else value
                yield Item(role, spans[first][0], spans[last][1], frozen)
        if self._times:
            yield from find_written_times(text, self._vocabulary.month_first)


def _shape(item: Item, body: str, now: datetime) -> JsonObject:
    match item.role:
        case "time":
            return time_value(item.value, now)
        case "amount-of-money":
            return {"value": item.value[1], "type": "value", "unit": item.value[0]}
        case "duration":
            unit, count = item.value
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
