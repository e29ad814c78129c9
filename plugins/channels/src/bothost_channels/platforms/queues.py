"""Work that waits in the store, in one line for each conversation.

An item is a job whose kind names its line, so claiming that kind gives the head of the line. The
process that adds an item works through the line at once, under a lock. With each item it stores a
flag, a job that falls due later. Whichever process claims that looks at the line again, and so
carries on for one that has died.
"""

import asyncio
import hashlib
import itertools
import logging
import time
import uuid
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from typing import Generic, TypeVar

import msgspec

from bothost import Bot
from bothost.errors import Conflict, Overloaded, Refusal, StoreUnavailable
from bothost.store import Job

POLL_SECONDS = 0.5
LEASE_SECONDS = 10.0
SETTLE_SECONDS = 15.0
LINES_AT_ONCE = 500
FLAGS_AT_ONCE = 50
REMEMBERED_LINES = 20_000
PASSING = (StoreUnavailable, Overloaded, Conflict)

# The lock guards a line, so its items are claimed with no lease and whatever any clock says.
_ANY_TIME = 1e12
_HEAD_OF_LINE = 0.0

logger = logging.getLogger("bothost")


class Item(msgspec.Struct, kw_only=True):
    not_before: float = 0.0
    """Unix time. The rest of the line waits too."""


class Outcome(Enum):
    DONE = auto()
    COMMITTED = auto()
    """Done, and a turn's commit has cancelled the job."""


T = TypeVar("T", bound=Item)
R = TypeVar("R")


@dataclass
class _Line:
    flag: Job | None = None
    has_news: bool = True
    waiting: int = 0
    task: asyncio.Task[None] = field(init=False)


class Queues(Generic[T]):
    """`step` is given each item in turn, and returns an `Outcome` or what takes its place."""

    def __init__(
        self, bot: Bot, name: str, shape: type[T], step: Callable[[Job, T], Awaitable[T | Outcome]]
    ) -> None:
        self._store = bot.store
        self._limits = bot.model.context.connections.limits
        self._name = name
        self._shape = shape
        self._step = step
        self._lines: dict[str, _Line] = {}
        self._crowded_out: dict[str, None] = {}
        self._known: dict[str, list[Job]] = {}
        """All that is in a short line, to save asking the store. In any doubt it is dropped."""
        self._is_settling = self._has_stopped = False
        self._last_due = 0.0
        self._names = map(f"{uuid.uuid4().hex}-{{}}".format, itertools.count())

    def check_room(self, conversation_id: str) -> None:
        line = self._lines.get(conversation_id)
        if line and line.waiting >= self._limits.waiting_turns:
            raise Overloaded(f"{line.waiting} messages already wait in this conversation.")
        if not line and len(self._lines) >= LINES_AT_ONCE:
            raise Overloaded("The bot is busy with too many messages. Try again.")

    def is_empty(self, conversation_id: str) -> bool:
        """Whether the line is known to be empty, without asking the store."""
        return self._known_jobs(conversation_id) == []

    async def put(self, conversation_id: str, *items: T) -> None:
        """Return once the items are durable."""
        with self.adding(conversation_id) as jobs_for:
            await asyncio.gather(*map(self._store.schedule, jobs_for(items)))

    @contextmanager
    def adding(self, conversation_id: str) -> Iterator[Callable[[Iterable[T]], list[Job]]]:
        """Yield a function that makes jobs of items. Store them before the block ends."""
        added: list[Job] = []

        def jobs_for(items: Iterable[T]) -> list[Job]:
            added.extend(self._job(conversation_id, item) for item in items)
            flag = self._flag(conversation_id, time.time() + LEASE_SECONDS)
            return [*added, flag] if added else []

        known = self._known_jobs(conversation_id)
        try:
            yield jobs_for
        except BaseException:
            self._look_again(conversation_id)  # a write that fails may still have happened
            raise
        # Had the store been asked in the meantime, the items might be done already. And a backlog
        # is left to the store, where it takes no memory and is deleted with its conversation.
        if known is not None and len(known) <= 1 and known is self._known_jobs(conversation_id):
            known += added
            line = self._wake(conversation_id)
        else:
            line = self._look_again(conversation_id)
        if line:
            line.waiting += len(added)

    async def run(self) -> None:
        """Look after the flags until cancelled."""
        self._has_stopped = False
        try:
            while True:
                has_room = len(self._lines) < LINES_AT_ONCE and not self._is_settling
                is_busy = has_room and await self._claim_flags()
                await asyncio.sleep(POLL_SECONDS / 50 if is_busy else POLL_SECONDS)
        finally:
            self._has_stopped = True
            for task in (tasks := self._tasks()):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def settle(self) -> None:
        """Give the work that is due some time to end, and take on no other process's."""
        self._is_settling = True
        with suppress(TimeoutError):
            async with asyncio.timeout(SETTLE_SECONDS):
                while tasks := self._tasks():
                    await asyncio.wait(tasks)

    def _tasks(self) -> list[asyncio.Task[None]]:
        return [line.task for line in self._lines.values()]

    def _kind(self, conversation_id: str) -> str:
        return hashlib.sha256(f"{self._name} {conversation_id}".encode()).hexdigest()[:32]

    def _job(self, conversation_id: str, item: T) -> Job:
        self._last_due = due = max(time.time(), self._last_due + 1e-6)
        name, kind = next(self._names), self._kind(conversation_id)
        return Job(conversation_id, name, kind, due, msgspec.to_builtins(item))

    def _flag(self, conversation_id: str, due: float) -> Job:
        return Job(conversation_id, self._name, self._name, due)

    async def _claim_flags(self) -> bool:
        """Say whether more may be due."""
        try:
            flags = await self._store.claim(self._name, time.time(), LEASE_SECONDS, FLAGS_AT_ONCE)
        except Refusal:  # the store is down, and logs that itself
            return False
        for flag in flags:
            if line := self._look_again(flag.conversation_id):
                line.flag = flag
        return len(flags) == FLAGS_AT_ONCE

    def _known_jobs(self, conversation_id: str) -> list[Job] | None:
        if self._known and self._store.shared:
            self._known.clear()
        return self._known.get(conversation_id)

    def _look_again(self, conversation_id: str) -> _Line | None:
        self._known.pop(conversation_id, None)
        return self._wake(conversation_id)

    def _wake(self, conversation_id: str) -> _Line | None:
        if line := self._lines.get(conversation_id):
            line.has_news = True
        elif len(self._lines) >= LINES_AT_ONCE or self._has_stopped:
            self._crowded_out[conversation_id] = None
        else:
            line = self._lines[conversation_id] = _Line()
            line.task = asyncio.create_task(self._serve(conversation_id, line))
        return line

    async def _serve(self, conversation_id: str, line: _Line) -> None:
        try:
            while line.has_news:
                flag, line.flag, line.has_news = line.flag, None, False
                is_empty = await persist(partial(self._work_through, conversation_id, line))
                if is_empty and flag:
                    await persist(partial(self._store.finish, flag))
            if is_empty:
                if len(self._known) >= REMEMBERED_LINES:
                    self._known.clear()
                self._known.setdefault(conversation_id, [])
        except Exception:
            self._known.pop(conversation_id, None)
            logger.exception("The %s failed in %r", self._name, conversation_id)
        finally:
            del self._lines[conversation_id]
            while self._crowded_out and len(self._lines) < LINES_AT_ONCE and not self._has_stopped:
                del self._crowded_out[longest_waiting := next(iter(self._crowded_out))]
                self._wake(longest_waiting)

    async def _work_through(self, conversation_id: str, line: _Line) -> bool:
        """Say whether the line was emptied, and is not waiting to try something again."""
        store, kind, has_more = self._store, self._kind(conversation_id), True
        async with store.lock(kind):
            while has_more:
                known = self._known_jobs(conversation_id)
                jobs = await store.claim(kind, _ANY_TIME, 0, 2) if known is None else known
                if not jobs:
                    break
                job, item = jobs[0], msgspec.convert(jobs[0].payload, self._shape)
                if item.not_before > time.time():
                    await store.schedule(self._flag(conversation_id, item.not_before))
                    return False
                outcome = await self._attempt(job, item)
                await persist(partial(self._record, job, outcome))
                if isinstance(outcome, Outcome):
                    del jobs[0]
                    has_more, line.waiting = bool(jobs), max(0, line.waiting - 1)
                else:
                    self._known.pop(conversation_id, None)
        return True

    async def _attempt(self, job: Job, item: T) -> T | Outcome:
        try:
            return await self._step(job, item)
        except PASSING:
            raise
        except Exception as error:  # it would fail again, and hold up its line for ever
            trace = None if isinstance(error, Refusal) else error
            message = "The %s drops a message in %r: %s"
            about = {"conversation_id": job.conversation_id}
            logger.error(
                message, self._name, job.conversation_id, error, exc_info=trace, extra=about
            )
            return Outcome.DONE

    async def _record(self, job: Job, outcome: T | Outcome) -> None:
        if outcome is Outcome.DONE:
            await self._store.cancel(job.conversation_id, job.name)
        elif outcome is not Outcome.COMMITTED:
            payload = msgspec.to_builtins(outcome)
            kept = msgspec.structs.replace(job, due=_HEAD_OF_LINE, payload=payload)
            await self._store.schedule(kept)


async def persist(attempt: Callable[[], Awaitable[R]]) -> R:
    """Try until the store and the bot have room for it."""
    while True:
        try:
            return await attempt()
        except PASSING:
            await asyncio.sleep(POLL_SECONDS)
