"""Reach the other processes through MongoDB. Leases go by the server's clock."""

import asyncio
import time
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any, Self

from pymongo import DeleteMany, UpdateOne, WriteConcern
from pymongo.asynchronous.collection import AsyncCollection
from pymongo.read_concern import ReadConcern

from bothost.errors import StoreUnavailable
from bothost_stores.locks import LEASE_SECONDS, RENEW_SECONDS, ServerLocks

POLL_SECONDS = 0.05

_LEASE_END = {"$add": ["$$NOW", LEASE_SECONDS * 1000]}
_HAS_RUN_OUT = {"$lt": ["$until", "$$NOW"]}


class MongoPeers:
    """Each lock is a document, and so is each process's inbox."""

    def __init__(
        self, parent: AsyncCollection[Any], calling: Callable[[], AbstractContextManager[None]]
    ) -> None:
        # Neither needs to outlast a crash of the server.
        quick = parent.with_options(write_concern=WriteConcern(1), read_concern=ReadConcern())
        self._locks, self._inboxes = quick["locks"], quick["inboxes"]
        self._calling = calling
        self._id = uuid.uuid4().hex
        self.locks = ServerLocks(self._exchange)

    async def join(self) -> Self:
        with self._calling():
            for collection in (self._locks, self._inboxes):  # clears up after a killed process
                await collection.create_index("until", expireAfterSeconds=0)
            await self._renew_inbox()
        return self

    async def publish(self, content: bytes) -> None:
        others = {"_id": {"$ne": self._id}, "$expr": {"$not": _HAS_RUN_OUT}}
        with self._calling():
            await self._inboxes.update_many(others, {"$push": {"messages": content}})

    async def listen(self, hear: Callable[[bytes], None]) -> None:
        filled, renewed = {"_id": self._id, "messages": {"$exists": True}}, time.monotonic()
        while True:
            with suppress(StoreUnavailable), self._calling():
                if time.monotonic() > renewed + RENEW_SECONDS:
                    await self._renew_inbox()
                    renewed = time.monotonic()
                inbox = await self._inboxes.find_one_and_update(filled, {"$unset": {"messages": 1}})
                for content in inbox["messages"] if inbox else ():
                    hear(content)
            await asyncio.sleep(POLL_SECONDS)

    async def _renew_inbox(self) -> None:
        renewal = [{"$set": {"until": _LEASE_END}}]
        await self._inboxes.update_one({"_id": self._id}, renewal, upsert=True)

    async def _exchange(self, release: set[int], take: set[int]) -> set[int]:
        is_free = {"$or": [{"$eq": ["$owner", self._id]}, _HAS_RUN_OUT]}
        ours = {"_id": "$_id", "owner": self._id, "until": _LEASE_END}
        attempt = [{"$replaceWith": {"$cond": [is_free, ours, "$$ROOT"]}}]
        writes: list[Any] = [UpdateOne({"_id": key}, attempt, upsert=True) for key in take]
        if release:
            writes.append(DeleteMany({"_id": {"$in": [*release]}, "owner": self._id}))
        with self._calling():
            await self._locks.bulk_write(writes)
            held = {"_id": {"$in": [*take]}, "owner": self._id}
            return set(await self._locks.distinct("_id", held)) if take else set()
