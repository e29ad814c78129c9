"""Rasa's REST channel: one POST for each message, answered with the replies."""

import asyncio
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress

from aiohttp import web
from aiohttp.typedefs import Handler

from bothost import Bot, Channel, Incoming, Reply
from bothost.channel import json_response, read_object
from bothost.errors import Refusal
from bothost.jsonio import JsonObject, dumps
from bothost_channels.requests import flag_parameter, id_field, object_field, text_field

logger = logging.getLogger("bothost")


class RestChannel(Channel):
    output_name = "collector"

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        async def webhook(request: web.Request) -> web.StreamResponse:
            message = read_message(await read_object(request), self.name)
            if flag_parameter(request, "stream"):
                return await _stream(request, bot, message)
            replies = await bot.handle(message)
            return json_response([i for r in replies for i in items(r, message.conversation_id)])

        return webhook_routes(self.name, webhook)


def read_message(body: JsonObject, channel: str) -> Incoming:
    sender = id_field(body, "sender")
    return Incoming(
        "default" if sender is None else sender,
        text_field(body, "message"),
        channel,
        object_field(body, "metadata"),
        id_field(body, "message_id"),
    )


def webhook_routes(channel: str, webhook: Handler) -> Iterator[web.RouteDef]:
    """The routes that every channel of Rasa's has, each with and without its last slash."""

    async def health(request: web.Request) -> web.Response:
        return json_response({"status": "ok"})

    for slash in ("", "/"):
        yield web.get(f"/webhooks/{channel}{slash}", health)
        yield web.post(f"/webhooks/{channel}/webhook{slash}", webhook)


def items(reply: Reply, recipient_id: str) -> list[JsonObject]:
    """The objects that one reply becomes on Rasa's wire."""
    return [{"recipient_id": recipient_id, **part} for part in parts(reply)]


def parts(reply: Reply) -> Iterator[JsonObject]:
    """The separate messages that Rasa makes of one reply."""
    if buttons := reply.quick_replies or reply.buttons:
        yield (
            {"buttons": buttons} if reply.text is None else {"text": reply.text, "buttons": buttons}
        )
    elif reply.text:
        yield from ({"text": paragraph} for paragraph in str(reply.text).strip().split("\n\n"))
    for name in ("custom", "image", "attachment"):
        if value := getattr(reply, name):
            yield {name: value}
    for element in reply.elements or ():
        text = f"{element.get('title', '')} : {element.get('subtitle', '')}"
        yield {"text": text, "buttons": element.get("buttons", [])}


class _Overhearer:
    """Queues a turn's replies. `None` follows the last."""

    def __init__(self) -> None:
        self.queue: asyncio.Queue[Reply | None] = asyncio.Queue()

    def reply(self, reply: Reply) -> None:
        self.queue.put_nowait(reply)

    def delta(self, text: str) -> None:
        """Rasa's stream has whole messages only."""


async def _stream(request: web.Request, bot: Bot, message: Incoming) -> web.StreamResponse:
    response = web.StreamResponse(
        headers={"Content-Type": "text/event-stream", "Cache-Control": "no-cache"}
    )

    async def send(lines: list[JsonObject]) -> None:
        with suppress(ConnectionError):  # the turn is finished even if its client has left
            await response.prepare(request)
            await response.write(b"".join(dumps(line) + b"\n" for line in lines))

    heard, count = _Overhearer(), 0
    turn = asyncio.create_task(bot.handle(message, heard))
    turn.add_done_callback(lambda _: heard.queue.put_nowait(None))
    try:
        while reply := await heard.queue.get():
            count += 1
            await send(items(reply, message.conversation_id))
        for reply in turn.result()[count:]:  # a resent message's replies are not overheard
            await send(items(reply, message.conversation_id))
    except Exception as error:
        if not count:  # nothing is sent yet, so the status can tell
            raise
        if isinstance(error, Refusal):
            await send([{"error": str(error), "status": error.status}])
        else:
            logger.exception("The turn failed in %r", message.conversation_id)
            await send([{"error": "The turn failed.", "status": 500}])
    finally:
        turn.cancel()
    return response
