"""The Redis store."""

import logging
from contextlib import AsyncExitStack
from typing import Any

from msgspec.structs import replace
from pydantic import PositiveFloat

from bothost.errors import Conflict
from bothost.events import Event
from bothost.jsonio import dumps, loads, loads_as
from bothost.store import Commit, Job, Stored, Summary
from bothost_stores.base import Peers, SharedStore
from bothost_stores.outage import MOVED_ON
from bothost_stores.redis import scripts
from bothost_stores.redis.peers import RedisPeers
from bothost_stores.redis.server import RedisServer
from bothost_stores.settings import RedisSettings, StoreSettings

logger = logging.getLogger("bothost")


class RedisStoreSettings(RedisSettings, StoreSettings):
    record_exp: PositiveFloat | None = None
    """Rasa's spelling of `expire_days`, in seconds."""

    @property
    def lifetime(self) -> float | None:
        return super().lifetime or self.record_exp


class RedisStore(SharedStore):
    settings: RedisStoreSettings

    def prepare(self) -> None:
        super().prepare()
        self._server = RedisServer(self.settings, self.context.root, "The store")

    async def load(self, conversation_id: str) -> Stored:
        summary, snapshot, start, events = await self._run(scripts.LOAD, conversation_id)
        if summary is None:
            return Stored()
        last, state = loads_as(Summary, summary), loads(snapshot or b"null")
        return Stored(last.channel, state, int(start or 0), list(map(loads, events)), last.updated)

    async def events(self, conversation_id: str, since: int = 0) -> list[Event]:
        return list(map(loads, await self._run(scripts.EVENTS, conversation_id, since)))

    async def answer(self, conversation_id: str, message_id: str) -> list[Event] | None:
        events = await self._run(scripts.ANSWER, conversation_id, message_id)
        return list(map(loads, events)) or None

    async def summary(self, conversation_id: str) -> Summary | None:
        found = await self._run(scripts.SUMMARY, conversation_id)
        return loads_as(Summary, found) if found else None

    async def conversations(self, limit: int = 100, after: Summary | None = None) -> list[Summary]:
        place = (after.updated, after.conversation_id) if after else ("+inf", "")
        page = await self._run(scripts.CONVERSATIONS, limit, *place)
        return [loads_as(Summary, found) for found in page]

    async def delete(self, conversation_id: str) -> bool:
        return bool(await self._run(scripts.DELETE, conversation_id))

    async def commit(self, commit: Commit) -> None:
        version = commit.expected_version + len(commit.events)
        is_stored = await self._run(
            scripts.COMMIT,
            commit.conversation_id,
            commit.expected_version,
            dumps(Summary(commit.conversation_id, commit.channel, version, commit.updated)),
            commit.updated,
            commit.message_id or "",
            "" if commit.snapshot is None else dumps(commit.snapshot),
            len(commit.events),
            len(commit.cancel),
            *map(dumps, commit.events),
            *commit.cancel,
            *map(_encode, commit.schedule),
        )
        if not is_stored:
            raise Conflict(MOVED_ON)
        self._server.outage.end()

    async def claim(self, kind: str, now: float, lease: float, limit: int) -> list[Job]:
        jobs = await self._run(scripts.CLAIM, kind, now, now + lease, limit)
        return [loads_as(Job, job) for job in jobs]

    async def schedule(self, job: Job) -> None:
        await self._run(scripts.SCHEDULE, _encode(job))

    async def cancel(self, conversation_id: str, name: str) -> None:
        await self._run(scripts.CANCEL, conversation_id, name)

    async def finish(self, job: Job) -> None:
        await self._run(scripts.FINISH, _encode(job))

    async def _open(self, stack: AsyncExitStack) -> str:
        await self._server.open(stack)
        if risk := await self._risk():
            logger.warning(
                "%s may lose acknowledged turns: %s. Run it with 'appendonly yes', "
                "'appendfsync always' and 'maxmemory-policy noeviction'.",
                self._server.title,
                risk,
            )
        return f"{self._server.prefix}{self._server.db}"

    async def _own_peers(self, stack: AsyncExitStack) -> Peers:
        return await RedisPeers(self._server, self._identity).join(stack)

    async def _expire(self, conversations: list[Summary]) -> None:
        pairs = ((summary.conversation_id, summary.updated) for summary in conversations)
        await self._run(scripts.EXPIRE, *(value for pair in pairs for value in pair))

    def _describe_data(self) -> str:
        return str(self._server)

    async def _run(self, script: str, *arguments: str | bytes | float) -> Any:
        return await self._server.run(scripts.COMMON + script, *arguments)

    async def _risk(self) -> str | None:
        from redis import ResponseError

        client = self._server.client
        with self._server.calling():
            try:
                found = await client.config_get("append*") | await client.config_get("maxmemory*")
            except ResponseError:
                return "its settings cannot be read"
        for name, safe in [("appendonly", "yes"), ("appendfsync", "always")]:
            if found.get(name) != safe:
                return f"its {name} is '{found.get(name)}'"
        evicts = found.get("maxmemory-policy", "").startswith("allkeys")
        return "it evicts keys when it is full" if evicts else None


def _encode(job: Job) -> bytes:
    """The same before and after a round trip, since `finish` compares the bytes."""
    return dumps(replace(job, due=float(job.due)))
