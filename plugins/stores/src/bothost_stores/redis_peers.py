"""Reach the other processes through Redis."""

import asyncio
import uuid
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Self

from bothost.errors import StoreUnavailable
from bothost_stores.locks import LEASE_SECONDS, ServerLocks
from bothost_stores.redis_server import RedisServer

RECONNECT_SECONDS = 0.25

_EXCHANGE = """
local owner, lease, last_to_release, taken = ARGV[1], ARGV[2], 3 + ARGV[3], {}
for i = 4, #ARGV do
  local key = KEYS[1] .. 'lock:' .. ARGV[i]
  local holder = redis.call('GET', key)
  if i <= last_to_release then
    if holder == owner then redis.call('DEL', key) end
  elseif holder == owner or not holder then
    redis.call('SET', key, owner, 'PX', lease)
    table.insert(taken, ARGV[i])
  end
end
return taken
"""


class RedisPeers:
    def __init__(self, server: RedisServer, identity: str) -> None:
        self.locks = ServerLocks(self._exchange)
        self._id = uuid.uuid4().hex
        self._server = server
        # Topics are common to all of a server's databases.
        self._topic = f"{server.prefix}broadcasts:{server.db}:{identity}"

    async def join(self, stack: AsyncExitStack) -> Self:
        self._subscription = self._server.client.pubsub(ignore_subscribe_messages=True)
        stack.push_async_callback(self._subscription.aclose)
        with self._server.calling():
            await self._subscription.subscribe(self._topic)
            await self._subscription.get_message(timeout=LEASE_SECONDS)  # the confirmation
        return self

    async def publish(self, content: bytes) -> None:
        with self._server.calling():
            await self._server.client.publish(self._topic, content)

    async def listen(self, hear: Callable[[bytes], None]) -> None:
        while True:
            try:
                with self._server.calling():  # it subscribes again as it reconnects
                    message = await self._subscription.get_message(timeout=LEASE_SECONDS)
            except StoreUnavailable:
                await asyncio.sleep(RECONNECT_SECONDS)
            else:
                if message:
                    hear(message["data"])

    async def _exchange(self, release: set[int], take: set[int]) -> set[int]:
        """Its locks run out soon after their process has stopped renewing them."""
        lease = int(LEASE_SECONDS * 1000)
        taken = await self._server.run(_EXCHANGE, self._id, lease, len(release), *release, *take)
        return set(map(int, taken))
