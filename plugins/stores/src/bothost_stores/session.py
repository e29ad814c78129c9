"""Use a database from the event loop. One thread writes, while others read."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, AsyncExitStack
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa

from bothost import BotError
from bothost.errors import Refusal
from bothost_stores.databases import READERS, Database
from bothost_stores.outage import TIMEOUT_SECONDS, Outage

T = TypeVar("T")
Connect = Callable[[], AbstractContextManager[sa.Connection]]

ANSWER_SECONDS = 3 * TIMEOUT_SECONDS
_UNAVAILABLE = (sa.exc.DBAPIError, sa.exc.TimeoutError, msgspec.DecodeError)


class Session:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.outage = Outage(f"The store ({database})")

    async def open(self, stack: AsyncExitStack) -> None:
        stack.push_async_callback(asyncio.to_thread, self.database.close)
        try:
            await asyncio.to_thread(self.database.open)
        except (BotError, OSError, sa.exc.SQLAlchemyError) as error:
            cause = self.database.explain(error)
            raise BotError(f"The store ({self.database}) cannot be used. {cause}") from None
        self._writer = threads(1, "write", stack)
        self._readers = threads(READERS, "read", stack)

    async def read(self, query: Callable[..., T], *arguments: Any) -> T:
        return await self.run(self._readers, self.database.reading, query, *arguments)

    async def write(self, query: Callable[..., T], *arguments: Any) -> T:
        return await self.run(self._writer, self.database.writing, query, *arguments)

    async def run(
        self, executor: Executor, connect: Connect, query: Callable[..., T], *arguments: Any
    ) -> T:
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                return await loop.run_in_executor(executor, _attempt, connect, query, arguments)
        except TimeoutError:
            raise self.outage.report(f"It gave no answer in {ANSWER_SECONDS} s.") from None
        except _UNAVAILABLE as error:
            cause = self.database.explain(error)
            if self.database.blames_data(error):
                raise Refusal(f"This cannot be stored: {cause}") from None
            raise self.outage.report(cause) from None


def threads(count: int, purpose: str, stack: AsyncExitStack) -> Executor:
    executor = ThreadPoolExecutor(count, f"bothost-store-{purpose}")
    stack.push_async_callback(asyncio.to_thread, executor.shutdown)
    return executor


def _attempt(
    connect: Connect, query: Callable[..., T], arguments: tuple[Any, ...], may_repeat: bool = True
) -> T:
    """Repeat on a new connection if a pooled one has died, which saves a ping before each use."""
    try:
        with connect() as connection:
            result = query(connection, *arguments)
            may_repeat = False  # a commit that is cut off may have happened
    except sa.exc.DBAPIError as error:
        if not (may_repeat and error.connection_invalidated):
            raise
        return _attempt(connect, query, arguments, may_repeat=False)
    return result
