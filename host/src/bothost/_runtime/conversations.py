"""Open and commit conversations: one turn at a time for each, with recent states kept in memory."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager, suppress
from functools import partial

from bothost import handoff
from bothost._runtime.aliases import alias_of, first_events, is_alias
from bothost._runtime.cache import Head, HeadCache, size_of
from bothost._runtime.loop import RunningTurn
from bothost._runtime.outbox import StoredOutbox
from bothost.dialogue import ReplayNeeded, State
from bothost.errors import Overloaded
from bothost.limits import Limits
from bothost.messages import check_id
from bothost.secret_slots import Secrets
from bothost.store import Commit, Store
from bothost.turn import Model, Turn, fold

EVENTS_BETWEEN_SNAPSHOTS = 128
_SECRETS = "bothost.secrets"
"""The host's own key in a snapshot: the values that the events before it gave to secret slots."""

logger = logging.getLogger("bothost")


class _Queue:
    """A lock that counts those who want it, and is kept in `queues` only while there are any."""

    def __init__(self, queues: "dict[Hashable, _Queue]", key: Hashable) -> None:
        self.length = 0
        self._lock, self._queues, self._key = asyncio.Lock(), queues, key

    async def __aenter__(self) -> None:
        self._queues[self._key] = self
        self.length += 1
        try:
            await self._lock.acquire()
        except BaseException:
            self._leave()
            raise

    async def __aexit__(self, *exception: object) -> None:
        self._lock.release()
        self._leave()

    def _leave(self) -> None:
        self.length -= 1
        if not self.length:
            del self._queues[self._key]


class Conversations:
    def __init__(self, model: Model, store: Store, limits: Limits, outbox: StoredOutbox) -> None:
        self.model = model
        self.observers: list[Callable[[Turn], None]] = []
        self.before_commit: list[Callable[[Turn], None]] = []
        self._store = store
        self._limits = limits
        self._outbox = outbox
        self._heads = HeadCache()
        self._queues: dict[Hashable, _Queue] = {}
        """For each conversation, and before that for each channel's id, whose order it keeps."""
        self._admitted = 0
        self._most_admitted = 0

    @asynccontextmanager
    async def turn(self, given_id: str, channel: str | None = None) -> AsyncIterator[Turn]:
        """Hold a conversation. What the block records is committed as it ends, unless it raises.

        With a channel, the id is one of that channel's, and may stand for an alias.
        """
        self._admit(given_id, channel)
        try:
            async with self._queued((channel, given_id)):
                conversation_id = given_id
                # Asking first keeps this turn from waiting for another channel's.
                if channel and (is_alias(given_id) or given_id in self._queues):
                    conversation_id = await self.resolve(given_id, channel)
                while True:
                    async with self._queued(conversation_id), self._store.lock(conversation_id):
                        model, heads = self.model, self._heads
                        # Out of memory for the turn: after a failure, only the store knows.
                        known = heads.take(conversation_id)
                        head = await self._open(conversation_id, model, known)
                        if channel and conversation_id == given_id and head.channel != channel:
                            conversation_id = await self._choose(given_id, channel, head.channel)
                            if conversation_id != given_id:
                                heads.put(given_id, head, self._most_admitted)
                                continue
                        turn = self._begin(conversation_id, given_id, model, head)
                        with turn.secrets.in_force():
                            yield turn
                            head = await self._commit(turn, head)
                        heads.put(conversation_id, head, self._most_admitted)
                        return
        finally:
            self._admitted -= 1

    async def resolve(self, external_id: str, channel: str) -> str:
        """The id under which a channel's conversation is stored, or would be if it began now."""
        check_id(external_id)
        if is_alias(external_id):
            return alias_of(external_id, channel)
        if (head := self._heads.get(external_id)) and head.channel == channel:
            return external_id
        found = await self._store.summary(external_id)
        return await self._choose(external_id, channel, found.channel if found else None)

    async def change_model(self, model: Model) -> None:
        """Return once no turn uses the previous model."""
        self.model, self._heads = model, HeadCache()
        for key in list(self._queues):
            async with self._queued(key):
                pass

    async def _choose(self, external_id: str, channel: str, owner: str | None) -> str:
        """An alias stays in use even when the conversation that caused it is gone."""
        alias = alias_of(external_id, channel)
        is_free = owner == channel or (owner is None and not await self._store.summary(alias))
        return external_id if is_free else alias

    def _admit(self, given_id: str, channel: str | None) -> None:
        check_id(given_id)
        queue = self._queues.get((channel, given_id))
        if queue and queue.length >= self._limits.waiting_turns:
            raise Overloaded(f"{queue.length} messages already wait in this conversation.")
        if self._admitted >= self._limits.concurrent_turns:
            raise Overloaded("The bot is busy with too many messages. Try again.")
        self._admitted += 1
        self._most_admitted = max(self._most_admitted, self._admitted)

    def _queued(self, key: Hashable) -> _Queue:
        return self._queues.get(key) or _Queue(self._queues, key)

    def _begin(self, conversation_id: str, given_id: str, model: Model, head: Head) -> Turn:
        read_log = partial(self._store.events, conversation_id)
        turn = RunningTurn(conversation_id, model, read_log, head.state, head.version)
        turn.channel = head.channel
        if conversation_id != given_id and not head.version:
            turn.remarks += first_events(conversation_id, given_id)
        turn.secrets.recall(head.secrets, head.state)
        return turn

    async def _open(self, conversation_id: str, model: Model, known: Head | None) -> Head:
        store, tracker = self._store, model.tracker
        if known and await store.is_current(conversation_id, known.version, known.updated):
            return known
        stored = await store.load(conversation_id)
        start = stored.snapshot_version
        secrets, snapshot = Secrets(model.context), dict(stored.snapshot or {})
        state: State | None = tracker.initial()
        if snapshot:
            earlier = snapshot.pop(_SECRETS, None)
            is_whole = earlier is not None or not secrets.slots
            state = tracker.restore(snapshot) if is_whole else None
            secrets.add(earlier)
        if state is not None:
            with suppress(ReplayNeeded):
                state = fold(tracker, state, stored.events, start, secrets)
                version, size = start + len(stored.events), size_of(stored)
                kept = secrets.remembered()
                return Head(state, version, start, stored.channel, stored.updated, size, kept)
        log = await store.events(conversation_id)
        state = fold(tracker, tracker.initial(), log, 0, secrets)
        kept = secrets.remembered()
        return Head(state, len(log), 0, stored.channel, stored.updated, size_of(log), kept)

    async def _commit(self, turn: Turn, head: Head) -> Head:
        for annotate in self.before_commit:
            annotate(turn)
        await turn.record(*turn.remarks)
        if not turn.new_events:
            await self._outbox.add(turn.enqueued)
            return head
        await handoff.settle(turn)
        handoff.update_jobs(turn)
        tracker, started = turn.model.tracker, time.perf_counter()
        state, version = turn.state, turn.version + len(turn.new_events)
        snapshot, snapshot_version = None, head.snapshot_version
        size, secrets = head.size + size_of(turn.new_events), turn.secrets.remembered()
        if version - snapshot_version >= EVENTS_BETWEEN_SNAPSHOTS:
            snapshot, snapshot_version = tracker.snapshot(state), version
            if restored := tracker.restore(snapshot):  # lets go of the older history
                state, size = restored, size_of(snapshot)
            if turn.secrets.slots:
                snapshot = {**snapshot, _SECRETS: secrets}
        commit = Commit(
            turn.conversation_id,
            turn.version,
            turn.new_events,
            turn.channel,
            turn.message.message_id if turn.message else None,
            snapshot,
            cancel=[name for name, job in turn.jobs.items() if job is None],
            schedule=[job for job in turn.jobs.values() if job],
            keys=turn.keys,
        )
        await self._outbox.commit(turn, commit)
        turn.spend("commit", started)
        for observe in self.observers:
            try:
                observe(turn)
            except Exception:  # the turn is stored, so it must still be acknowledged
                logger.exception("The observer %r failed.", observe)
        return Head(state, version, snapshot_version, turn.channel, commit.updated, size, secrets)
