"""Slack's events, interactions and messages."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from msgspec import Struct

from bothost import Reply
from bothost.jsonio import JsonObject
from bothost.webhooks import IMAGE_TYPES, MAX_IMAGE_BYTES, ApiCall, Image
from bothost_channels.platforms.buttons import button_data
from bothost_channels.platforms.slack_markup import Markup, escape_fields, unescape
from bothost_channels.platforms.texts import (
    NO_TEXT,
    as_text,
    batches,
    cut,
    is_link,
    objects,
    split,
    title_of,
    width,
)
from bothost_channels.requests import convert
from bothost_channels.rest import parts

MAX_TEXT = 3000
"""That of a section block. A plain message could hold 4,000."""
MAX_TITLE = 75
MAX_VALUE_BYTES = 2000
BUTTONS_IN_A_BLOCK = 25

_SPOKEN_SUBTYPES = (None, "file_share", "thread_broadcast")
_LINK = re.compile(r"<((?:https?|mailto|tel):[^<>|]*)(?:\|([^<>]*))?>")
_CHOSEN = ("date", "time", "user", "channel", "conversation")


class UserInput(Struct):
    """A message or a press of a button."""

    id: str
    user: str
    channel: str | None
    thread: str | None
    text: str
    users: list[str]
    """Rasa's metadata of that name: the bot for a message, the user for a button."""
    is_for_bot: bool = True
    images: list[Image] = []


class _Id(Struct):
    id: str


class _File(Struct):
    mimetype: str = ""
    size: int = 0
    url_private: str = ""
    thumb_1024: str = ""


class _Message(Struct):
    ts: str | None = None
    thread_ts: str | None = None


class _MessageEvent(Struct):
    type: str
    user: str
    channel: str
    ts: str
    thread_ts: str | None = None
    channel_type: str | None = None
    text: str = ""
    files: list[_File] = []


class _Authorization(Struct):
    user_id: str


class _Envelope(Struct):
    event: _MessageEvent
    authorizations: list[_Authorization] = []
    authed_users: list[str] = []


class _Interaction(Struct):
    user: _Id
    actions: list[JsonObject] = []
    channel: _Id | None = None
    message: _Message | None = None
    trigger_id: str = ""


def read_event(body: JsonObject) -> UserInput | None:
    given = body.get("event")
    if not isinstance(given, dict) or given.get("type") not in ("message", "app_mention"):
        return None
    if given.get("bot_id") or given.get("subtype") not in _SPOKEN_SUBTYPES:
        return None
    envelope = convert(body, _Envelope, "Slack")
    event = envelope.event
    bots = envelope.authed_users or [known.user_id for known in envelope.authorizations[:1]]
    images = [picture for file in event.files if (picture := _image(file))]
    if not (event.text or images):
        return None
    return UserInput(
        # A mention comes as two events with different ids, but they name the same message.
        f"{event.channel} {event.ts}",
        event.user,
        event.channel,
        event.thread_ts or event.ts,
        _as_typed(event.text, bots),
        bots,
        event.type == "app_mention" or event.channel_type == "im",
        images,
    )


def read_interaction(payload: Any) -> UserInput | None:
    press = convert(payload, _Interaction, "Slack")
    action, message = next(iter(press.actions), {}), press.message or _Message()
    options = [action.get("selected_option"), *(action.get("selected_options") or ())]
    values = [action.get("value"), *(option.get("value") for option in options if option)]
    text = next(filter(None, [*values, *(action.get(f"selected_{x}") for x in _CHOSEN)]), None)
    if text is None:  # a link, for one
        return None
    return UserInput(
        f"{action.get('action_ts', '')} {press.trigger_id}",
        press.user.id,
        press.channel.id if press.channel else None,
        message.thread_ts or message.ts,
        as_text(text),
        [press.user.id],
    )


def _as_typed(text: str, bots: list[str]) -> str:
    for bot in bots:
        text = re.sub(f" ?<@{re.escape(bot)}>", "", text)
    return unescape(_LINK.sub(lambda link: link[2] or link[1], text))


def _image(file: _File) -> Image | None:
    address = file.url_private if file.size <= MAX_IMAGE_BYTES else file.thumb_1024
    return Image(file.mimetype, address) if address and file.mimetype in IMAGE_TYPES else None


def render(reply: Reply, address: JsonObject) -> Iterator[ApiCall]:
    markup = Markup()
    if (escaped := reply.escaped(reply.text)) is not None:
        reply = replace(reply, text=markup.read(escaped))

    def texts(text: str) -> list[ApiCall]:
        pieces = split(text, MAX_TEXT, lambda piece: width(markup.write(piece)))
        return [ApiCall({**address, "text": markup.write(piece)}) for piece in pieces]

    for part in parts(reply):
        if buttons := part.get("buttons"):
            *before, last = texts(as_text(part.get("text", ""))) or texts(NO_TEXT)
            yield from before
            yield ApiCall(
                {**last.body, "blocks": _blocks(last.body["text"], buttons)}, fallback=last
            )
        elif image := part.get("image"):
            link = texts(image if is_link(image) else "[image]")[0]
            block = {"type": "image", "image_url": image, "alt_text": "image"}
            yield ApiCall({**link.body, "blocks": [block]}, fallback=link)
        elif custom := part.get("custom"):
            for fields in objects(escape_fields(custom, reply)):
                yield ApiCall(fields if "channel" in fields else {**address, **fields})
        elif isinstance(attachment := part.get("attachment"), dict):
            yield ApiCall({**address, "attachments": [escape_fields(attachment, reply)]})
        else:
            yield from texts(as_text(attachment or part["text"]))


def _blocks(escaped: str, buttons: list[JsonObject]) -> list[JsonObject]:
    keys = [_button(number, button) for number, button in enumerate(buttons)]
    rows = batches(keys, BUTTONS_IN_A_BLOCK)
    # Unless it is verbatim, Slack makes a mention of @channel.
    section = {"type": "section", "text": {"type": "mrkdwn", "text": escaped, "verbatim": True}}
    return [section, *({"type": "actions", "elements": row} for row in rows)]


def _button(number: int, button: JsonObject) -> JsonObject:
    label = {"type": "plain_text", "text": cut(title_of(button), MAX_TITLE)}
    value = button_data(button, MAX_VALUE_BYTES)
    effect = {"url": button["url"]} if is_link(button.get("url")) else {"value": value}
    return {"type": "button", "action_id": f"button_{number}", "text": label, **effect}
