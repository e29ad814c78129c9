"""The route that takes a visitor's message, and streams the replies."""

import re
from dataclasses import replace

from aiohttp import web

from bothost import Channel, Incoming, Turn, events, uploads
from bothost.channel import read_object
from bothost.errors import Refusal
from bothost.jsonio import JsonObject
from bothost.messages import check_text
from bothost_channels.requests import id_field, text_field
from bothost_channels.streams import EventStream, Relay, as_refusal, refusal_fields
from bothost_channels.visitors import web_visitor
from bothost_channels.web.allowance import Allowance
from bothost_channels.web.transcript import Transcript, is_visitors, shown

_SHOWN_REFUSALS = {413: "message_too_long", 429: "busy", 503: "internal_error"}
"""The page shows these to the visitor. The others are a programmer's mistakes."""
_PICTURE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")


class AlreadyAnswered(Refusal):
    status = 410


class _TurnStream(EventStream):
    def fail(self, refusal: Refusal) -> None:
        self.send({"type": "error", **refusal_fields(refusal)})


async def take_turn(
    channel: Channel, pictures: bool, allowance: Allowance, request: web.Request
) -> web.StreamResponse:
    conversation_id, visitor = web_visitor(channel, request)
    bot, body = channel.context.bot, await read_object(request)
    text, message_id = text_field(body, "text"), id_field(body, "id")
    reply_to, repeat = position_field(body, "reply_to"), position_field(body, "repeat")
    stream = _TurnStream(request)
    relay = Relay(
        lambda reply: stream.send({"type": "reply", "reply": shown(reply)}),
        lambda text: stream.send({"type": "delta", "text": text}),
    )

    async def answer() -> None:
        try:
            metadata = _metadata(body, pictures, bot.model.context.blueprint.max_files)
            allowance.spend(visitor, sum(map(len, metadata.get("images", ()))))
            message = Incoming(
                conversation_id, text, channel.name, metadata, message_id, claims=visitor.claims
            )
            async with bot.admit(conversation_id) as turn:
                if reply_to is not None:
                    await _check_unanswered(turn, message, reply_to)
                if repeat is not None:
                    message = await _repetition(turn, message, repeat)
                replies = await bot.answer(turn, message, relay)
        except Exception as error:
            refusal = as_refusal(error)
            if key := _SHOWN_REFUSALS.get(refusal.status):
                refusal.args = (bot.model.context.language.message(key),)
            raise refusal from None
        for reply in replies[relay.heard :]:  # those of a message that was sent before
            relay.reply(reply)
        stream.send({"type": "done"})

    return await stream.run(answer())


def position_field(body: JsonObject, key: str) -> int | None:
    position = body.get(key)
    if position is not None and not (type(position) is int and position >= 0):
        raise Refusal(f"'{key}' should be the position of a message.")
    return position


def _metadata(body: JsonObject, takes_pictures: bool, max_files: int) -> JsonObject:
    metadata: JsonObject = {}
    if body.get("label") is not None:
        check_text(label := text_field(body, "label"))
        metadata["label"] = label
    if body.get("image") is not None:
        if not takes_pictures:
            raise Refusal("This bot takes no pictures.")
        if not _PICTURE.fullmatch(image := text_field(body, "image")):
            raise Refusal("'image' should be the data: address of a PNG, JPEG, GIF or WebP.")
        metadata["images"] = [image]
    if files := body.get("files"):
        if not (isinstance(files, list) and all(map(uploads.is_address, files))):
            raise Refusal("'files' should list the addresses of uploaded files.")
        if len(files) > max_files:
            raise Refusal(f"This bot takes at most {max_files} files with a message.")
        metadata["files"] = files
    return metadata


async def _check_unanswered(turn: Turn, message: Incoming, position: int) -> None:
    """A button or a form, perhaps in a stale tab, must not answer a later question."""
    later = (event for event in await turn.events(position) if is_visitors(event, message.channel))
    if (first := next(later, None)) and first.get("message_id") != (message.message_id or ""):
        raise AlreadyAnswered("The conversation has moved on since that reply.")


async def _repetition(turn: Turn, message: Incoming, position: int) -> Incoming:
    """The page cannot send a stored message again by itself: it may know only its label."""
    log = await turn.events(position)
    if not (log and is_visitors(log[0], message.channel)):
        raise Refusal("'repeat' should be the position of one of the visitor's messages.")
    if Transcript(log, position, message.channel).rewindable == position:
        await turn.record(events.rewind())
    return replace(message, text=log[0].get("text") or "", metadata=log[0].get("metadata") or {})
