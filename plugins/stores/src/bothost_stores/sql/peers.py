"""Reach the other processes through the database alone."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING, Self

from bothost.errors import Refusal
from bothost_stores.locks import Locks, ServerLocks
from bothost_stores.sql.file_locks import FileLocks
from bothost_stores.sql.reads import Read
from bothost_stores.sql.session import Session
from bothost_stores.sql.sqlite import Sqlite

if TYPE_CHECKING:
    from bothost_stores.sql.server import ServerConnection

POLL_SECONDS = 0.05
BROADCAST_SECONDS = 30


class SqlPeers:
    """Broadcasts pass through a table, which each process polls."""

    locks: Locks

    def __init__(self, session: Session) -> None:
        self._session = session

    async def join(self, stack: AsyncExitStack) -> Self:
        if isinstance(database := self._session.database, Sqlite):
            self.locks = await asyncio.to_thread(FileLocks, database.locks_path)
            stack.callback(self.locks.close)
        else:
            line = self._session.add_line(_exchange_locks, stack)
            self.locks = ServerLocks(lambda release, take: line.submit((release, take)))
        self._heard = await self._session.read(Read("broadcast count", {}, lambda rows: rows[0][0]))
        return self

    async def publish(self, content: bytes) -> None:
        # The counter's row stays locked until the commit, so numbers become visible in order.
        row = {"sent": time.time(), "content": content}
        await self._session.write([("count broadcast", {}), ("add broadcast", row)])

    async def listen(self, hear: Callable[[bytes], None]) -> None:
        session, swept = self._session, time.monotonic()
        while True:
            await asyncio.sleep(POLL_SECONDS)
            with suppress(Refusal):
                if session.database.shared:
                    news = await session.read(Read("broadcasts", {"number": self._heard}, list))
                    for number, content in news:
                        self._heard = number
                        hear(content)
                if time.monotonic() - swept > BROADCAST_SECONDS:
                    swept, old = time.monotonic(), {"sent": time.time() - BROADCAST_SECONDS}
                    await session.write([("sweep broadcasts", old)])


def _exchange_locks(
    connection: "ServerConnection", requests: list[tuple[set[int], set[int]]]
) -> list[set[int]]:
    return [connection.exchange_locks(*request) for request in requests]
