"""Change a conversation all at once, on a server that can only change one document at once.

A conversation has one *head*, with its version, snapshot and jobs. Its events and its items are
*records*. A change first inserts its records, which nobody sees yet. It then updates the head, if
that is still at the revision that it read, to name the records that it adds and removes. That one
update is the commit. The next change *settles* it: it marks the added records as confirmed and
deletes the removed ones, so the head need not name them any more. Settling inserts nothing, so it
does no harm to do it twice or late.
"""

from collections.abc import Iterable
from typing import Any, cast

from bson import ObjectId
from msgspec.structs import replace
from pymongo import DeleteMany, IndexModel, InsertOne, UpdateMany
from pymongo.asynchronous.collection import AsyncCollection
from pymongo.errors import DocumentTooLarge

from bothost.jsonio import dumps
from bothost.store import Job

Document = dict[str, Any]

LARGEST_BODY = 16_000_000
_SMALL_FIELDS = {"snapshot": False, "jobs": False}


class Documents:
    def __init__(self, heads: AsyncCollection[Any]) -> None:
        self.heads, self.records = heads, heads["records"]

    async def create_indexes(self) -> None:
        def index(*keys: str) -> IndexModel:
            return IndexModel(keys, partialFilterExpression={keys[-1]: {"$exists": True}})

        await self.heads.create_indexes(
            [IndexModel(["updated", "_id"]), IndexModel(["jobs.kind", "jobs.available"])]
        )
        await self.records.create_indexes(
            [
                IndexModel(["log", "end"]),
                index("log", "message_id"),
                index("log", "queue", "place"),
                index("conversation", "item"),
                index("keys", "keyed"),
            ]
        )

    async def head(self, conversation_id: str) -> Document | None:
        return await self.heads.find_one({"_id": conversation_id}, _SMALL_FIELDS)

    async def create_head(self, conversation_id: str) -> Document:
        """It comes before any record, so that a deletion finds even those of a failed change."""
        new = {"$setOnInsert": _blank_head()}
        head = await self.heads.find_one_and_update(
            {"_id": conversation_id}, new, _SMALL_FIELDS, upsert=True, return_document=True
        )
        return cast(Document, head)

    async def change(
        self, head: Document, update: Document, added: list[Document], removed: list[ObjectId]
    ) -> bool:
        """Return whether the head was unchanged, and so the change was made."""
        if any(len(record["body"]) > LARGEST_BODY for record in added):
            raise DocumentTooLarge("a record")
        added = [{**record, "_id": ObjectId(), "log": head["log"]} for record in added]
        ids = [record["_id"] for record in added]
        await self._write([*_settling(head), *map(InsertOne, added)])
        bookkeeping = {"revision": head["revision"] + 1, "added": ids, "removed": removed}
        stage = {"$set": literals(bookkeeping) | update}
        if (await self.heads.update_one(_unchanged(head), [stage])).matched_count:
            return True
        await self.records.delete_many({"_id": {"$in": ids}})
        return False

    async def erase(self, head: Document, **conditions: Any) -> bool:
        """Like `change`. The head goes last, so that trying again finds what a crash left."""
        await self._write(_settling(head))
        blank = _blank_head() | {"erased": head["log"]}
        if not (await self.heads.replace_one(_unchanged(head) | conditions, blank)).matched_count:
            return False
        await self._write(_settling(blank))
        await self.heads.delete_one(_unchanged(blank | {"_id": head["_id"]}) | {"jobs": []})
        return True

    async def _write(self, writes: list[Any]) -> None:
        if writes:
            await self.records.bulk_write(writes)


def _blank_head() -> Document:
    """`log` tells the records from those of a deleted conversation that had the same id."""
    return {"log": ObjectId(), "revision": 0, "version": 0, "added": [], "removed": [], "jobs": []}


def visible(head: Document) -> Document:
    """A filter for the records that count."""
    is_committed = [{"confirmed": True}, {"_id": {"$in": head["added"]}}]
    return {"log": head["log"], "$or": is_committed, "_id": {"$nin": head["removed"]}}


def literals(values: Document) -> Document:
    """In an update, a text that starts with $ would otherwise name a field."""
    return {key: {"$literal": value} for key, value in values.items()}


def changed_jobs(cancel: Iterable[str], schedule: Iterable[Job]) -> Document:
    """An update that keeps what has meanwhile happened to the head's other jobs."""
    new = {
        job.name: {"name": job.name, "kind": job.kind, "available": job.due, **job_identity(job)}
        for job in schedule
    }
    is_kept = {"$not": {"$in": ["$$this.name", {"$literal": [*cancel, *new]}]}}
    kept = {"$filter": {"input": "$jobs", "cond": is_kept}}
    return {"jobs": {"$concatArrays": [kept, {"$literal": [*new.values()]}]}}


def job_identity(job: Job) -> Document:
    """The same before and after a round trip."""
    return {"due": job.due, "body": dumps(replace(job, due=float(job.due)))}


def _unchanged(head: Document) -> Document:
    return {key: head[key] for key in ("_id", "log", "revision")}


def _settling(head: Document) -> list[Any]:
    writes: list[Any] = []
    if head["added"]:
        writes.append(UpdateMany({"_id": {"$in": head["added"]}}, {"$set": {"confirmed": True}}))
    if head["removed"]:
        writes.append(DeleteMany({"_id": {"$in": head["removed"]}}))
    if head["revision"] == 0 and "erased" in head:
        writes.append(DeleteMany({"log": head["erased"]}))
    return writes
