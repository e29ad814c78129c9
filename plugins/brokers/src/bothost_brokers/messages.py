"""A turn's events, as Rasa publishes them."""

from typing import NamedTuple

from bothost.events import Event
from bothost.jsonio import JsonObject, dumps
from bothost.masking import HIDDEN
from bothost.store import Item
from bothost.turn import Turn

_NEVER_SECRET = ("event", "timestamp", "name", "policy", "confidence", "input_channel")


class Message(NamedTuple):
    id: str
    """The same each time that this event is published."""
    sender_id: str
    body: bytes
    """A JSON object, on one line."""


async def payloads_of(turn: Turn) -> list[JsonObject]:
    """For the outbox. Events named `<plugin>.<what>` are that plugin's own business."""
    origin = {"model_id": turn.model.id, "assistant_id": turn.model.context.blueprint.name}
    events = [_masked(event, turn) for event in turn.new_events if "." not in event["event"]]
    for event in events:
        if isinstance(metadata := event.get("metadata") or {}, dict):
            event["metadata"] = origin | metadata
    return [{"events": events}] if events else []


def messages_in(item: Item) -> list[Message]:
    sender = item.conversation_id
    return [
        Message(f"{item.id}-{number}", sender, dumps({"sender_id": sender, **event}))
        for number, event in enumerate(item.payload["events"])
    ]


def _masked(event: Event, turn: Turn) -> JsonObject:
    secrets = turn.secrets
    if not secrets.slots:
        return dict(event)
    masked = {key: v if key in _NEVER_SECRET else secrets.hide(v) for key, v in event.items()}
    if event["event"] == "slot" and event["name"] in secrets.slots:
        masked |= {key: HIDDEN for key in ("value", "given") if event.get(key) is not None}
    return masked
