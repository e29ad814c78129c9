"""A channel on Redis Streams: messages are read from one stream, and answered on another."""

import asyncio
import logging
import uuid
from collections import deque
from contextlib import AsyncExitStack, suppress
from dataclasses import asdict
from functools import partial
from importlib.util import find_spec

from bothost import Bot, Channel, Incoming, Reply
from bothost.channel import MAX_BODY_BYTES
from bothost.errors import Refusal, StoreUnavailable, TooLarge
from bothost.jsonio import JsonObject, dumps, loads_untrusted
from bothost.outbox import retry_while_busy
from bothost.parts import LenientSettings
from bothost_channels.streams import as_refusal, refusal_fields
from bothost_stores.outage import Outage
from bothost_stores.redis_server import RedisServer
from bothost_stores.settings import RedisSettings

GROUP = "bothost"
MESSAGES_AT_ONCE = 1_000
KEPT_REPLIES = 100_000
LEASE_SECONDS = 5
RETRY_SECONDS = 1.0

Fields = dict[bytes, bytes]

_ADD = f"redis.call('XADD', KEYS[1] .. 'out', 'MAXLEN', '~', {KEPT_REPLIES}, '*', unpack(ARGV, 2))"
# Acknowledges and replies in one step, so that a message that is read twice is answered once.
_ANSWER = f"""
if redis.call('XACK', KEYS[1] .. 'in', '{GROUP}', ARGV[1]) == 1 then
  {_ADD}
  redis.call('XDEL', KEYS[1] .. 'in', ARGV[1])
end
"""
_PUSH = f"""
if redis.call('EXISTS', KEYS[1] .. 'pushed:' .. ARGV[1]) == 0 then
  {_ADD}
  redis.call('SET', KEYS[1] .. 'pushed:' .. ARGV[1], '', 'EX', {24 * 3600})
end
"""
_JOIN = f"""
local made = redis.pcall('XGROUP', 'CREATE', KEYS[1] .. 'in', '{GROUP}', 0, 'MKSTREAM')
if made.err and not made.err:find('BUSYGROUP') then return made end
"""
# Takes or renews the right to read for so many seconds. With 0, it gives the right up.
_LEASE = """
local key = KEYS[1] .. 'lock:0'
if (redis.call('GET', key) or ARGV[1]) == ARGV[1] then
  redis.call('SET', key, ARGV[1])
  return redis.call('EXPIRE', key, ARGV[2])
end
"""

logger = logging.getLogger("bothost")


class RedisChannelSettings(RedisSettings, LenientSettings):
    pass


class RedisChannel(Channel):
    """One process reads at a time, which keeps each sender's order. The others stand by."""

    settings: RedisChannelSettings
    trusts_payloads = True

    def prepare(self) -> None:
        self._process = uuid.uuid4().hex
        self._opened = AsyncExitStack()
        self._redis: RedisServer | None = None
        if find_spec("redis"):
            self._redis = RedisServer(self.settings, self.context.root, "The channel")
            self._redis.outage = Outage(self._redis.title, "Redis")

    async def start(self) -> None:
        if self._redis:
            self._redis.connect(self._opened)
        else:
            logger.warning("The channel '%s' is off. It needs: pip install redis", self.name)

    async def stop(self) -> None:
        async with self._opened:
            with suppress(StoreUnavailable):
                await self._run(_LEASE, self._process, 0)

    async def listen(self, bot: Bot) -> None:
        self._unanswered: set[bytes] = set()
        self._queues: dict[bytes, deque[tuple[bytes, Fields]]] = {}
        async with asyncio.TaskGroup() as self._senders:
            while self._redis:
                with suppress(StoreUnavailable):
                    await self._read(self._redis)
                await asyncio.sleep(RETRY_SECONDS)

    async def deliver(self, conversation_id: str, replies: list[Reply]) -> None:
        await self.deliver_once(conversation_id, replies, uuid.uuid4().hex)

    async def deliver_once(self, conversation_id: str, replies: list[Reply], key: str) -> None:
        await self._write(
            _PUSH, key, {"recipient_id": conversation_id, "replies": _encode(replies)}
        )

    async def _read(self, redis: RedisServer) -> None:
        """First what any reader left unanswered, then what is new, for as long as this one may."""
        await self._run(_JOIN)
        position = b"0"
        while await self._run(_LEASE, self._process, LEASE_SECONDS):
            if not (room := MESSAGES_AT_ONCE - len(self._unanswered)):
                await asyncio.sleep(0.05)
                continue
            streams = {f"{redis.prefix}in": position}
            with redis.calling():
                found = await redis.client.xreadgroup(GROUP, "reader", streams, room, block=500)
            entries = found[0][1] if found else []
            for entry_id, fields in entries:
                self._enqueue(entry_id, fields or {})
            position = entries[-1][0] if entries and position != b">" else b">"

    def _enqueue(self, entry_id: bytes, fields: Fields) -> None:
        if entry_id not in self._unanswered:
            self._unanswered.add(entry_id)
            if (sender := fields.get(b"sender", b"")) not in self._queues:
                self._queues[sender] = deque()
                self._senders.create_task(self._serve(sender))
            self._queues[sender].append((entry_id, fields))

    async def _serve(self, sender: bytes) -> None:
        while queue := self._queues[sender]:
            entry_id, fields = queue.popleft()
            message_id = fields.get(b"message_id") or entry_id
            outcome = await self._take_turn({**fields, b"message_id": message_id})
            answer = {"recipient_id": sender, "message_id": message_id, **outcome}
            await retry_while_busy(partial(self._write, _ANSWER, entry_id, answer))
            self._unanswered.remove(entry_id)
        del self._queues[sender]

    async def _take_turn(self, fields: Fields) -> JsonObject:
        try:
            handle = partial(self.context.bot.handle, self._incoming(fields))
            return {"replies": _encode(await retry_while_busy(handle))}
        except Exception as error:
            return refusal_fields(as_refusal(error))

    async def _write(self, script: str, key: str | bytes, entry: JsonObject) -> None:
        await self._run(script, key, *(value for pair in entry.items() for value in pair))

    async def _run(self, script: str, *arguments: str | bytes | int) -> object:
        if not self._redis:
            raise StoreUnavailable("The channel is off. It needs: pip install redis")
        result = await self._redis.run(script, *arguments)
        self._redis.outage.end()
        return result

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
