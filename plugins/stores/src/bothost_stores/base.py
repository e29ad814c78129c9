"""What the stores share: working beside other processes, and expiry."""

import asyncio
import time
import uuid
from abc import abstractmethod
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from typing import Any, Protocol

from bothost.errors import Refusal
from bothost.jsonio import JsonObject, dumps, loads
from bothost.store import Store, Summary
from bothost_stores.locks import Locks
from bothost_stores.redis_peers import RedisPeers
from bothost_stores.redis_server import RedisServer
from bothost_stores.settings import StoreSettings

LONGEST_SECONDS_BETWEEN_EXPIRIES = 600


class Peers(Protocol):
    """The way to the other processes that use a store."""

    @property
    def locks(self) -> Locks: ...

    async def publish(self, content: bytes) -> None: ...

    async def listen(self, hear: Callable[[bytes], None]) -> None:
        """Pass on what any process publishes, through outages, until cancelled."""


class SharedStore(Store):
    settings: StoreSettings
    shared = True
    _location: object
    """`str()` of it says where the data is, with no secrets."""

    def prepare(self) -> None:
        given = self.settings.lock_store
        self._lock_server = given and RedisServer(given, self.context.root, "The lock store")
        self._signature = uuid.uuid4().bytes
        self._opened = AsyncExitStack()

    @abstractmethod
    async def _open(self, stack: AsyncExitStack) -> str:
        """Connect, and return a name that tells this store from others on one lock store."""

    @abstractmethod
    async def _own_peers(self, stack: AsyncExitStack) -> Peers:
        """For when there is no lock store."""

    @abstractmethod
    async def _expire(self, conversations: list[Summary]) -> None:
        """Delete those that are still as summarized, and have no job or item waiting."""

    @abstractmethod
    async def _probe(self) -> None:
        """Make a real write, which changes no conversation."""

    def describe(self) -> str:
        locks = f"; locks in {self._lock_server}" if self._lock_server else ""
        return f"{self._location}{locks}"

    async def start(self) -> None:
        async with AsyncExitStack() as stack:
            self._identity = await self._open(stack)
            self._peers: Peers
            if server := self._lock_server:
                await server.open(stack)
                self._peers = await RedisPeers(server, self._identity).join(stack)
            else:
                self._peers = await self._own_peers(stack)
            run_until_closed(self._peers.locks.run(), stack)
            run_until_closed(self._peers.listen(self._hear), stack)
            if lifetime := self.settings.lifetime:
                run_until_closed(self._keep_expiring(lifetime), stack)
            self._opened = stack.pop_all()

    async def stop(self) -> None:
        await self._opened.aclose()

    async def check(self) -> None:
        async with self.lock(uuid.uuid4().hex):  # a turn needs the lock store too
            await self._probe()

    def lock(self, conversation_id: str) -> AbstractAsyncContextManager[object]:
        """A lone process takes it too, since another may arrive before it is released."""
        patience = 2 * self.context.connections.limits.turn_seconds
        return self._peers.locks.hold(f"{self._identity} {conversation_id}", patience)

    async def broadcast(self, message: JsonObject) -> None:
        await super().broadcast(message)
        if self.shared:
            await self._peers.publish(self._signature + dumps(message))

    def _hear(self, content: bytes) -> None:
        if self.on_broadcast and not content.startswith(self._signature):
            self.on_broadcast(loads(content[len(self._signature) :]))

    async def _keep_expiring(self, lifetime: float) -> None:
        while True:
            after = Summary("", None, 0, time.time() - lifetime)
            with suppress(Refusal):  # the outage is logged, and the next round makes up for it
                while older := await self.conversations(after=after):
                    await self._expire(older)
                    after = older[-1]
            await asyncio.sleep(min(lifetime / 10, LONGEST_SECONDS_BETWEEN_EXPIRIES))


def run_until_closed(work: Coroutine[Any, Any, None], stack: AsyncExitStack) -> None:
    async def cancel() -> None:
        task.cancel()
        await asyncio.wait([task])

    task = asyncio.create_task(work)
    stack.push_async_callback(cancel)
