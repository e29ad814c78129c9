"""A channel on Redis Streams: messages are read from one stream, and answered on another."""

import asyncio
import logging
from collections import deque
from contextlib import AsyncExitStack
from dataclasses import asdict
from importlib.util import find_spec

from bothost import Bot, Channel, Incoming, Reply
from bothost.channel import MAX_BODY_BYTES
from bothost.errors import Conflict, Overloaded, Refusal, StoreUnavailable, TooLarge
from bothost.jsonio import JsonObject, dumps, loads_untrusted
from bothost.parts import LenientSettings
from bothost_stores.base import run_until_closed
from bothost_stores.redis.peers import leases
from bothost_stores.redis.server import RedisServer
from bothost_stores.settings import RedisSettings

GROUP = "bothost"
MESSAGES_AT_ONCE = 1_000
KEPT_REPLIES = 100_000
RETRY_SECONDS = 1.0
_READER_LOCK = 0

Fields = dict[bytes, bytes]

_ANSWER = f"""
if ARGV[1] == '' or redis.call('XACK', KEYS[1] .. 'in', '{GROUP}', ARGV[1]) == 1 then
  redis.call('XADD', KEYS[1] .. 'out', 'MAXLEN', '~', {KEPT_REPLIES}, '*', unpack(ARGV, 2))
  if ARGV[1] ~= '' then redis.call('XDEL', KEYS[1] .. 'in', ARGV[1]) end
end
"""
_JOIN = f"""
local made = redis.pcall('XGROUP', 'CREATE', KEYS[1] .. 'in', '{GROUP}', 0, 'MKSTREAM')
if made.err and not made.err:find('BUSYGROUP') then return made end
"""

logger = logging.getLogger("bothost")


class RedisChannelSettings(RedisSettings, LenientSettings):
    model_config = LenientSettings.model_config


class RedisChannel(Channel):
    """One process reads at a time, which keeps each sender's order. The others stand by."""

    settings: RedisChannelSettings

    def prepare(self) -> None:
        self._server = None
        if find_spec("redis"):
            self._server = RedisServer(self.settings, self.context.root, "The channel")
        self._opened = AsyncExitStack()

    async def start(self) -> None:
        if self._server:
            self._server.connect_lazily(self._opened)
            self._locks = leases(self._server)
            run_until_closed(self._locks.run(), self._opened)
        else:
            logger.warning("The channel '%s' is off. It needs: pip install redis", self.name)

    async def stop(self) -> None:
        await self._opened.aclose()

    async def listen(self, bot: Bot) -> None:
        self._unanswered: set[bytes] = set()
        self._queues: dict[bytes, deque[tuple[bytes, Fields]]] = {}
        async with asyncio.TaskGroup() as self._senders:
            while self._server:
                try:
                    await self._read(self._server, bot)
                except StoreUnavailable:
                    self._locks.release(_READER_LOCK)
                await asyncio.sleep(RETRY_SECONDS)

    async def deliver(self, conversation_id: str, replies: list[Reply]) -> None:
        """It is tried once, since the host keeps a push that fails, and repeats one that hangs."""
        await self._answer(b"", {"recipient_id": conversation_id, "replies": _encode(replies)})

    async def _read(self, server: RedisServer, bot: Bot) -> None:
        """First what any reader left unanswered, then what is new, for as long as this one may."""
        await server.run(_JOIN)
        server.outage.end()
        position = b"0"
        while await self._locks.take(_READER_LOCK):
            if not (room := MESSAGES_AT_ONCE - len(self._unanswered)):
                await asyncio.sleep(0.05)
                continue
            with server.calling():
                streams = {f"{server.prefix}in": position}
                found = await server.client.xreadgroup(GROUP, "reader", streams, room, block=500)
            entries = found[0][1] if found else []
            for entry_id, fields in entries:
                self._enqueue(bot, entry_id, fields or {})
            position = entries[-1][0] if entries and position != b">" else b">"

    def _enqueue(self, bot: Bot, entry_id: bytes, fields: Fields) -> None:
        if entry_id not in self._unanswered:
            self._unanswered.add(entry_id)
            if (sender := fields.get(b"sender", b"")) not in self._queues:
                self._queues[sender] = deque()
                self._senders.create_task(self._serve(bot, sender))
            self._queues[sender].append((entry_id, fields))

    async def _serve(self, bot: Bot, sender: bytes) -> None:
        while queue := self._queues[sender]:
            entry_id, fields = queue.popleft()
            message_id = fields.get(b"message_id") or entry_id
            outcome = await self._take_turn(bot, {**fields, b"message_id": message_id})
            answer = {"recipient_id": sender, "message_id": message_id, **outcome}
            while entry_id in self._unanswered:
                try:
                    await self._answer(entry_id, answer)
                    self._unanswered.remove(entry_id)
                except StoreUnavailable:
                    await asyncio.sleep(RETRY_SECONDS)
        del self._queues[sender]

    async def _take_turn(self, bot: Bot, fields: Fields) -> JsonObject:
        while True:
            try:
                return {"replies": _encode(await bot.handle(self._incoming(fields)))}
            except (StoreUnavailable, Conflict, Overloaded):
                await asyncio.sleep(RETRY_SECONDS)
            except Refusal as refusal:
                return {"error": str(refusal), "status": refusal.status}
            except Exception:
                logger.exception("A turn on the channel '%s' failed.", self.name)
                return {"error": "The turn failed.", "status": 500}

    async def _answer(self, entry_id: bytes, answer: JsonObject) -> None:
        """Acknowledge and reply in one step, so that a message read twice is answered once."""
        fields = [value for pair in answer.items() for value in pair]
        if self._server:
            await self._server.run(_ANSWER, entry_id, *fields)

    def _incoming(self, fields: Fields) -> Incoming:
        if sum(map(len, fields.values())) > MAX_BODY_BYTES:
            raise TooLarge(f"The entry is larger than {MAX_BODY_BYTES:,} bytes.")
        try:
            sender, text, message_id = (
                fields[key].decode() for key in (b"sender", b"message", b"message_id")
            )
        except (KeyError, UnicodeError):
            raise Refusal("An entry needs the fields 'sender' and 'message', in UTF-8.") from None
        metadata = loads_untrusted(fields.get(b"metadata") or b"{}")
        if not isinstance(metadata, dict):
            raise Refusal("'metadata' should be a JSON object.")
        return Incoming(sender, text, self.name, metadata, message_id)


def _encode(replies: list[Reply]) -> bytes:
    parts = (asdict(reply).items() for reply in replies)
    return dumps([{key: value for key, value in p if value and key != "metadata"} for p in parts])
