"""The SQL store."""

import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import TypeVar

from bothost.events import Event
from bothost.store import Commit, Job, Stored, Summary
from bothost_stores.base import Peers, SharedStore
from bothost_stores.sql import reads, writes
from bothost_stores.sql.address import SqlSettings, locate_database
from bothost_stores.sql.database import Connection
from bothost_stores.sql.peers import SqlPeers
from bothost_stores.sql.session import Session

T = TypeVar("T")


class SqlStore(SharedStore):
    settings: SqlSettings

    def prepare(self) -> None:
        super().prepare()
        self.database = locate_database(self.settings, self.context)
        self._session = Session(self.database)
        self._last_deletion = 0.0

    @property
    def shared(self) -> bool:  # type: ignore[override]
        return self.context.connections.workers > 1 or self.database.shared

    async def is_current(self, conversation_id: str, version: int, updated: float) -> bool:
        untouched = updated > self._last_deletion and not self.shared
        return untouched or await super().is_current(conversation_id, version, updated)

    async def summary(self, conversation_id: str) -> Summary | None:
        return await self._session.read(reads.summary(conversation_id))

    async def conversations(self, limit: int = 100, after: Summary | None = None) -> list[Summary]:
        return await self._session.read_at_length(reads.conversations(limit, after))

    async def delete(self, conversation_id: str) -> bool:
        return await self._delete_with(partial(writes.delete, conversation_id))

    async def load(self, conversation_id: str) -> Stored:
        return await self._session.read(reads.load(conversation_id))

    async def events(self, conversation_id: str, since: int = 0) -> list[Event]:
        return await self._session.read_at_length(reads.events(conversation_id, since))

    async def answer(self, conversation_id: str, message_id: str) -> list[Event] | None:
        return await self._session.read(reads.answer(conversation_id, message_id))

    async def commit(self, commit: Commit) -> None:
        await self._session.write(writes.commit(commit))
        self._session.outage.end()

    async def schedule(self, job: Job) -> None:
        await self._session.write([writes.schedule(job)])

    async def claim(self, kind: str, now: float, lease: float, limit: int) -> list[Job]:
        jobs: list[Job] | None = None
        while jobs is None:
            jobs = await self._session.write(writes.Claim(kind, now, lease, limit))
        return jobs

    async def cancel(self, conversation_id: str, name: str) -> None:
        await self._session.write([writes.cancel(conversation_id, name)])

    async def finish(self, job: Job) -> None:
        await self._session.write([writes.finish(job)])

    async def _open(self, stack: AsyncExitStack) -> str:
        await self._session.open(stack)
        return await self._session.read(reads.Read("identity", {}, lambda rows: str(rows[0][0])))

    async def _own_peers(self, stack: AsyncExitStack) -> Peers:
        return await SqlPeers(self._session).join(stack)

    async def _expire(self, conversations: list[Summary]) -> None:
        await self._delete_with(partial(writes.expire, conversations))

    def _describe_data(self) -> str:
        return str(self.database)

    async def _delete_with(self, write: Callable[[Connection], T]) -> T:
        try:
            result: T = await self._session.write(write)
            return result
        finally:
            self._last_deletion = time.time()
