"""Work that waits in the store, in one line for each conversation.

An item is a job whose kind names its line, so claiming one job of that kind gives the head of the
line. A second job, the flag, says that a line has work. Any process may claim a flag, and then
works through the line under a lock. If it dies, the flag's lease runs out and another carries on.
"""

import asyncio
import hashlib
import logging
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import msgspec

from bothost import Bot
from bothost.errors import Conflict, Overloaded, Refusal, StoreUnavailable
from bothost.store import Job

POLL_SECONDS = 0.5
LEASE_SECONDS = 10.0
SETTLE_SECONDS = 15.0
LINES_AT_ONCE = 500
PASSING = (StoreUnavailable, Overloaded, Conflict)

# The lock guards a line, so its items are claimed with no lease and whatever any clock says.
_ANY_TIME = 1e12
_HEAD_OF_LINE = 0.0

logger = logging.getLogger("bothost")


class Item(msgspec.Struct, kw_only=True):
    not_before: float = 0.0
    """Unix time. The rest of the line waits too."""


T = TypeVar("T", bound=Item)


@dataclass
class _Line:
    flag: Job | None
    waiting: int = 0
    task: asyncio.Task[None] = field(init=False)


class Queues(Generic[T]):
    """`step` is given each item in turn, and returns what takes its place, or `None` when done."""

    def __init__(
        self, bot: Bot, name: str, shape: type[T], step: Callable[[str, T], Awaitable[T | None]]
    ) -> None:
        self._store = bot.store
        self._limits = bot.model.context.connections.limits
        self._name = name
        self._shape = shape
        self._step = step
        self._lines: dict[str, _Line] = {}
        self._woken = asyncio.Event()
        self._is_settling = False
        self._last_due = 0.0

    def check_room(self, conversation_id: str) -> None:
        line = self._lines.get(conversation_id)
        if line and line.waiting >= self._limits.waiting_turns:
            raise Overloaded(f"{line.waiting} messages already wait in this conversation.")
        if not line and len(self._lines) >= LINES_AT_ONCE:
            raise Overloaded("The bot is busy with too many messages. Try again.")

    async def put(self, conversation_id: str, item: T, name: str | None = None) -> None:
        """Return once the item is durable. It replaces a waiting item of the same name."""
        self._last_due = due = max(time.time(), self._last_due + 1e-6)
        if line := self._lines.get(conversation_id):
            line.waiting += 1
        name = f"{self._name} {name or uuid.uuid4().hex}"
        job = Job(
            conversation_id, name, self._kind(conversation_id), due, msgspec.to_builtins(item)
        )
        await self._store.schedule(job)
        await self._raise_flag(conversation_id, time.time())
        self._woken.set()

    async def run(self) -> None:
        """Work until cancelled."""
        try:
            while True:
                self._woken.clear()
                if not self._is_settling:
                    await self._claim_flags()
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS):
                        await self._woken.wait()
        finally:
            for task in (tasks := self._tasks()):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def settle(self) -> None:
        """Give the work that is due some time to end, and take on no more."""
        self._is_settling = True
        await self._claim_flags()
        if tasks := self._tasks():
            await asyncio.wait(tasks, timeout=SETTLE_SECONDS)

    def _tasks(self) -> list[asyncio.Task[None]]:
        return [line.task for line in self._lines.values()]

    def _kind(self, conversation_id: str) -> str:
        return hashlib.sha256(f"{self._name} {conversation_id}".encode()).hexdigest()[:32]

    async def _raise_flag(self, conversation_id: str, due: float) -> None:
        await self._store.schedule(Job(conversation_id, self._name, self._name, due))

    async def _claim_flags(self) -> None:
        if (room := LINES_AT_ONCE - len(self._lines)) <= 0:
            return
        with suppress(Refusal):  # the store is down, and logs that itself
            for flag in await self._store.claim(self._name, time.time(), LEASE_SECONDS, room):
                if line := self._lines.get(flag.conversation_id):
                    line.flag = flag
                else:
                    line = self._lines[flag.conversation_id] = _Line(flag)
                    line.task = asyncio.create_task(self._serve(flag.conversation_id, line))

    async def _serve(self, conversation_id: str, line: _Line) -> None:
        try:
            while flag := line.flag:
                line.flag = None
                await persist(lambda: self._work_through(flag, line))
        except Exception:
            logger.exception("The %s failed in %r", self._name, conversation_id)
        finally:
            if len(self._lines) >= LINES_AT_ONCE:
                self._woken.set()
            del self._lines[conversation_id]

    async def _work_through(self, flag: Job, line: _Line) -> None:
        kind = self._kind(flag.conversation_id)
        async with self._store.lock(kind):
            while jobs := await self._store.claim(kind, _ANY_TIME, 0, 1):
                item = msgspec.convert(jobs[0].payload, self._shape)
                if item.not_before > time.time():
                    await self._raise_flag(flag.conversation_id, item.not_before)
                    return
                await self._advance(jobs[0], item, line)
            line.waiting = 0
        await self._store.finish(flag)

    async def _advance(self, job: Job, item: T, line: _Line) -> None:
        try:
            rest = await self._step(job.conversation_id, item)
        except PASSING:
            raise
        except Exception as error:  # it would fail again, and hold up its line for ever
            rest, trace = None, None if isinstance(error, Refusal) else error
            message = "The %s drops a message in %r: %s"
            about = {"conversation_id": job.conversation_id}
            logger.error(
                message, self._name, job.conversation_id, error, exc_info=trace, extra=about
            )
        # The step is not taken twice just because the store is away for a moment.
        if rest is None:
            await persist(lambda: self._store.finish(job))
            line.waiting = max(0, line.waiting - 1)
        else:
            payload = msgspec.to_builtins(rest)
            kept = msgspec.structs.replace(job, due=_HEAD_OF_LINE, payload=payload)
            await persist(lambda: self._store.schedule(kept))


async def persist(attempt: Callable[[], Awaitable[None]]) -> None:
    """Try until the store and the bot have room for it."""
    while True:
        try:
            return await attempt()
        except PASSING:
            await asyncio.sleep(POLL_SECONDS)
