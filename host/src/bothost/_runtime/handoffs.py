"""Tell the owner's webhook of each change in a handoff."""

from collections.abc import Iterator

from bothost import handoff
from bothost.jsonio import JsonObject
from bothost.outbox import Destination
from bothost.parts import Context
from bothost.store import Item
from bothost.turn import Turn

_FIELDS = ("status", "operator", "reason", "since", "timestamp")


def webhook_destinations(context: Context) -> Iterator[Destination]:
    settings = handoff.settings_of(context)
    if not (settings and settings.webhook) or context.connections.is_rehearsal:
        return
    target = settings.webhook
    url, ssl = target.full_url(), target.ssl_context(context.root)

    async def collect(turn: Turn) -> list[JsonObject]:
        about = {"conversation_id": turn.conversation_id, "channel": turn.channel}
        changes = [event for event in turn.new_events if event["event"] == handoff.EVENT]
        return [about | {field: change.get(field) for field in _FIELDS} for change in changes]

    async def send(item: Item) -> None:
        headers = {"Idempotency-Key": item.id, **target.headers}
        post = context.client.request("POST", url, json=item.payload, headers=headers, ssl=ssl)
        (await post).check()

    yield Destination("handoff webhook", send, collect)
