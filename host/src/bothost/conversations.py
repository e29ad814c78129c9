"""Open and commit conversations: one turn at a time for each, with recent states kept in memory."""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from bothost.dialogue import ReplayNeeded, State
from bothost.errors import Overloaded
from bothost.messages import check_id
from bothost.model import Model
from bothost.store import Commit, Store
from bothost.turn import Turn, fold

REMEMBERED_CONVERSATIONS = 1_000
EVENTS_BETWEEN_SNAPSHOTS = 128
MAX_WAITING_TURNS = 256


class _Head(NamedTuple):
    state: State
    version: int
    snapshot_version: int
    channel: str | None


@dataclass(slots=True)
class _Queue:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    length: int = 0


class Conversations:
    def __init__(self, model: Model, store: Store) -> None:
        self._model = model
        self._store = store
        self._heads: OrderedDict[str, _Head] = OrderedDict()
        self._queues: dict[str, _Queue] = {}

    @asynccontextmanager
    async def turn(self, conversation_id: str) -> AsyncIterator[Turn]:
        """Hold a conversation. What the block records is committed as it ends, unless it raises."""
        check_id(conversation_id)
        queue = self._queues.get(conversation_id) or self._queues.setdefault(
            conversation_id, _Queue()
        )
        if queue.length >= MAX_WAITING_TURNS:
            raise Overloaded(f"{MAX_WAITING_TURNS} messages already wait in this conversation.")
        queue.length += 1
        try:
            async with queue.lock, self._store.lock(conversation_id):
                # Taken out of memory for the turn: after a failure, only the store knows the truth.
                head = await self._open(conversation_id, self._heads.pop(conversation_id, None))
                turn = Turn(conversation_id, self._model, self._store, head.state, head.version)
                turn.channel = head.channel
                yield turn
                await turn.record(*turn.remarks)
                self._heads[conversation_id] = await self._commit(turn, head)
                if len(self._heads) > REMEMBERED_CONVERSATIONS:
                    self._heads.popitem(last=False)
        finally:
            queue.length -= 1
            if not queue.length:
                del self._queues[conversation_id]

    async def _open(self, conversation_id: str, known: _Head | None) -> _Head:
        store, tracker = self._store, self._model.tracker
        if known and not (store.shared and await store.events(conversation_id, known.version)):
            return known
        stored = await store.load(conversation_id)
        start = stored.snapshot_version
        state = tracker.restore(stored.snapshot) if stored.snapshot else tracker.initial()
        if state is not None:
            with suppress(ReplayNeeded):
                state = fold(tracker, state, stored.events, start)
                return _Head(state, start + len(stored.events), start, stored.channel)
        log = await store.events(conversation_id)
        return _Head(fold(tracker, tracker.initial(), log), len(log), 0, stored.channel)

    async def _commit(self, turn: Turn, head: _Head) -> _Head:
        if not turn.new_events:
            return head
        tracker = self._model.tracker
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
        return _Head(state, version, snapshot_version, turn.channel)
