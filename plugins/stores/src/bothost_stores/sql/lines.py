"""Use a database from the event loop."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

import msgspec

from bothost.errors import Refusal, StoreUnavailable
from bothost.threads import Worker
from bothost_stores.batches import Batches
from bothost_stores.outage import TIMEOUT_SECONDS, Outage
from bothost_stores.sql.database import Connection, Database

T = TypeVar("T")

ANSWER_SECONDS = 3 * TIMEOUT_SECONDS


class Line(Generic[T]):
    """A thread with a connection. `work` is given all the items that wait, and answers each."""

    def __init__(
        self,
        database: Database,
        outage: Outage,
        work: Callable[[Any, list[T]], list[Any]],
        *,
        in_transaction: bool = False,
    ) -> None:
        self._database, self._outage = database, outage
        self._work, self._in_transaction = work, in_transaction
        self._connection: Connection | None = None
        self._worker = Worker()
        self._batches = Batches(self._carry_out)
        self.submit = self._batches.submit

    async def close(self) -> None:
        await self._batches.finish()
        with suppress(StoreUnavailable):
            await self._in_thread(self._disconnect)
        self._worker.retire()

    async def _carry_out(self, items: list[T]) -> list[Any]:
        outcomes = await self._in_thread(lambda: self._isolating_faults(items))
        return [self._translate(o) if isinstance(o, Exception) else o for o in outcomes]

    async def _in_thread(self, work: Callable[[], Any]) -> Any:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                return await self._worker.run(work)
        except TimeoutError:
            raise self._outage.report(f"It gave no answer in {ANSWER_SECONDS} s.") from None

    def _translate(self, error: Exception) -> Exception:
        if self._database.blames_data(error):
            return Refusal(f"This cannot be stored: {explain(error)}")
        if isinstance(error, self._database.driver.Error | msgspec.DecodeError):
            return self._outage.report(explain(error))
        return error

    def _is_failing(self, error: Exception) -> bool:
        database = self._database
        return isinstance(error, database.driver.Error) and not database.blames_data(error)

    def _isolating_faults(self, items: list[T]) -> list[Any]:
        """Halve a batch that fails, until the item at fault is alone."""
        try:
            return self._attempt(items)
        except Exception as error:
            if len(items) == 1 or self._is_failing(error):
                return [error] * len(items)
        half = len(items) // 2
        return self._isolating_faults(items[:half]) + self._isolating_faults(items[half:])

    def _attempt(self, items: list[T]) -> list[Any]:
        """Repeating what fails on an old connection saves a ping before each use."""
        may_repeat = self._connection is not None
        connection = self._connection = self._connection or self._database.connect()
        try:
            if self._in_transaction:
                connection.run_text(connection.begin)
            results = self._work(connection, items)
            if self._in_transaction:
                may_repeat = False  # a commit that is cut off may have happened
                connection.run_text("COMMIT")
        except Exception as error:
            self._recover(connection, error)
            if not (may_repeat and self._is_failing(error) and self._database.may_pass(error)):
                raise
            return self._attempt(items)
        return results

    def _recover(self, connection: Connection, error: Exception) -> None:
        if not self._is_failing(error):
            with suppress(self._database.driver.Error):
                if self._in_transaction:
                    connection.run_text("ROLLBACK")
                return
        self._disconnect()

    def _disconnect(self) -> None:
        if connection := self._connection:
            self._connection = None
            connection.close()


def explain(error: Exception) -> str:
    """The driver's own words, without the statement and its values."""
    return str(error).partition("\n")[0] or type(error).__name__
