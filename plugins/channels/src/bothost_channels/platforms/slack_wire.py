"""Slack's events, interactions and messages."""

import html
import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from bothost import Reply
from bothost.errors import Refusal
from bothost.jsonio import JsonObject
from bothost.webhooks import IMAGE_TYPES, MAX_IMAGE_BYTES, ApiCall, Image
from bothost_channels.platforms.texts import NO_TEXT, as_text, is_link, payload_of, split, title_of
from bothost_channels.rest import parts

T = TypeVar("T")

MAX_TEXT = 3000
"""That of a section block. A plain message could hold 4,000."""
MAX_TITLE = 75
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
    envelope = _convert(body, _Envelope)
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
    press = _convert(payload, _Interaction)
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


def _convert(body: Any, shape: type[T]) -> T:
    try:
        return msgspec.convert(body, shape)
    except msgspec.ValidationError as error:
        raise Refusal(f"This is not a request from Slack: {error}") from None


def _as_typed(text: str, bots: list[str]) -> str:
    for bot in bots:
        text = re.sub(f" ?<@{re.escape(bot)}>", "", text)
    text = _LINK.sub(lambda link: link[2] or link[1], text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _image(file: _File) -> Image | None:
    address = file.url_private if file.size <= MAX_IMAGE_BYTES else file.thumb_1024
    return Image(file.mimetype, address) if address and file.mimetype in IMAGE_TYPES else None


def render(reply: Reply, address: JsonObject) -> Iterator[ApiCall]:
    def texts(text: str) -> list[ApiCall]:
        pieces = split(text, MAX_TEXT, lambda piece: len(_escape(piece)))
        return [ApiCall({**address, "text": _escape(piece)}) for piece in pieces]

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
            for payload in custom if isinstance(custom, list) else [custom]:
                fields = payload if isinstance(payload, dict) else {}
                yield ApiCall(fields if "channel" in fields else {**address, **fields})
        elif isinstance(attachment := part.get("attachment"), dict):
            yield ApiCall({**address, "attachments": [attachment]})
        else:
            yield from texts(as_text(attachment or part["text"]))


def _escape(text: str) -> str:
    """Without these three characters, a text can neither notify anyone nor disguise a link."""
    return html.escape(text, quote=False)


def _blocks(escaped: str, buttons: list[JsonObject]) -> list[JsonObject]:
    keys = [_button(number, button) for number, button in enumerate(buttons)]
    rows = (keys[n : n + BUTTONS_IN_A_BLOCK] for n in range(0, len(keys), BUTTONS_IN_A_BLOCK))
    # Unless it is verbatim, Slack makes a mention of @channel.
    section = {"type": "section", "text": {"type": "mrkdwn", "text": escaped, "verbatim": True}}
    return [section, *({"type": "actions", "elements": row} for row in rows)]


def _button(number: int, button: JsonObject) -> JsonObject:
    label = {"type": "plain_text", "text": title_of(button)[:MAX_TITLE]}
    effect = {"url": button["url"]} if is_link(button.get("url")) else {"value": payload_of(button)}
    return {"type": "button", "action_id": f"button_{number}", "text": label, **effect}
