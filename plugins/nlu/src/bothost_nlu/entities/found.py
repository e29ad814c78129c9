"""Put what an extractor found into a message."""

from collections.abc import Iterable

from bothost import Message
from bothost.jsonio import JsonObject


def add_entities(message: Message, entities: Iterable[JsonObject]) -> None:
    """Append entities. One that is already there only gains the keys that it lacks."""
    known = {(e["entity"], e.get("start"), e.get("end")): e for e in message.entities}
    for entity in entities:
        first = known.setdefault((entity["entity"], entity["start"], entity["end"]), entity)
        if first is entity:
            message.entities.append(entity)
        else:
            first.update(entity | first)
