"""What the store changes. The writes that wait together share one transaction.

A transaction that does more than append turns first locks the counter. So only one at a time
changes jobs and queues, none deadlock, and the counter's numbers become visible in order.
"""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import sqlalchemy as sa
from msgspec.structs import asdict

from bothost.errors import Conflict
from bothost.jsonio import JsonObject, dumps
from bothost.store import Commit, Item, Job, Summary
from bothost_stores.outage import MOVED_ON
from bothost_stores.sql import reads
from bothost_stores.sql.schema import (
    broadcasts,
    commits,
    given,
    is_given,
    items,
    jobs,
    keys,
    schema,
)

Step = tuple[str, JsonObject]
"""A statement's name in `_statements`, and its values."""
Write = list[Step] | Callable[[sa.Connection], Any]

_WITHOUT_LOCK = {"append", "add key", "sweep broadcasts"}
_NUMBERED = {"enqueue": "position", "broadcast": "number"}
_COUNT = schema.update().values(counter=schema.c.counter + sa.bindparam("count"))
_COUNTER = sa.select(schema.c.counter)
_HIDE = jobs.update().where(
    jobs.c.conversation_id == sa.bindparam("owner"), jobs.c.name == sa.bindparam("job")
)


@cache
def _statements(dialect: str) -> dict[str, Any]:
    """In the order in which a write's steps take effect."""

    def upsert(table: sa.Table, *columns: str) -> Any:
        insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
        if dialect == "mysql":
            return insert.on_duplicate_key_update({c: insert.inserted[c] for c in columns})
        changes = {column: insert.excluded[column] for column in columns}
        return insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes)

    # The lock is against a deletion, which would leave this commit without a beginning.
    version = reads.latest(commits.c.to_version).with_for_update(read=True, key_share=True)
    follows = sa.func.coalesce(version.scalar_subquery(), 0) == given(commits.c.from_version)
    row = sa.select(*map(given, commits.c)).where(follows)
    append = commits.insert().from_select(commits.c.keys(), row)
    is_the_job = is_given(*jobs.c[Job.__struct_fields__])
    return {
        "append": append.execution_options(preserve_rowcount=True),
        "add key": upsert(keys, "version", "updated"),
        "finish": jobs.delete().where(is_the_job, jobs.c.hidden_until.is_not(None)),
        "cancel": jobs.delete().where(is_given(jobs.c.conversation_id, jobs.c.name)),
        "schedule": upsert(jobs, "kind", "due", "hidden_until", "payload"),
        "dequeue": items.delete().where(is_given(items.c.conversation_id, items.c.id)),
        "enqueue": upsert(items, "queue", "created", "payload"),
        "broadcast": broadcasts.insert(),
        "delete broadcast": broadcasts.delete().where(is_given(broadcasts.c.number)),
        "sweep broadcasts": broadcasts.delete().where(broadcasts.c.sent < given(broadcasts.c.sent)),
    }


def commit(commit: Commit) -> list[Step]:
    """It is encoded before it joins other writes, so that bad JSON fails alone."""
    owner, version = commit.conversation_id, commit.expected_version + len(commit.events)
    row = {
        "conversation_id": owner,
        "from_version": commit.expected_version,
        "to_version": version,
        "updated": commit.updated,
        "channel": commit.channel,
        "message_id": commit.message_id,
        "snapshot": None if commit.snapshot is None else dumps(commit.snapshot),
        "events": dumps(commit.events),
    }
    return [
        ("append", row),
        *(add_key(owner, key, version, commit.updated) for key in commit.keys),
        *(cancel(owner, name) for name in commit.cancel),
        *map(schedule, commit.schedule),
        *(dequeue(owner, item_id) for item_id in commit.dequeue),
        *map(enqueue, commit.enqueue),
    ]


def add_key(conversation_id: str, key: str, version: int, updated: float) -> Step:
    row = {"conversation_id": conversation_id, "key": key, "version": version, "updated": updated}
    return "add key", row


def schedule(job: Job) -> Step:
    return "schedule", _row(job) | {"hidden_until": None}


def cancel(conversation_id: str, name: str) -> Step:
    return "cancel", {"conversation_id": conversation_id, "name": name}


def finish(job: Job) -> Step:
    return "finish", _row(job)


def enqueue(item: Item) -> Step:
    return "enqueue", _row(item)


def dequeue(conversation_id: str, item_id: str) -> Step:
    return "dequeue", {"conversation_id": conversation_id, "id": item_id}


def broadcast(content: bytes) -> Step:
    return "broadcast", {"sent": time.time(), "content": content}


def claim(kind: str, now: float, lease: float, limit: int, connection: sa.Connection) -> list[Job]:
    if due := reads.due_jobs(kind, now, limit, connection):
        rows = [
            {"owner": j.conversation_id, "job": j.name, "hidden_until": now + lease} for j in due
        ]
        connection.execute(_HIDE, rows)
    return due


def delete(conversation_id: str, connection: sa.Connection) -> bool:
    def delete_from(table: sa.Table) -> int:
        rows = table.delete().where(table.c.conversation_id == conversation_id)
        return connection.execute(rows).rowcount

    existed = False
    # Again, for a commit that was under way, and which the statement waited for but did not see.
    while delete_from(commits):
        existed = True
    for table in (jobs, items, keys):
        delete_from(table)
    return existed


def expire(summaries: list[Summary], connection: sa.Connection) -> list[str]:
    """Return the ids of those that were deleted."""
    has_work = sa.or_(*(sa.exists().where(is_given(t.c.conversation_id)) for t in (jobs, items)))
    deleted = []
    for found in summaries:
        values = {"conversation_id": found.conversation_id}
        connection.execute(reads.SUMMARY.with_for_update(), values).all()  # now none can follow
        is_unchanged = reads.summary(found.conversation_id, connection) == found
        if is_unchanged and not connection.scalar(sa.select(has_work), values):
            delete(found.conversation_id, connection)
            deleted.append(found.conversation_id)
    return deleted


def probe(size: int, connection: sa.Connection) -> None:
    """Take up room, and leave nothing."""
    connection.execute(broadcasts.insert(), {"number": 0, "sent": 0, "content": os.urandom(size)})
    connection.execute(broadcasts.delete().where(broadcasts.c.number == 0))


def write_all(
    connection: sa.Connection, writes: list[Write], before_locking: str | None = None
) -> list[Any]:
    """Steps take effect first, and then functions."""
    steps = [step for write in writes if isinstance(write, list) for step in write]
    if any(map(callable, writes)) or any(name not in _WITHOUT_LOCK for name, _ in steps):
        if before_locking:
            connection.exec_driver_sql(before_locking)
        _lock_and_number(connection, [step for step in steps if step[0] in _NUMBERED])
    # Like steps share a call. But a conversation's second write follows the whole of its first.
    rounds: dict[int, dict[str, list[JsonObject]]] = defaultdict(lambda: defaultdict(list))
    earlier = Counter[str | None]()
    for write in writes:
        if isinstance(write, list) and write:
            owner = write[0][1].get("conversation_id")
            for name, values in write:
                rounds[earlier[owner]][name].append(values)
            earlier[owner] += owner is not None
    for rows in rounds.values():
        _run(connection, rows)
    return [write(connection) if callable(write) else None for write in writes]


def _lock_and_number(connection: sa.Connection, steps: list[Step]) -> None:
    connection.execute(_COUNT, {"count": len(steps)})
    if steps:
        first = connection.execute(_COUNTER).scalar_one() - len(steps) + 1
        for number, (name, values) in enumerate(steps, first):
            values[_NUMBERED[name]] = number


def _run(connection: sa.Connection, rows: dict[str, list[JsonObject]]) -> None:
    for name, statement in _statements(connection.dialect.name).items():
        if name in rows:
            try:
                changed = connection.execute(statement, rows[name]).rowcount
            except sa.exc.IntegrityError:
                raise Conflict(MOVED_ON) from None
            if name == "append" and changed < len(rows[name]):
                raise Conflict(MOVED_ON)


def _row(work: Job | Item) -> JsonObject:
    return asdict(work) | {"payload": dumps(work.payload)}
