"""Telegram's updates and messages."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from bothost import Incoming, Reply
from bothost.jsonio import JsonObject
from bothost.webhooks import IMAGE_TYPES, MAX_IMAGE_BYTES, ApiCall, Image
from bothost_channels.platforms.buttons import button_data, digest
from bothost_channels.platforms.texts import (
    NO_TEXT,
    as_text,
    batches,
    is_link,
    location,
    objects,
    split,
    title_of,
)
from bothost_channels.rest import parts

MAX_TEXT = 4096
MAX_BUTTON_BYTES = 64
BUTTONS_IN_A_ROW = 8
_START_LINK = re.compile(r"/start +(\S+)")
"""What a link such as t.me/the_bot?start=promo42 sends."""

# The fields that choose the method for a custom payload. The first match counts.
_METHODS = {
    "sendMessage": {"text"},
    "sendInvoice": {"currency", "prices"},
    "sendPhoto": {"photo"},
    "sendAudio": {"audio"},
    "sendDocument": {"document"},
    "sendSticker": {"sticker"},
    "sendVideo": {"video"},
    "sendVideoNote": {"video_note"},
    "sendAnimation": {"animation"},
    "sendVoice": {"voice"},
    "sendMediaGroup": {"media"},
    "sendVenue": {"latitude", "longitude", "title", "address"},
    "sendLocation": {"latitude", "longitude"},
    "sendContact": {"phone_number", "first_name"},
    "sendGame": {"game_short_name"},
    "sendPoll": {"question", "options"},
    "sendChatAction": {"action"},
}


class _Chat(Struct):
    id: int


class _File(Struct):
    file_id: str
    file_size: int = 0
    mime_type: str = "image/jpeg"


class _Location(Struct):
    longitude: float
    latitude: float


class _Message(Struct):
    chat: _Chat
    message_id: int = 0
    sender: JsonObject | None = msgspec.field(name="from", default=None)
    text: str | None = None
    caption: str = ""
    photo: list[_File] = []
    document: _File | None = None
    location: _Location | None = None
    is_topic_message: bool = False
    message_thread_id: int | None = None


class _Press(Struct):
    id: str
    sender: JsonObject | None = msgspec.field(name="from", default=None)
    message: _Message | None = None
    data: str | None = None


class Update(Struct):
    update_id: int
    message: _Message | None = None
    edited_message: _Message | None = None
    callback_query: _Press | None = None


class Result(Struct):
    ok: bool
    result: Any = None


def parameter(error_body: bytes, name: bytes) -> int:
    """One of the numbers with which Telegram says how a call may yet succeed, or else 0."""
    found = re.search(rb'"%s": *(-?[0-9]{1,18})' % name, error_body)
    return int(found[1]) if found else 0


def version_id(number: int, text: str, previous: str = "") -> str:
    """Names a message or an edit of it by its content, which a reaction leaves as it is."""
    return f"{number} {digest(f'{previous} {text.strip()}')}"


def read_message(
    update: Update, username: str | None, channel: str
) -> tuple[Incoming | None, list[Image]]:
    press, edited, images = update.callback_query, update.edited_message, []
    if message := update.message:
        images = _images(message)
        text = _text_of(message, username, bool(images))
    elif message := edited:
        text = None if message.text is None else _text_of(message, username, False)
    elif press and (message := press.message):
        text = press.data
    if message is None or text is None:
        return None, []
    metadata: JsonObject = {"from": press.sender if press else message.sender}
    if message.is_topic_message:
        metadata["message_thread_id"] = message.message_thread_id
    if not press and (link := _START_LINK.fullmatch(text)):
        text, metadata["start_parameter"] = "/start", link[1]
    id = str(update.update_id) if press else version_id(message.message_id, text)
    return Incoming(str(message.chat.id), text, channel, metadata, id), images


def _text_of(message: _Message, username: str | None, has_image: bool) -> str | None:
    if place := message.location:
        return location(place.longitude, place.latitude)
    if message.text is None:
        return message.caption if message.caption or has_image else None
    # In a group, a command reads /start@the_bot, and /bot only gets the bot's attention.
    first, space, rest = message.text.partition(" ")
    command, _, addressee = first.partition("@")
    if not first.startswith("/") or addressee.lower() not in ("", (username or "").lower()):
        return message.text
    return rest if command == "/bot" else f"{command}{space}{rest}"


def _images(message: _Message) -> list[Image]:
    files = [message.document] if message.document else message.photo
    usable = [f for f in files if f.mime_type in IMAGE_TYPES and f.file_size <= MAX_IMAGE_BYTES]
    by_size = sorted(usable, key=lambda file: file.file_size)
    return [Image(file.mime_type, file.file_id) for file in by_size[-1:]]


def render(reply: Reply, address: JsonObject) -> Iterator[ApiCall]:
    def texts(text: str) -> list[ApiCall]:
        # With no parse_mode, Telegram shows every character as it is.
        pieces = split(text, MAX_TEXT)
        return [ApiCall({**address, "text": piece}, "sendMessage") for piece in pieces]

    for part in parts(reply):
        if buttons := part.get("buttons"):
            pieces = texts(as_text(part.get("text", ""))) or texts(NO_TEXT)
            pieces[-1].body["reply_markup"] = _keyboard(buttons, reply.metadata.get("button_type"))
            yield from pieces
        elif image := part.get("image"):
            link = texts(image)[0] if is_link(image) else None
            yield ApiCall({**address, "photo": image}, "sendPhoto", link)
        elif custom := part.get("custom"):
            yield from (_custom(payload, address) for payload in objects(custom))
        else:
            yield from texts(as_text(part.get("attachment") or part["text"]))


def _custom(fields: JsonObject, address: JsonObject) -> ApiCall:
    given = {name: value for name, value in fields.items() if value is not None}
    method = next((name for name, needed in _METHODS.items() if needed <= given.keys()), "")
    return ApiCall(given if "chat_id" in given else {**address, **given}, method)


def _keyboard(buttons: list[JsonObject], style: object) -> JsonObject:
    if style == "reply":
        return {"keyboard": [[{"text": title_of(b)}] for b in buttons], "one_time_keyboard": True}
    keys = [{"text": title_of(button), **_effect(button)} for button in buttons]
    across = 1 if style == "vertical" else BUTTONS_IN_A_ROW
    return {"inline_keyboard": batches(keys, across)}


def _effect(button: JsonObject) -> JsonObject:
    if is_link(button.get("url")):
        return {"url": button["url"]}
    return {"callback_data": button_data(button, MAX_BUTTON_BYTES)}
