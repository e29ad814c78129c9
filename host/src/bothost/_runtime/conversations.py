"""Open and commit conversations: one turn at a time for each, with recent states kept in memory."""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from bothost._runtime.loop import RunningTurn
from bothost.dialogue import ReplayNeeded, State
from bothost.errors import Overloaded
from bothost.limits import Limits
from bothost.messages import check_id
from bothost.store import Commit, Store
from bothost.turn import Model, Turn, fold

REMEMBERED_CONVERSATIONS = 200
"""And one more for each turn that ever ran at once. One takes some 80 kB, and reopens quickly."""
EVENTS_BETWEEN_SNAPSHOTS = 128

logger = logging.getLogger("bothost")


class _Head(NamedTuple):
    state: State
    version: int
    snapshot_version: int
    channel: str | None
    updated: float


@dataclass(slots=True)
class _Queue:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    length: int = 0


class Conversations:
    def __init__(self, model: Model, store: Store, limits: Limits) -> None:
        self.model = model
        self.observers: list[Callable[[Turn], None]] = []
        self._store = store
        self._limits = limits
        self._heads: OrderedDict[str, _Head] = OrderedDict()
        self._queues: dict[str, _Queue] = {}
        self._admitted = 0
        self._most_admitted = 0

    @asynccontextmanager
    async def turn(self, conversation_id: str) -> AsyncIterator[Turn]:
        """Hold a conversation. What the block records is committed as it ends, unless it raises."""
        queue = self._admit(conversation_id)
        try:
            async with queue.lock, self._store.lock(conversation_id):
                model, heads = self.model, self._heads
                # Taken out of memory for the turn: after a failure, only the store knows the truth.
                head = await self._open(conversation_id, model, heads.pop(conversation_id, None))
                read_log = partial(self._store.events, conversation_id)
                turn = RunningTurn(conversation_id, model, read_log, head.state, head.version)
                turn.channel = head.channel
                yield turn
                await turn.record(*turn.remarks)
                heads[conversation_id] = await self._commit(turn, head) if turn.new_events else head
                if len(heads) > REMEMBERED_CONVERSATIONS + self._most_admitted:
                    heads.popitem(last=False)
        finally:
            self._admitted -= 1
            queue.length -= 1
            if not queue.length:
                del self._queues[conversation_id]

    async def change_model(self, model: Model) -> None:
        """Return once no turn uses the previous model."""
        self.model, self._heads = model, OrderedDict()
        for queue in list(self._queues.values()):
            async with queue.lock:
                pass

    def _admit(self, conversation_id: str) -> _Queue:
        check_id(conversation_id)
        queue = self._queues.get(conversation_id) or _Queue()
        if queue.length >= self._limits.waiting_turns:
            raise Overloaded(f"{queue.length} messages already wait in this conversation.")
        if self._admitted >= self._limits.concurrent_turns:
            raise Overloaded("The bot is busy with too many messages. Try again.")
        self._queues[conversation_id] = queue
        self._admitted += 1
        self._most_admitted = max(self._most_admitted, self._admitted)
        queue.length += 1
        return queue

    async def _open(self, conversation_id: str, model: Model, known: _Head | None) -> _Head:
        store, tracker = self._store, model.tracker
        if known and await store.is_current(conversation_id, known.version, known.updated):
            return known
        stored = await store.load(conversation_id)
        start = stored.snapshot_version
        state = tracker.restore(stored.snapshot) if stored.snapshot else tracker.initial()
        if state is not None:
            with suppress(ReplayNeeded):
                state = fold(tracker, state, stored.events, start)
                version = start + len(stored.events)
                return _Head(state, version, start, stored.channel, stored.updated)
        log = await store.events(conversation_id)
        state = fold(tracker, tracker.initial(), log)
        return _Head(state, len(log), 0, stored.channel, stored.updated)

    async def _commit(self, turn: Turn, head: _Head) -> _Head:
        tracker, started = turn.model.tracker, time.perf_counter()
        state, version = turn.state, turn.version + len(turn.new_events)
        snapshot, snapshot_version = None, head.snapshot_version
        if version - snapshot_version >= EVENTS_BETWEEN_SNAPSHOTS:
            snapshot, snapshot_version = tracker.snapshot(state), version
            state = tracker.restore(snapshot) or state  # lets go of the older history
        commit = Commit(
            turn.conversation_id,
            turn.version,
            turn.new_events,
            turn.channel,
            turn.message.message_id if turn.message else None,
            snapshot,
            cancel=[name for name, job in turn.jobs.items() if job is None],
            schedule=[job for job in turn.jobs.values() if job],
        )
        await self._store.commit(commit)
        turn.spend("commit", started)
        for observe in self.observers:
            try:
                observe(turn)
            except Exception:  # the turn is stored, so it must still be acknowledged
                logger.exception("The observer %r failed.", observe)
        return _Head(state, version, snapshot_version, turn.channel, commit.updated)
