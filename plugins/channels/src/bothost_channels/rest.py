"""Rasa's REST channel: one POST for each message, answered with the replies."""

import uuid
from collections.abc import Iterable, Iterator

from aiohttp import web

from bothost import Bot, Channel, Incoming, Reply
from bothost.channel import json_response, read_object, webhook_routes
from bothost.jsonio import JsonObject
from bothost.sign_in import name_of
from bothost_channels.requests import flag_parameter, id_field, object_field, text_field
from bothost_channels.streams import LineStream, Relay
from bothost_channels.visitors import bearer_token


class RestChannel(Channel):
    output_name = "collector"
    trusts_payloads = True

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        async def webhook(request: web.Request) -> web.StreamResponse:
            message = await read_message(request, self)
            if request.query_string and flag_parameter(request, "stream"):
                return await _stream(request, bot, message)
            replies = await bot.handle(message)
            sender = name_of(message.conversation_id)
            return json_response([item for reply in replies for item in items(reply, sender)])

        return webhook_routes(self.name, webhook)


async def read_message(request: web.Request, channel: Channel) -> Incoming:
    visitor, body = channel.identify(bearer_token(request)), await read_object(request)
    if (sender := id_field(body, "sender")) is None:
        sender = channel.name if visitor.claims else uuid.uuid4().hex
    return Incoming(
        visitor.conversation_id(sender),
        text_field(body, "message"),
        channel.name,
        object_field(body, "metadata"),
        id_field(body, "message_id"),
        claims=visitor.claims,
    )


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


async def _stream(request: web.Request, bot: Bot, message: Incoming) -> web.StreamResponse:
    def send(reply: Reply) -> None:
        for item in items(reply, name_of(message.conversation_id)):
            stream.send(item)

    stream = LineStream(request)
    whole_messages_only = Relay(send, on_delta=lambda text: None)
    return await stream.run(whole_messages_only.take_turn(bot, message))
