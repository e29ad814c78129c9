"""An open database: one line to it writes, while others read."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Any, TypeVar

from bothost import BotError
from bothost_stores.outage import Outage
from bothost_stores.sql.database import Database
from bothost_stores.sql.lines import Line, explain
from bothost_stores.sql.reads import Read, read_all
from bothost_stores.sql.writes import Write, write_all

T = TypeVar("T")


class Session:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.outage = Outage(f"The store ({database})")

    async def open(self, stack: AsyncExitStack) -> None:
        stack.callback(self.database.close)
        try:
            await asyncio.to_thread(self.database.open)
        except (BotError, OSError, self.database.driver.Error) as error:
            cause = explain(error)
            raise BotError(f"The store ({self.database}) cannot be used. {cause}") from None
        self._writes = self.add_line(write_all, stack, in_transaction=True)
        self._reads = self.add_line(read_all, stack)
        self._long_reads = self.add_line(read_all, stack)

    def add_line(
        self,
        work: Callable[[Any, list[T]], list[Any]],
        stack: AsyncExitStack,
        in_transaction: bool = False,
    ) -> Line[T]:
        line = Line(self.database, self.outage, work, in_transaction=in_transaction)
        stack.push_async_callback(line.close)
        return line

    def read(self, read: Read[T]) -> Awaitable[T]:
        return self._reads.submit(read)

    def read_at_length(self, read: Read[T]) -> Awaitable[T]:
        """For what may be large, and must not hold up the reads that every turn makes."""
        return self._long_reads.submit(read)

    def write(self, write: Write) -> Awaitable[Any]:
        return self._writes.submit(write)
