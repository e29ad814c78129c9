"""What a visitor sees of a conversation. The rest of the log never leaves the server."""

from bothost import Reply
from bothost.events import REPLY_PARTS, Event
from bothost.jsonio import JsonObject

MESSAGES_WITH_PICTURES = 20


def shown(reply: Reply) -> JsonObject:
    parts = {name: getattr(reply, name) for name in ("text", *REPLY_PARTS)}
    parts["citations"] = reply.metadata.get("citations")
    return {"role": "bot", **{name: part for name, part in parts.items() if part}}


def transcript(log: list[Event], channel: str) -> list[JsonObject]:
    messages = []
    for event in log:
        if event["event"] == "bot":
            messages.append(shown(Reply.of(event)))
        # Reminders and actions also speak as the user.
        elif event["event"] == "user" and event.get("input_channel") == channel:
            metadata = event.get("metadata") or {}
            text, images = metadata.get("label") or event.get("text"), metadata.get("images") or []
            messages.append(
                {"role": "user", "id": event.get("message_id"), "text": text, "images": images}
            )
    for message in messages[:-MESSAGES_WITH_PICTURES]:
        if message.get("images"):
            message["images"] = [None] * len(message["images"])
    return messages
