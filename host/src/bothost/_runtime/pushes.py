"""Carry the replies that no request is waiting for from the outbox to `Channel.deliver`."""

import uuid
from collections.abc import Iterator
from functools import partial

from bothost.bot import Bot
from bothost.channel import Channel
from bothost.jsonio import JsonObject
from bothost.messages import replies_in
from bothost.outbox import Destination, retry_while_busy
from bothost.store import Item
from bothost.turn import Turn


def push_destinations(bot: Bot, channel: Channel) -> Iterator[Destination]:
    """Nothing for a channel that cannot push, or that has its own destination for it."""
    name, process = f"{channel.name} outbox", uuid.uuid4().hex

    async def collect(turn: Turn) -> list[JsonObject]:
        if not (turn.is_pushed and turn.channel == channel.name):
            return []
        said = [event for event in turn.new_events if event["event"] == "bot"]
        return [{"said": said}] if said else []

    async def send(item: Item) -> None:
        recipient, said = await bot.external_id(item.conversation_id), item.payload["said"]
        await channel.deliver_once(recipient, replies_in(said), item.id)
        if channel.holds_sockets:
            notice = {"from": process, "to": recipient, "said": said}
            await retry_while_busy(partial(bot.broadcast, name, notice))

    async def hear(notice: JsonObject) -> None:
        if notice["from"] != process:
            await channel.deliver(notice["to"], replies_in(notice["said"]))

    if channel.can_push and all(own.name != name for own in channel.destinations()):
        bot.subscribers[name] = hear
        yield Destination(name, send, collect)
