"""The SQL store. One thread commits all waiting turns together, while others read."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa

from bothost import BotError
from bothost.errors import Refusal, StoreUnavailable
from bothost.events import Event
from bothost.store import Commit, Job, Store, Stored, Summary
from bothost_stores import queries
from bothost_stores.address import SqlSettings, locate_database
from bothost_stores.databases import READERS
from bothost_stores.queries import Change

T = TypeVar("T")
Waiting = tuple[Change, asyncio.Future[None]]

MAX_GROUP = 512
_UNAVAILABLE = (sa.exc.DBAPIError, sa.exc.TimeoutError, msgspec.DecodeError)

logger = logging.getLogger("bothost")


class SqlStore(Store):
    settings: SqlSettings

    def prepare(self) -> None:
        self._database = locate_database(self.settings, self.context)
        self._waiting: list[Waiting] = []
        self._draining: asyncio.Task[None] | None = None
        self._last_failure: str | None = None
        self._last_deletion = 0.0

    @property
    def shared(self) -> bool:  # type: ignore[override]
        return self._database.shared

    def describe(self) -> str:
        return str(self._database)

    async def start(self) -> None:
        self._writer = ThreadPoolExecutor(1, "bothost-store-write")
        self._readers = ThreadPoolExecutor(READERS, "bothost-store-read")
        try:
            await asyncio.to_thread(self._database.open)
        except (BotError, OSError, sa.exc.SQLAlchemyError) as error:
            await self.stop()
            cause = self._database.explain(error)
            raise BotError(f"The store ({self._database}) cannot be used. {cause}") from None

    async def stop(self) -> None:
        if self._draining:
            await asyncio.wait([self._draining])
        for close in (self._writer.shutdown, self._readers.shutdown, self._database.close):
            await asyncio.to_thread(close)

    async def is_current(self, conversation_id: str, version: int, updated: float) -> bool:
        untouched = updated > self._last_deletion and not self.shared
        return untouched or await super().is_current(conversation_id, version, updated)

    async def summary(self, conversation_id: str) -> Summary | None:
        return await self._read(queries.summary, conversation_id)

    async def conversations(self, limit: int = 100, after: Summary | None = None) -> list[Summary]:
        return await self._read(queries.conversations, limit, after)

    async def delete(self, conversation_id: str) -> bool:
        try:
            return await self._write(queries.delete, conversation_id)
        finally:
            self._last_deletion = time.time()

    async def load(self, conversation_id: str) -> Stored:
        return await self._read(queries.load, conversation_id)

    async def events(self, conversation_id: str, since: int = 0) -> list[Event]:
        return await self._read(queries.events, conversation_id, since)

    async def answer(self, conversation_id: str, message_id: str) -> list[Event] | None:
        return await self._read(queries.answer, conversation_id, message_id)

    async def commit(self, commit: Commit) -> None:
        await self._enqueue(Change.of(commit))

    async def schedule(self, job: Job) -> None:
        await self._enqueue(Change(schedule=[queries.job_row(job)]))

    async def claim(self, kind: str, now: float, lease: float, limit: int) -> list[Job]:
        return await self._write(queries.claim, kind, now, lease, limit)

    async def finish(self, job: Job) -> None:
        await self._write(queries.finish, job)

    def _enqueue(self, change: Change) -> asyncio.Future[None]:
        done = asyncio.get_running_loop().create_future()
        self._waiting.append((change, done))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return done

    async def _drain(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting[:MAX_GROUP], self._waiting[MAX_GROUP:]
            await self._commit_group(group)

    async def _commit_group(self, group: list[Waiting]) -> None:
        failure = None
        try:
            await self._write(queries.apply, [change for change, _ in group])
            self._last_failure = None
        except Exception as error:
            if len(group) > 1 and not isinstance(error, StoreUnavailable):
                # Halve the group until the change at fault is alone.
                await self._commit_group(group[: len(group) // 2])
                await self._commit_group(group[len(group) // 2 :])
                return
            failure = error
        for _, done in group:
            if done.cancelled():
                continue
            if failure:
                done.set_exception(failure)
            else:
                done.set_result(None)

    def _read(self, query: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        run = asyncio.get_running_loop().run_in_executor
        return run(self._readers, self._run, self._database.reading, query, arguments)

    def _write(self, query: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        run = asyncio.get_running_loop().run_in_executor
        return run(self._writer, self._run, self._database.writing, query, arguments)

    def _run(
        self,
        connect: Callable[[], AbstractContextManager[sa.Connection]],
        query: Callable[..., T],
        arguments: tuple[Any, ...],
    ) -> T:
        try:
            with connect() as connection:
                return query(connection, *arguments)
        except _UNAVAILABLE as error:
            cause = self._database.explain(error)
            if self._database.blames_data(error):
                raise Refusal(f"This cannot be stored: {cause}") from None
            if cause != self._last_failure:  # an outage is logged once, not at each turn
                self._last_failure = cause
                logger.error("The store (%s) failed: %s", self._database, cause)
            # The message goes to whoever is chatting, so the cause stays in the log.
            raise StoreUnavailable("The conversation store is unavailable. Try again.") from None
