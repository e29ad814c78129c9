"""Reach the other processes through the database alone."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from functools import partial
from typing import Self

import sqlalchemy as sa

from bothost.errors import Refusal
from bothost_stores.databases import Server, Sqlite
from bothost_stores.file_locks import FileLocks
from bothost_stores.locks import Locks, ServerLocks
from bothost_stores.schema import broadcasts, schema
from bothost_stores.session import Session, threads

POLL_SECONDS = 0.05
BROADCAST_SECONDS = 30

_NEWS = broadcasts.select().where(broadcasts.c.number > sa.bindparam("heard")).order_by("number")


class SqlPeers:
    """Broadcasts pass through a table, which each process polls."""

    locks: Locks

    def __init__(self, session: Session) -> None:
        self._session = session

    async def join(self, stack: AsyncExitStack) -> Self:
        match self._session.database:
            case Sqlite() as file:
                self.locks = await asyncio.to_thread(FileLocks, file.locks_path)
                stack.callback(self.locks.close)
            case Server() as server:
                holder = _LockHolder(server)
                stack.push_async_callback(asyncio.to_thread, holder.disconnect)
                thread = threads(1, "lock", stack)
                exchange = partial(self._session.run, thread, holder.connect, holder.exchange)
                self.locks = ServerLocks(exchange)
        self._heard = await self._session.read(_count)
        return self

    async def publish(self, content: bytes) -> None:
        await self._session.write(_publish, content)

    async def listen(self, hear: Callable[[bytes], None]) -> None:
        session, swept = self._session, time.monotonic()
        while True:
            await asyncio.sleep(POLL_SECONDS)
            with suppress(Refusal):
                if session.database.shared:
                    for number, content in await session.read(_news, self._heard):
                        self._heard = number
                        hear(content)
                if time.monotonic() - swept > BROADCAST_SECONDS:
                    swept = time.monotonic()
                    await session.write(_sweep)


class _LockHolder:
    """The one connection that holds all of this process's locks."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._connection: sa.Connection | None = None
        self._held: set[int] = set()

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        try:
            if self._connection is None:
                self._connection = self._server.reading()
                self._connection.exec_driver_sql(self._server.end_if_client_vanishes)
            yield self._connection
        except BaseException:
            self.disconnect()  # the only way to be sure of what is held
            raise

    def exchange(self, connection: sa.Connection, release: set[int], take: set[int]) -> set[int]:
        # A server counts how often a lock is taken, so it is asked only for changes.
        changes = list(release & self._held), list(take - self._held)
        self._held = (self._held - release) | self._server.exchange_locks(connection, *changes)
        return take & self._held

    def disconnect(self) -> None:
        if self._connection:
            self._connection.invalidate()
            self._connection.close()
        self._connection, self._held = None, set()


def _count(connection: sa.Connection) -> int:
    count: int = connection.execute(sa.select(schema.c.broadcasts)).scalar_one()
    return count


def _publish(connection: sa.Connection, content: bytes) -> None:
    # The counter's row stays locked until the commit, so numbers become visible in order.
    connection.execute(schema.update().values(broadcasts=schema.c.broadcasts + 1))
    row = {"number": _count(connection), "sent": time.time(), "content": content}
    connection.execute(broadcasts.insert(), row)


def _news(connection: sa.Connection, heard: int) -> list[tuple[int, bytes]]:
    return [(row.number, row.content) for row in connection.execute(_NEWS, {"heard": heard})]


def _sweep(connection: sa.Connection) -> None:
    is_old = broadcasts.c.sent < time.time() - BROADCAST_SECONDS
    connection.execute(broadcasts.delete().where(is_old))
