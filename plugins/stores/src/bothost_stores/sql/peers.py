"""Reach the other processes through the database alone."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from bothost.errors import Refusal
from bothost_stores.locks import Locks
from bothost_stores.sql import reads, writes
from bothost_stores.sql.database import Database

POLL_SECONDS = 0.05


@dataclass
class SqlPeers:
    """Broadcasts pass through a table, which each process polls."""

    database: Database
    locks: Locks
    read: Callable[[Any], Awaitable[Any]]
    write: Callable[[writes.Write], Awaitable[Any]]
    last_heard: int

    async def publish(self, content: bytes) -> None:
        await self.write([writes.broadcast(content)])

    async def listen(self, hear: Callable[[bytes], None]) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            if self.database.shared:
                with suppress(Refusal):
                    news = await self.read(partial(reads.broadcasts, self.last_heard))
                    for number, content in news:
                        self.last_heard = number
                        hear(content)
