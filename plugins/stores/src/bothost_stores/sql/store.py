"""The SQL store."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import TypeVar

import sqlalchemy as sa

from bothost import BotError
from bothost.errors import Refusal
from bothost.events import Event
from bothost.jsonio import dumps, loads
from bothost.store import Commit, Item, Job, Match, Stored, Summary
from bothost_stores.base import Peers, SharedStore, run_until_closed
from bothost_stores.batches import Batches
from bothost_stores.locks import Locks, ServerLocks
from bothost_stores.outage import TIMEOUT_SECONDS, Outage
from bothost_stores.sql import reads, writes
from bothost_stores.sql.address import SqlSettings, locate_database
from bothost_stores.sql.file_locks import FileLocks
from bothost_stores.sql.peers import POLL_SECONDS, SqlPeers
from bothost_stores.sql.sqlite import Sqlite
from bothost_stores.sql.threads import DatabaseThread, explain

T = TypeVar("T")

BROADCAST_SECONDS = 30
CLEAN_UP_SECONDS = TIMEOUT_SECONDS
"""Shorter than the time for which MySQL lets the writer's connection be idle."""
PROBE_BYTES = 64 * 1024


class SqlStore(SharedStore):
    settings: SqlSettings

    def prepare(self) -> None:
        super().prepare()
        self.database = self._location = locate_database(self.settings, self.context)
        self._outage = Outage(f"The store ({self.database})")
        self._last_deletion = 0.0
        self._erasures = Batches(self._erase_files)
        self._is_erased = False  # a process may have died in the middle of a deletion

    @property
    def shared(self) -> bool:  # type: ignore[override]
        return self.context.connections.workers > 1 or self.database.shared

    async def is_current(self, conversation_id: str, version: int, updated: float) -> bool:
        untouched = updated > self._last_deletion and not self.shared
        return untouched or await super().is_current(conversation_id, version, updated)

    async def summary(self, conversation_id: str) -> Summary | None:
        values = {"conversation_id": conversation_id}
        row = await self._reader.submit(reads.Lookup(reads.SUMMARY, values))
        return Summary(*row) if row else None

    async def conversations(self, limit: int = 100, after: Summary | None = None) -> list[Summary]:
        return await self._read_much(partial(reads.conversations, limit, after))

    async def delete(self, conversation_id: str) -> bool:
        existed = await self._delete_with(partial(writes.delete, conversation_id))
        await self._delete_broadcasts([conversation_id])
        await self._erasures.submit(None)
        return existed

    async def load(self, conversation_id: str) -> Stored:
        return await self._read(partial(reads.load, conversation_id))

    async def events(self, conversation_id: str, since: int = 0) -> list[Event]:
        return await self._read_much(partial(reads.events, conversation_id, since))

    async def answer(self, conversation_id: str, message_id: str) -> list[Event] | None:
        values = {"conversation_id": conversation_id, "message_id": message_id}
        row = await self._reader.submit(reads.Lookup(reads.ANSWER, values))
        return loads(row[0]) if row else None

    async def commit(self, commit: Commit) -> None:
        await self._writer.submit(writes.commit(commit))
        self._outage.end()

    async def schedule(self, job: Job) -> None:
        await self._writer.submit([writes.schedule(job)])

    async def claim(self, kind: str, now: float, lease: float, limit: int) -> list[Job]:
        jobs: list[Job] = await self._read(partial(reads.due_jobs, kind, now, limit))
        if jobs and lease:  # most polls find nothing, and so write nothing
            jobs = await self._writer.submit(partial(writes.claim, kind, now, lease, limit))
        return jobs

    async def cancel(self, conversation_id: str, name: str) -> None:
        await self._writer.submit([writes.cancel(conversation_id, name)])

    async def finish(self, job: Job) -> None:
        await self._writer.submit([writes.finish(job)])

    async def enqueue(self, items: list[Item], job: Job | None = None) -> None:
        jobs = [writes.schedule(job)] if job else []
        await self._writer.submit([*map(writes.enqueue, items), *jobs])

    async def peek(self, conversation_id: str, queue: str, limit: int) -> list[Item]:
        return await self._read(partial(reads.peek, conversation_id, queue, limit))

    async def dequeue(self, conversation_id: str, item_id: str) -> None:
        await self._writer.submit([writes.dequeue(conversation_id, item_id)])

    async def find(self, key: str, limit: int) -> list[Match]:
        return await self._read(partial(reads.find, key, limit))

    async def _open(self, stack: AsyncExitStack) -> str:
        database = self.database
        stack.push_async_callback(asyncio.to_thread, database.close)
        try:
            await asyncio.to_thread(database.open)
        except (BotError, OSError, sa.exc.DBAPIError) as error:
            raise BotError(f"The store ({database}) cannot be used. {explain(error)}") from None
        write_all = partial(writes.write_all, before_locking=database.end_if_client_stalls)
        self._writer = DatabaseThread(database, self._outage, stack, write_all, writes=True)
        self._reader = DatabaseThread(database, self._outage, stack, reads.read_all)
        self._bulk_reader = DatabaseThread(database, self._outage, stack, reads.read_all)
        run_until_closed(self._keep_cleaning_up(), stack)
        return str((await self._read(reads.schema_row)).identity)

    async def _own_peers(self, stack: AsyncExitStack) -> Peers:
        locks: Locks
        if isinstance(database := self.database, Sqlite):
            locks = await asyncio.to_thread(FileLocks, database.locks_path)
            stack.callback(locks.close)
        else:
            thread = DatabaseThread(database, self._outage, stack, database.exchange_locks)
            locks = ServerLocks(lambda release, take: thread.submit((release, take)))
        counter = (await self._read(reads.schema_row)).counter
        return SqlPeers(database, locks, self._read, self._writer.submit, counter)

    async def _probe(self) -> None:
        """After a failure, a small write might fit where no turn would."""
        size = PROBE_BYTES if self._outage.is_ongoing else 0
        await self._writer.submit(partial(writes.probe, size))
        self._outage.end()

    async def _expire(self, conversations: list[Summary]) -> None:
        if deleted := await self._delete_with(partial(writes.expire, conversations)):
            await self._delete_broadcasts(deleted)
            self._is_erased = False  # the clean-up does it once for many

    def _read(self, read: Callable[[sa.Connection], T]) -> Awaitable[T]:
        return self._reader.submit(read)

    def _read_much(self, read: Callable[[sa.Connection], T]) -> Awaitable[T]:
        """For what may be large, and must not hold up the reads that every turn makes."""
        return self._bulk_reader.submit(read)

    async def _delete_with(self, write: Callable[[sa.Connection], T]) -> T:
        try:
            result: T = await self._writer.submit(write)
            return result
        finally:
            self._last_deletion = time.time()

    async def _delete_broadcasts(self, conversation_ids: list[str]) -> None:
        names = list(map(dumps, conversation_ids))

        def mentions(connection: sa.Connection) -> list[int]:
            sent = reads.broadcasts(0, connection)
            return [number for number, content in sent if any(n in content for n in names)]

        if numbers := await self._read_much(mentions):
            await asyncio.sleep(10 * POLL_SECONDS)  # they may hold others' replies, still unheard
            await self._writer.submit([("delete broadcast", {"number": n}) for n in numbers])

    async def _erase_files(self, requests: list[None]) -> list[None]:
        """Another connection may be in the way. If it stays there, the clean-up tries again."""
        tries = (self.database.erase_deleted() for _ in range(3))
        self._is_erased = True  # first, since more may expire meanwhile
        if not await asyncio.to_thread(any, tries):
            self._is_erased = False
        return requests

    async def _keep_cleaning_up(self) -> None:
        while True:
            await asyncio.sleep(CLEAN_UP_SECONDS)
            with suppress(Refusal):
                old = {"sent": time.time() - BROADCAST_SECONDS}
                await self._writer.submit([("sweep broadcasts", old)])
            if not self._is_erased:
                await self._erasures.submit(None)
