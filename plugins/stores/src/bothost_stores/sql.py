"""The SQL store. Turns that wait together are committed together."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import TypeVar

from bothost.errors import StoreUnavailable
from bothost.events import Event
from bothost.store import Commit, Job, Stored, Summary
from bothost_stores import queries
from bothost_stores.address import SqlSettings, locate_database
from bothost_stores.base import Peers, SharedStore
from bothost_stores.queries import Change
from bothost_stores.session import Session
from bothost_stores.sql_peers import SqlPeers

T = TypeVar("T")
Waiting = tuple[Change, asyncio.Future[None]]

MAX_GROUP = 512


class SqlStore(SharedStore):
    settings: SqlSettings

    def prepare(self) -> None:
        super().prepare()
        self._database = locate_database(self.settings, self.context)
        self._session = Session(self._database)
        self._waiting: list[Waiting] = []
        self._draining: asyncio.Task[None] | None = None
        self._last_deletion = 0.0

    @property
    def shared(self) -> bool:  # type: ignore[override]
        return self.context.connections.workers > 1 or self._database.shared

    async def is_current(self, conversation_id: str, version: int, updated: float) -> bool:
        untouched = updated > self._last_deletion and not self.shared
        return untouched or await super().is_current(conversation_id, version, updated)

    async def summary(self, conversation_id: str) -> Summary | None:
        return await self._session.read(queries.summary, conversation_id)

    async def conversations(self, limit: int = 100, after: Summary | None = None) -> list[Summary]:
        return await self._session.read(queries.conversations, limit, after)

    async def delete(self, conversation_id: str) -> bool:
        return await self._delete_with(queries.delete, conversation_id)

    async def load(self, conversation_id: str) -> Stored:
        return await self._session.read(queries.load, conversation_id)

    async def events(self, conversation_id: str, since: int = 0) -> list[Event]:
        return await self._session.read(queries.events, conversation_id, since)

    async def answer(self, conversation_id: str, message_id: str) -> list[Event] | None:
        return await self._session.read(queries.answer, conversation_id, message_id)

    async def commit(self, commit: Commit) -> None:
        await self._enqueue(Change.of(commit))

    async def schedule(self, job: Job) -> None:
        await self._enqueue(Change(schedule=[queries.job_row(job)]))

    async def claim(self, kind: str, now: float, lease: float, limit: int) -> list[Job]:
        return await self._session.write(queries.claim, kind, now, lease, limit)

    async def finish(self, job: Job) -> None:
        await self._session.write(queries.finish, job)

    async def _open(self, stack: AsyncExitStack) -> str:
        await self._session.open(stack)
        stack.push_async_callback(self._finish_draining)
        return await self._session.read(queries.identity)

    async def _own_peers(self, stack: AsyncExitStack) -> Peers:
        return await SqlPeers(self._session).join(stack)

    async def _expire(self, conversations: list[Summary]) -> None:
        await self._delete_with(queries.expire, conversations)

    def _describe_data(self) -> str:
        return str(self._database)

    async def _delete_with(self, query: Callable[..., T], target: object) -> T:
        try:
            return await self._session.write(query, target)
        finally:
            self._last_deletion = time.time()

    async def _finish_draining(self) -> None:
        if self._draining:
            await asyncio.wait([self._draining])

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
            await self._session.write(queries.apply, [change for change, _ in group])
            self._session.outage.end()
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
