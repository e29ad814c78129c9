"""Put what an extractor found into a message."""

from collections.abc import Iterable

from bothost import Message
from bothost.jsonio import JsonObject
from bothost_nlu.entities.pieces import Span


def entity_at(text: str, name: str, span: Span, extractor: str) -> JsonObject:
    start, end = span
    value = text[start:end]
    return {"entity": name, "start": start, "end": end, "value": value, "extractor": extractor}


def add_entities(message: Message, entities: Iterable[JsonObject]) -> None:
    """Append entities, but none twice: it would fill a list slot twice.

    The first finding stays and gains the keys that it lacks, such as a role. A parsed value, such
    as the number 2, is worth more than the text "two", whichever came first.
    """
    known = {(e["entity"], e.get("start"), e.get("end")): e for e in message.entities}
    for entity in entities:
        first = known.setdefault((entity["entity"], entity["start"], entity["end"]), entity)
        if first is entity:
            message.entities.append(entity)
        else:
            first.update(entity if "additional_info" in entity else entity | first)
