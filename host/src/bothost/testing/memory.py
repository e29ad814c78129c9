"""A store for tests."""

import math
from dataclasses import dataclass, field
from itertools import islice

from bothost.errors import Conflict
from bothost.events import Event
from bothost.jsonio import dumps, loads, loads_as
from bothost.store import Commit, Item, Job, Match, Store, Stored, Summary


@dataclass
class _Conversation:
    events: list[bytes] = field(default_factory=list)
    answers: dict[str, slice] = field(default_factory=dict)
    channel: str | None = None
    snapshot: bytes = b"null"
    snapshot_version: int = 0
    updated: float = 0.0
    keys: dict[str, tuple[float, int]] = field(default_factory=dict)
    """The time and the version at which each was given."""


@dataclass
class _Waiting:
    content: bytes
    hidden_until: float = -math.inf


class MemoryStore(Store):
    """Keeps JSON, as a real store would. Give one to two bots in turn to test a restart."""

    def __init__(self, name: str = "memory", *unused: object) -> None:
        self.name = name
        self._conversations: dict[str, _Conversation] = {}
        self._jobs: dict[tuple[str, str], _Waiting] = {}
        self._items: dict[str, dict[str, bytes]] = {}

    async def load(self, conversation_id: str) -> Stored:
        kept = self._find(conversation_id)
        events = await self.events(conversation_id, kept.snapshot_version)
        snapshot = loads(kept.snapshot)
        return Stored(kept.channel, snapshot, kept.snapshot_version, events, kept.updated)

    async def events(self, conversation_id: str, since: int = 0) -> list[Event]:
        return [loads(event) for event in self._find(conversation_id).events[since:]]

    async def summary(self, conversation_id: str) -> Summary | None:
        return self._summarize(conversation_id) if conversation_id in self._conversations else None

    async def conversations(self, limit: int = 100, after: Summary | None = None) -> list[Summary]:
        newest_first = sorted(map(self._summarize, self._conversations), key=_place, reverse=True)
        return [s for s in newest_first if after is None or _place(s) < _place(after)][:limit]

    async def delete(self, conversation_id: str) -> bool:
        self._jobs = {key: job for key, job in self._jobs.items() if key[0] != conversation_id}
        self._items.pop(conversation_id, None)
        return self._conversations.pop(conversation_id, None) is not None

    async def commit(self, commit: Commit) -> None:
        commit = loads_as(Commit, dumps(commit))  # what is not JSON fails before any change
        kept = self._find(commit.conversation_id)
        if len(kept.events) != commit.expected_version:
            raise Conflict("The conversation has moved on. Send the message again.")
        self._conversations[commit.conversation_id] = kept
        kept.events += map(dumps, commit.events)
        kept.channel, kept.updated = commit.channel, commit.updated
        if commit.message_id is not None:
            span = slice(commit.expected_version, len(kept.events))
            kept.answers.setdefault(commit.message_id, span)
        if commit.snapshot is not None:
            kept.snapshot, kept.snapshot_version = dumps(commit.snapshot), len(kept.events)
        for name in commit.cancel:
            self._jobs.pop((commit.conversation_id, name), None)
        for item_id in commit.dequeue:
            self._items.get(commit.conversation_id, {}).pop(item_id, None)
        self._add(commit.enqueue, commit.schedule)
        kept.keys |= dict.fromkeys(commit.keys, (commit.updated, len(kept.events)))

    async def answer(self, conversation_id: str, message_id: str) -> list[Event] | None:
        kept = self._find(conversation_id)
        span = kept.answers.get(message_id)
        return None if span is None else [loads(event) for event in kept.events[span]]

    async def claim(self, kind: str, now: float, lease: float, limit: int) -> list[Job]:
        visible = (loads_as(Job, w.content) for w in self._jobs.values() if w.hidden_until <= now)
        due = [job for job in visible if job.kind == kind and job.due <= now]
        taken = sorted(due, key=lambda job: job.due)[:limit]
        for job in taken:
            self._jobs[job.conversation_id, job.name].hidden_until = now + lease
        return taken

    async def schedule(self, job: Job) -> None:
        self._add([], [job])

    async def cancel(self, conversation_id: str, name: str) -> None:
        self._jobs.pop((conversation_id, name), None)

    async def finish(self, job: Job) -> None:
        key = (job.conversation_id, job.name)
        kept = self._jobs.get(key)
        if kept and kept.hidden_until > -math.inf and loads_as(Job, kept.content) == job:
            del self._jobs[key]

    async def enqueue(self, items: list[Item], job: Job | None = None) -> None:
        dumps((items, job))  # what is not JSON fails before any change
        self._add(items, [job] if job else [])

    async def peek(self, conversation_id: str, queue: str, limit: int) -> list[Item]:
        items = (loads_as(Item, item) for item in self._items.get(conversation_id, {}).values())
        return list(islice((item for item in items if item.queue == queue), limit))

    async def dequeue(self, conversation_id: str, item_id: str) -> None:
        self._items.get(conversation_id, {}).pop(item_id, None)

    async def find(self, key: str, limit: int) -> list[Match]:
        found = [(*c.keys[key], id_) for id_, c in self._conversations.items() if key in c.keys]
        return [Match(id_, version) for _, version, id_ in sorted(found, reverse=True)[:limit]]

    def _add(self, items: list[Item], jobs: list[Job]) -> None:
        for item in items:
            self._items.setdefault(item.conversation_id, {})[item.id] = dumps(item)
        for job in jobs:
            self._jobs[job.conversation_id, job.name] = _Waiting(dumps(job))

    def _find(self, conversation_id: str) -> _Conversation:
        return self._conversations.get(conversation_id) or _Conversation()

    def _summarize(self, conversation_id: str) -> Summary:
        kept = self._conversations[conversation_id]
        return Summary(conversation_id, kept.channel, len(kept.events), kept.updated)


def _place(summary: Summary) -> tuple[float, str]:
    return summary.updated, summary.conversation_id
