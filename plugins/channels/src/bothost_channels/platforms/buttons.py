"""A payload that is too long for a platform's button travels as its digest."""

import hashlib
from functools import partial

from bothost import Reply
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.webhooks import WebhookChannel
from bothost_channels.platforms.texts import payload_of
from bothost_channels.rest import parts

_DIGEST_PREFIX = "sha256:"


def digest(payload: str) -> str:
    return _DIGEST_PREFIX + hashlib.sha256(payload.encode()).hexdigest()[:32]


def button_data(button: JsonObject, max_bytes: int) -> str:
    payload = payload_of(button)
    return payload if len(payload.encode()) <= max_bytes else digest(payload)


def buttons_in(event: Event) -> list[JsonObject]:
    said = parts(Reply.of(event)) if event["event"] == "bot" else ()
    return [button for part in said for button in part.get("buttons") or ()]


async def pressed_payload(channel: WebhookChannel, user: str, data: str) -> str:
    """The reverse of `button_data`."""
    if not data.startswith(_DIGEST_PREFIX):
        return data
    conversation_id = await channel.context.bot.resolve(user)
    return await channel.find_last(conversation_id, partial(_payload_for, data)) or data


def _payload_for(data: str, event: Event) -> str | None:
    payloads = map(payload_of, buttons_in(event))
    return next((payload for payload in payloads if data.startswith(digest(payload))), None)
