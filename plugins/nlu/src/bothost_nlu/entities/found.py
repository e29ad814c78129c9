"""Put what an extractor found into a message."""

from collections import defaultdict
from collections.abc import Iterable

from bothost import Message
from bothost.jsonio import JsonObject
from bothost_nlu.entities.pieces import Span

LOOKUP_ENTRIES = "lookup entries"
"""In a message's `scratch`: the entity and span of each that was found."""


def entity_at(text: str, name: str, span: Span, extractor: str) -> JsonObject:
    start, end = span
    value = text[start:end]
    return {"entity": name, "start": start, "end": end, "value": value, "extractor": extractor}


def add_entities(message: Message, entities: Iterable[JsonObject]) -> None:
    """Append entities, but no value twice: it would fill a list slot twice.

    Of two that overlap, the longer stays, or else the first. A parsed value, such as the number 2,
    is worth more than any text. The one that stays gains the keys that it lacks, such as a role.
    """
    if not (new := list(entities)):
        return
    message.entities += new
    entries = message.scratch.get(LOOKUP_ENTRIES, ())

    def are_rivals(winner: JsonObject, other: JsonObject) -> bool:
        same_place = _span(winner) == _span(other)
        if winner["entity"] == other["entity"]:
            return same_place or not _is_parsed(other)
        # One value may hold another, as an amount holds a number. But the country in "Mexico City"
        # is an accident of spelling.
        if same_place or _is_parsed(winner):
            return False
        return any((e["entity"], _span(e)) in entries for e in (winner, other))

    placed = [e for e in message.entities if None not in (e.get("start"), e.get("end"))]
    placed.sort(key=lambda e: (not _is_parsed(e), e["start"] - e["end"]))
    winners: defaultdict[int, list[JsonObject]] = defaultdict(list)
    beaten = set()
    for entity in placed:
        positions = range(*_span(entity))
        rivals = (w for position in positions for w in winners[position] if are_rivals(w, entity))
        if winner := next(rivals, None):
            beaten.add(id(entity))
            if winner["entity"] == entity["entity"]:
                winner.update(entity | winner)
        else:
            for position in positions:
                winners[position].append(entity)
    message.entities[:] = [entity for entity in message.entities if id(entity) not in beaten]


def _span(entity: JsonObject) -> Span:
    return entity["start"], entity["end"]


def _is_parsed(entity: JsonObject) -> bool:
    return "additional_info" in entity
