"""The route with which a visitor rates an answer."""

from aiohttp import web

from bothost import Channel, Reply, events
from bothost.channel import read_object
from bothost.errors import Refusal
from bothost_channels.visitors import web_visitor
from bothost_channels.web.transcript import Transcript, is_answer
from bothost_channels.web.turns import position_field


async def rate(channel: Channel, request: web.Request) -> web.Response:
    conversation_id, _ = web_visitor(channel, request)
    body = await read_object(request)
    position, value = position_field(body, "position"), body.get("value")
    if position is None or value not in ("up", "down", None):
        raise Refusal("A rating needs a 'position', and the 'value' up, down or null.")
    async with channel.context.bot.admit(conversation_id) as turn:
        log = await turn.events(position)
        if not (log and events.is_bot(log[0]) and is_answer(Reply.of(log[0]))):
            raise Refusal("There is no answer at this 'position'.")
        previous = Transcript(log, position, channel.name).ratings.get(str(position))
        if value != previous:
            await turn.record(events.rating(position, value, previous))
    return web.Response(status=204)
