"""The MongoDB store."""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from itertools import compress
from operator import itemgetter
from typing import Any

from pymongo import AsyncMongoClient, ReadPreference, WriteConcern
from pymongo.errors import DocumentTooLarge, PyMongoError
from pymongo.read_concern import ReadConcern

from bothost import BotError
from bothost.errors import Conflict, Refusal
from bothost.events import Event
from bothost.jsonio import dumps, loads, loads_as
from bothost.store import Commit, Item, Job, Match, Stored, Summary
from bothost_stores.base import Peers, SharedStore
from bothost_stores.mongodb.documents import (
    Document,
    Documents,
    changed_jobs,
    job_identity,
    literals,
    visible,
)
from bothost_stores.mongodb.peers import MongoPeers
from bothost_stores.mongodb.server import MongoServer, MongoSettings, cause_of
from bothost_stores.outage import MOVED_ON, Outage, cancellable
from bothost_stores.upgrade import refuse_newer

FORMAT = 1
EVENTS_IN_A_RECORD = 200
"""A document holds 16 MB, and an import commits a whole conversation at once."""
PLACES_IN_A_REVISION = 2**20


class MongoStore(SharedStore):
    settings: MongoSettings

    def prepare(self) -> None:
        super().prepare()
        self._server = self._location = MongoServer(self.settings)
        self._outage = Outage(f"The store ({self._server})")
        self._claiming = asyncio.Lock()

    async def load(self, conversation_id: str) -> Stored:
        with self._calling():
            head = await self._heads.find_one({"_id": conversation_id}, {"jobs": False})
            if not (head and head["version"]):
                return Stored()
            snapshot, start = loads(head.get("snapshot", b"null")), head.get("snapshot_version", 0)
            events = await self._log(head, start)
        return Stored(head["channel"], snapshot, start, events, head["updated"])

    async def events(self, conversation_id: str, since: int = 0) -> list[Event]:
        with self._calling():
            head = await self._documents.head(conversation_id)
            return await self._log(head, since) if head else []

    async def answer(self, conversation_id: str, message_id: str) -> list[Event] | None:
        with self._calling():
            head = await self._documents.head(conversation_id)
            return (head and await self._events(head, message_id=message_id)) or None

    async def summary(self, conversation_id: str) -> Summary | None:
        with self._calling():
            head = await self._documents.head(conversation_id)
        return _summary(head) if head and head["version"] else None

    async def conversations(self, limit: int = 100, after: Summary | None = None) -> list[Summary]:
        wanted: Document = {"updated": {"$lte": after.updated if after else float("inf")}}
        if after:
            wanted["$nor"] = [{"updated": after.updated, "_id": {"$gte": after.conversation_id}}]
        page = self._heads.find(wanted, ["channel", "version", "updated"], limit=limit)
        with self._calling():
            return [_summary(head) async for head in page.sort({"updated": -1, "_id": -1})]

    async def delete(self, conversation_id: str) -> bool:
        with self._calling():
            while head := await self._documents.head(conversation_id):
                if await self._documents.erase(head):
                    return bool(head["version"])
        return False

    async def commit(self, commit: Commit) -> None:
        records, version = _event_records(commit), commit.expected_version + len(commit.events)
        fields: Document = {
            "version": version,
            "channel": commit.channel,
            "updated": commit.updated,
        }
        if commit.snapshot is not None:
            fields |= {"snapshot": dumps(commit.snapshot), "snapshot_version": version}
        update = literals(fields) | changed_jobs(commit.cancel, commit.schedule)
        read = self._documents.head if commit.expected_version else self._documents.create_head
        with self._calling():
            while True:
                head = await read(commit.conversation_id)
                if not head or head["version"] != commit.expected_version:
                    raise Conflict(MOVED_ON)
                if await self._change(head, update, records, commit.enqueue, commit.dequeue):
                    return self._outage.end()

    async def claim(self, kind: str, now: float, lease: float, limit: int) -> list[Job]:
        async def take(conversation_id: str, job: Document) -> bool:
            leased = {"$set": {"jobs.$.available": now + lease, "jobs.$.claimed": True}}
            found = {"_id": conversation_id, "jobs": {"$elemMatch": job}}
            return bool((await self._heads.update_one(found, leased)).matched_count)

        is_due = {"kind": kind, "available": {"$lte": now}}
        oldest: list[Document] = [
            {"$match": {"jobs": {"$elemMatch": is_due}}},
            {"$project": {"jobs": True}},
            {"$unwind": "$jobs"},
            {"$match": {f"jobs.{key}": value for key, value in is_due.items()}},
            {"$sort": {"jobs.due": 1}},
            {"$limit": limit},
        ]
        async with self._claiming:
            with self._calling():
                due = await (await self._heads.aggregate(oldest)).to_list()
                taken = await asyncio.gather(*(take(head["_id"], head["jobs"]) for head in due))
        return [loads_as(Job, head["jobs"]["body"]) for head in compress(due, taken)]

    async def schedule(self, job: Job) -> None:
        await self._add_work(job.conversation_id, [], [job])

    async def cancel(self, conversation_id: str, name: str) -> None:
        await self._remove_job(conversation_id, name=name)

    async def finish(self, job: Job) -> None:
        await self._remove_job(job.conversation_id, claimed=True, **job_identity(job))

    async def enqueue(self, items: list[Item], job: Job | None = None) -> None:
        if owner := items[0] if items else job:
            await self._add_work(owner.conversation_id, items, [job] if job else [])

    async def peek(self, conversation_id: str, queue: str, limit: int) -> list[Item]:
        with self._calling():
            if not (head := await self._documents.head(conversation_id)):
                return []
            # Of changes made since the head was read, a later one might show without an earlier.
            known = {"$lt": head["revision"] * PLACES_IN_A_REVISION}
            wanted = visible(head) | {"queue": queue, "place": known}
            found = await self._records.find(wanted, limit=limit).sort("place").to_list()
        return [loads_as(Item, record["body"]) for record in found]

    async def dequeue(self, conversation_id: str, item_id: str) -> None:
        with self._calling():
            await self._records.delete_many({"conversation": conversation_id, "item": item_id})

    async def find(self, key: str, limit: int) -> list[Match]:
        matches: dict[str, Match] = {}
        wanted = {"keys": key, "keyed": {"$exists": True}}
        with self._calling():
            async with self._records.find(wanted, {"body": False}).sort("keyed", -1) as records:
                async for record in records:
                    name = record["conversation"]
                    head = None if name in matches else await self._documents.head(name)
                    if head and await self._records.find_one(
                        {"$and": [visible(head), {"_id": record["_id"]}]}, ["_id"]
                    ):
                        matches[name] = Match(name, record["end"])
                    if len(matches) == limit:
                        break
        return [*matches.values()]

    async def _log(self, head: Document, since: int) -> list[Event]:
        if (count := head["version"] - since) <= 0:
            return []
        events = await self._events(head, end={"$gt": since, "$lte": head["version"]})
        if len(events) < count:  # it is being deleted
            raise Conflict(MOVED_ON)
        return events[-count:]

    async def _events(self, head: Document, **wanted: Any) -> list[Event]:
        # Sorted here, or the server may choose the index that gives the order and read the log.
        found = await self._records.find(visible(head) | wanted).to_list()
        return [e for r in sorted(found, key=itemgetter("end")) for e in loads(r["body"])]

    async def _add_work(self, conversation_id: str, items: list[Item], jobs: list[Job]) -> None:
        update, is_added = changed_jobs([], jobs), False
        with self._calling():
            while not is_added:
                head = await self._documents.create_head(conversation_id)
                is_added = await self._change(head, update, [], items, [])

    async def _change(
        self,
        head: Document,
        update: Document,
        records: list[Document],
        enqueue: list[Item],
        dequeue: list[str],
    ) -> bool:
        """An item that is enqueued again gets a new record, in the place of its old one."""
        items, old = {item.id: item for item in enqueue}, []
        if items or dequeue:
            named = {"conversation": head["_id"], "item": {"$in": [*items, *dequeue]}}
            old = await self._records.find(visible(head) | named, ["item", "place"]).to_list()
        places = {r["item"]: r["place"] for r in old if r["item"] not in dequeue}
        queued = [
            {
                "conversation": head["_id"],
                "item": item.id,
                "queue": item.queue,
                "place": places.get(item.id, place),
                "body": dumps(item),
            }
            for place, item in enumerate(items.values(), head["revision"] * PLACES_IN_A_REVISION)
        ]
        removed = [record["_id"] for record in old]
        return await self._documents.change(head, update, records + queued, removed)

    async def _remove_job(self, conversation_id: str, **fields: Any) -> None:
        with self._calling():
            await self._heads.update_one({"_id": conversation_id}, {"$pull": {"jobs": fields}})

    async def _open(self, stack: AsyncExitStack) -> str:
        try:
            client: AsyncMongoClient[Any] = AsyncMongoClient(**self._server.options)
            stack.push_async_callback(client.close)
            self._heads = client[self._server.db].get_collection(
                f"bothost_{self.settings.collection}",
                read_preference=ReadPreference.PRIMARY,
                read_concern=ReadConcern("majority"),
                write_concern=WriteConcern("majority", j=True),
            )
            self._documents = Documents(self._heads)
            self._records = self._documents.records
            refuse_newer(await self._write_format(), FORMAT)
            await self._documents.create_indexes()
        except (BotError, PyMongoError, OSError, ValueError) as error:
            message = f"The store ({self._server}) cannot be used. {cause_of(error)}"
            raise BotError(message) from None
        return f"{self._server.db}.{self._heads.name}"

    async def _write_format(self) -> int:
        update = {"$max": {"number": FORMAT}, "$currentDate": {"checked": True}}
        found: Any = await self._heads["format"].find_one_and_update(
            {"_id": "format"}, update, upsert=True, return_document=True
        )
        return int(found["number"])

    async def _probe(self) -> None:
        with self._calling():
            await self._write_format()
        self._outage.end()

    async def _own_peers(self, stack: AsyncExitStack) -> Peers:
        return await MongoPeers(self._heads, self._calling).join()

    async def _expire(self, conversations: list[Summary]) -> None:
        with self._calling():
            for summary in conversations:
                head = await self._documents.head(summary.conversation_id)
                if head and not await self._records.find_one(visible(head) | {"end": None}):
                    await self._documents.erase(head, updated=summary.updated, jobs=[])

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            with cancellable():
                yield
        except DocumentTooLarge:
            raise Refusal("This is too large to store: MongoDB takes 16 MB at once.") from None
        except PyMongoError as error:
            raise self._outage.report(cause_of(error)) from None


def _summary(head: Document) -> Summary:
    return Summary(head["_id"], head["channel"], head["version"], head["updated"])


def _event_records(commit: Commit) -> list[Document]:
    about = {"message_id": commit.message_id} if commit.message_id else {}
    records: list[Document] = []
    for start in range(0, len(commit.events), EVENTS_IN_A_RECORD):
        events = commit.events[start : start + EVENTS_IN_A_RECORD]
        end = commit.expected_version + start + len(events)
        records.append({"end": end, "body": dumps(events), **about})
    if commit.keys:
        keyed = {"keys": commit.keys, "keyed": commit.updated}
        records[-1] |= {"conversation": commit.conversation_id, **keyed}
    return records
