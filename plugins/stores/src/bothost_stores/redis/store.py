"""The Redis store."""

import logging
import re
from contextlib import AsyncExitStack
from typing import Any

from msgspec.structs import replace
from pydantic import PositiveFloat

from bothost import BotError
from bothost.errors import Conflict
from bothost.events import Event
from bothost.jsonio import dumps, loads, loads_as
from bothost.store import Commit, Item, Job, Match, Stored, Summary
from bothost_stores.base import Peers, SharedStore
from bothost_stores.outage import MOVED_ON
from bothost_stores.redis import scripts
from bothost_stores.redis_peers import RedisPeers
from bothost_stores.redis_server import RedisServer
from bothost_stores.settings import RedisSettings, StoreSettings
from bothost_stores.upgrade import convert_jobs, refuse_newer

FORMAT = 2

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
        self._server = self._location = RedisServer(self.settings, self.context.root, "The store")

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
            dumps({"keys": commit.keys, "cancel": commit.cancel, "dequeue": commit.dequeue}),
            len(commit.events),
            *map(dumps, commit.events),
            *map(dumps, commit.enqueue),
            *map(_encode, commit.schedule),
        )
        if not is_stored:
            raise Conflict(MOVED_ON)
        self._server.outage.end()

    async def claim(self, kind: str, now: float, lease: float, limit: int) -> list[Job]:
        jobs = await self._run(scripts.CLAIM, kind, now, now + lease, limit)
        return [loads_as(Job, job) for job in jobs]

    async def schedule(self, job: Job) -> None:
        await self._run(scripts.ADD_WORK, _encode(job))

    async def cancel(self, conversation_id: str, name: str) -> None:
        await self._run(scripts.CANCEL, conversation_id, name)

    async def finish(self, job: Job) -> None:
        await self._run(scripts.FINISH, _encode(job))

    async def enqueue(self, items: list[Item], job: Job | None = None) -> None:
        await self._run(scripts.ADD_WORK, *map(dumps, items), *([_encode(job)] if job else []))

    async def peek(self, conversation_id: str, queue: str, limit: int) -> list[Item]:
        items = await self._run(scripts.PEEK, conversation_id, queue, limit)
        return [loads_as(Item, item) for item in items]

    async def dequeue(self, conversation_id: str, item_id: str) -> None:
        await self._run(scripts.DEQUEUE, conversation_id, item_id)

    async def find(self, key: str, limit: int) -> list[Match]:
        matches = await self._run(scripts.FIND, key, limit)
        return [Match(id_.decode(), int(version)) for id_, version in matches]

    async def _open(self, stack: AsyncExitStack) -> str:
        from redis import RedisError

        await self._server.open(stack)
        try:
            await self._migrate()
        except (BotError, RedisError, OSError) as error:
            raise BotError(f"{self._server.title} cannot be used. {error}") from None
        if risk := await self._risk():
            logger.warning(
                "%s may lose acknowledged turns: %s. Run it with 'appendonly yes', "
                "'appendfsync always' and 'maxmemory-policy noeviction'.",
                self._server.title,
                risk,
            )
        return f"{self._server.prefix}{self._server.db}"

    async def _migrate(self) -> None:
        """Format 1 has no number. Several processes may do this at once."""
        client, prefix = self._server.client, self._server.prefix
        found = int(await client.get(f"{prefix}format") or 1)
        refuse_newer(found, FORMAT)
        if found < FORMAT:
            pattern = re.sub(r"[][*?\\]", r"\\\g<0>", prefix) + "jobs:*"
            async for key in client.scan_iter(pattern, count=1000):
                jobs = [loads_as(Job, job) for job in await client.hvals(key)]
                for job, item, name, version, updated in convert_jobs(jobs):
                    values = job.conversation_id, job.name, name or "", version, updated
                    await self._run(scripts.CONVERT_JOB, *values, *([dumps(item)] if item else []))
            await client.set(f"{prefix}format", FORMAT)

    async def _probe(self) -> None:
        with self._server.calling():  # a server that is full or read-only refuses even this
            await self._server.client.set(f"{self._server.prefix}format", FORMAT, nx=True)
        self._server.outage.end()

    async def _own_peers(self, stack: AsyncExitStack) -> Peers:
        return await RedisPeers(self._server, self._identity).join(stack)

    async def _expire(self, conversations: list[Summary]) -> None:
        pairs = ((summary.conversation_id, summary.updated) for summary in conversations)
        await self._run(scripts.EXPIRE, *(value for pair in pairs for value in pair))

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
