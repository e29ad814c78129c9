"""A store for tests."""

import math
from dataclasses import dataclass, field

from bothost.errors import Conflict
from bothost.events import Event
from bothost.jsonio import dumps, loads, loads_as
from bothost.store import Commit, Job, Store, Stored, Summary


@dataclass
class _Conversation:
    events: list[bytes] = field(default_factory=list)
    answers: dict[str, slice] = field(default_factory=dict)
    channel: str | None = None
    snapshot: bytes = b"null"
    snapshot_version: int = 0
    updated: float = 0.0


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
        for job in commit.schedule:
            await self.schedule(job)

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
        self._jobs[job.conversation_id, job.name] = _Waiting(dumps(job))

    async def cancel(self, conversation_id: str, name: str) -> None:
        self._jobs.pop((conversation_id, name), None)

    async def finish(self, job: Job) -> None:
        key = (job.conversation_id, job.name)
        kept = self._jobs.get(key)
        if kept and kept.hidden_until > -math.inf and loads_as(Job, kept.content) == job:
            del self._jobs[key]

    def _find(self, conversation_id: str) -> _Conversation:
        return self._conversations.get(conversation_id) or _Conversation()

    def _summarize(self, conversation_id: str) -> Summary:
        kept = self._conversations[conversation_id]
        return Summary(conversation_id, kept.channel, len(kept.events), kept.updated)


def _place(summary: Summary) -> tuple[float, str]:
    return summary.updated, summary.conversation_id
