"""Use a database from the event loop."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import Any, Generic, TypeVar

import msgspec
import sqlalchemy as sa

from bothost.errors import Refusal, StoreUnavailable
from bothost.threads import Worker
from bothost_stores.batches import Batches
from bothost_stores.outage import TIMEOUT_SECONDS, Outage
from bothost_stores.sql.database import Database

T = TypeVar("T")

ANSWER_SECONDS = 3 * TIMEOUT_SECONDS


class DatabaseThread(Generic[T]):
    """A thread with a connection. `work` is given all the requests that wait, and answers each."""

    def __init__(
        self,
        database: Database,
        outage: Outage,
        stack: AsyncExitStack,
        work: Callable[[sa.Connection, list[T]], list[Any]],
        *,
        writes: bool = False,
    ) -> None:
        self._database, self._outage, self._work, self._writes = database, outage, work, writes
        self._engine = database.engine(autocommit=not writes)
        self._worker = Worker()
        self._batches = Batches(self._carry_out)
        self.submit = self._batches.submit
        stack.push_async_callback(self._close)

    async def _close(self) -> None:
        await self._batches.finish()
        with suppress(StoreUnavailable):
            await self._in_thread(self._engine.dispose)
        self._worker.retire()

    async def _carry_out(self, requests: list[T]) -> list[Any]:
        outcomes = await self._in_thread(lambda: self._isolating_faults(requests))
        return [self._translate(o) if isinstance(o, Exception) else o for o in outcomes]

    async def _in_thread(self, work: Callable[[], Any]) -> Any:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                return await self._worker.run(work)
        except TimeoutError:
            raise self._outage.report(f"It gave no answer in {ANSWER_SECONDS} s.") from None

    def _translate(self, error: Exception) -> Exception:
        if self._is_outage(error) or isinstance(error, msgspec.DecodeError):
            return self._outage.report(explain(error))
        if isinstance(error, sa.exc.StatementError):
            return Refusal(f"This cannot be stored: {explain(error)}")
        return error

    def _is_outage(self, error: Exception) -> bool:
        if isinstance(error, sa.exc.DBAPIError):
            return not self._database.is_data_error(error)
        return isinstance(error, OSError)

    def _isolating_faults(self, requests: list[T]) -> list[Any]:
        """Halve a batch that fails, until the request at fault is alone."""
        try:
            return self._attempt(requests, may_repeat=True)
        except Exception as error:
            if self._is_outage(error):
                self._engine.dispose()  # which also frees any lock that it left behind
            if len(requests) == 1 or self._is_outage(error):
                return [error] * len(requests)
        half = len(requests) // 2
        return self._isolating_faults(requests[:half]) + self._isolating_faults(requests[half:])

    def _attempt(self, requests: list[T], may_repeat: bool) -> list[Any]:
        """Repeating what fails on an old connection saves a ping before each use."""
        with self._engine.connect() as connection:
            try:
                results = self._work(connection, requests)
            except sa.exc.DBAPIError as error:
                is_transient = self._is_outage(error) and self._database.is_transient(error)
                if not (may_repeat and is_transient):
                    raise
                connection.invalidate()
            else:
                if self._writes:
                    connection.commit()  # never repeated: one that is cut off may have happened
                    self._database.verify()
                return results
        return self._attempt(requests, may_repeat=False)


def explain(error: Exception) -> str:
    """The driver's own words, without the statement and its values."""
    cause = getattr(error, "orig", error)
    return str(cause).partition("\n")[0] or type(cause).__name__
