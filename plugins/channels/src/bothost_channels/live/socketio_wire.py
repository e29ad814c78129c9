"""Rasa's Socket.IO messages."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from engineio import packet as engine  # type: ignore[import-untyped]
from engineio.payload import Payload  # type: ignore[import-untyped]
from socketio import packet  # type: ignore[import-untyped]

from bothost import Reply
from bothost.errors import Refusal
from bothost.jsonio import JsonObject, dumps, loads_untrusted


def check_payload(body: bytes) -> None:
    """Of a long polling POST."""
    with suppress(ValueError, LookupError, RecursionError):
        kinds = {item.packet_type for item in Payload(encoded_payload=body.decode()).packets}
        if kinds <= {engine.MESSAGE, engine.PONG, engine.CLOSE}:
            return
    raise Refusal("A packet was malformed.")


def is_valid(data: Any) -> bool:
    """Whether this is a Socket.IO packet that a client may send. Binary ones are not taken."""
    try:
        decoded = packet.Packet(encoded_packet=data)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return False
    match decoded.packet_type, decoded.data:
        case packet.EVENT, [str(name), *_]:
            return name not in ("connect", "disconnect")
        case packet.CONNECT | packet.DISCONNECT | packet.ACK, _:
            return isinstance(data, str)
    return False


def read_data(data: Any) -> JsonObject:
    """Hold what the Socket.IO library has decoded to the limits of all JSON from outside."""
    if not isinstance(data, dict | None):
        raise Refusal("The event's data should be an object.")
    try:
        body: JsonObject = loads_untrusted(dumps(data or {}))
    except (UnicodeError, RecursionError) as error:
        raise Refusal(f"This is not valid JSON: {error}") from None
    return body


def utterances(reply: Reply) -> Iterator[Any]:
    """The data of each `bot_uttered` event that one reply becomes."""
    paragraphs = str(reply.text or "").strip().split("\n\n")
    if buttons := reply.quick_replies or reply.buttons:
        choices = [
            {"content_type": "text", "title": b.get("title"), "payload": b.get("payload")}
            for b in buttons
        ]
        yield from ({"text": text, "quick_replies": []} for text in paragraphs[:-1])
        yield {"text": paragraphs[-1], "quick_replies": choices}
    elif reply.text:
        yield from ({"text": text} for text in paragraphs)
    if custom := reply.custom:
        # Rasa passes the payload to `emit` as keywords, so its bots wrap theirs in `data`.
        yield custom.get("data", custom) if isinstance(custom, dict) else custom
    if reply.image:
        yield {"attachment": {"type": "image", "payload": {"src": reply.image}}}
    if reply.attachment:
        yield {"attachment": reply.attachment}
    for element in reply.elements or ():
        payload = {"template_type": "generic", "elements": element}
        yield {"attachment": {"type": "template", "payload": payload}}
