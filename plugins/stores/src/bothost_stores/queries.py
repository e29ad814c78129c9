"""What the store asks of the database. Each function runs in a worker thread."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import sqlalchemy as sa

from bothost.errors import Conflict
from bothost.events import Event
from bothost.jsonio import JsonObject, dumps, loads
from bothost.store import Commit, Job, Stored, Summary
from bothost_stores.outage import MOVED_ON
from bothost_stores.schema import TEXT, commits, jobs, schema

_c, _j = commits.c, jobs.c
_conversation = sa.bindparam("conversation", type_=TEXT)
_mine = _c.conversation_id == _conversation


def _latest(
    column: sa.Column[int], *conditions: sa.ColumnElement[bool], pin: bool = False
) -> sa.ColumnElement[int]:
    """A column of the conversation's last commit that meets the conditions, or else 0."""
    last = sa.select(column).where(_mine, *conditions).order_by(_c.from_version.desc())
    if pin:  # against a deletion, which would leave the next commit without a beginning
        last = last.with_for_update(read=True, key_share=True)
    only = last.limit(sa.literal_column("1")).offset(sa.literal_column("0")).correlate(None)
    return sa.func.coalesce(only.scalar_subquery(), sa.literal_column("0"))


_new = {column.name: sa.bindparam(column.name, type_=column.type) for column in _c}
_new["conversation_id"] = _conversation
_follows = _latest(_c.to_version, pin=True) == _new["from_version"]
_APPEND = (
    commits.insert()
    .from_select(list(_new), sa.select(*_new.values()).where(_follows))
    .execution_options(preserve_rowcount=True)
)
_FROM_SNAPSHOT = (
    sa.select(_c.to_version, _c.channel, _c.updated, _c.snapshot, _c.events)
    .where(_mine, _c.from_version >= _latest(_c.from_version, _c.snapshot.is_not(None)))
    .order_by(_c.from_version)
)
_since = sa.bindparam("since", type_=sa.Integer)
_SINCE = (
    sa.select(_c.from_version, _c.events)
    .where(_mine, _c.from_version >= _latest(_c.from_version, _c.from_version <= _since))
    .where(_c.to_version > _since)
    .order_by(_c.from_version)
)
_ANSWER = (
    sa.select(_c.events)
    .where(_mine, _c.message_id == sa.bindparam("message"))
    .order_by(_c.from_version)
    .limit(1)
)
_SUMMARIES = sa.select(_c.conversation_id, _c.channel, _c.to_version, _c.updated)
_SUMMARY = _SUMMARIES.where(_mine).order_by(_c.from_version.desc()).limit(1)
_next = commits.alias("next").c
_is_last = ~sa.exists().where(
    _next.conversation_id == _c.conversation_id, _next.from_version == _c.to_version
)
_DELETE = commits.delete().where(_mine)
_JOBS = sa.select(_j.name).where(_j.conversation_id == _conversation).limit(1)
_that_job = (_j.conversation_id == _conversation) & (_j.name == sa.bindparam("job"))
_CANCEL = jobs.delete().where(_that_job)


class Change(NamedTuple):
    """A write as rows. It is encoded before it joins a group, so that bad JSON fails alone."""

    append: JsonObject | None = None
    cancel: Sequence[JsonObject] = ()
    schedule: Sequence[JsonObject] = ()

    @classmethod
    def of(cls, commit: Commit) -> "Change":
        row = {
            "conversation": commit.conversation_id,
            "from_version": commit.expected_version,
            "to_version": commit.expected_version + len(commit.events),
            "updated": commit.updated,
            "channel": commit.channel,
            "message_id": commit.message_id,
            "snapshot": None if commit.snapshot is None else dumps(commit.snapshot),
            "events": dumps(commit.events),
        }
        cancel = [{"conversation": commit.conversation_id, "job": name} for name in commit.cancel]
        return cls(row, cancel, [job_row(job) for job in commit.schedule])


def job_row(job: Job) -> JsonObject:
    return {
        "conversation_id": job.conversation_id,
        "name": job.name,
        "kind": job.kind,
        "due": job.due,
        "payload": dumps(job.payload),
    }


def apply(connection: sa.Connection, changes: list[Change]) -> None:
    rows = [change.append for change in changes if change.append]
    try:
        appended = connection.execute(_APPEND, rows).rowcount if rows else 0
    except sa.exc.IntegrityError:
        appended = 0
    if appended != len(rows):
        raise Conflict(MOVED_ON)
    for change in changes:
        if change.cancel:
            connection.execute(_CANCEL, change.cancel)
        for row in change.schedule:
            connection.execute(_upsert_job(connection.dialect.name), row)


@cache
def _upsert_job(dialect: str) -> sa.Insert:
    insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(jobs)
    new = insert.inserted if dialect == "mysql" else insert.excluded
    changes = {"kind": new.kind, "due": new.due, "payload": new.payload, "hidden_until": None}
    upsert: sa.Insert = (
        insert.on_duplicate_key_update(changes)
        if dialect == "mysql"
        else insert.on_conflict_do_update(index_elements=jobs.primary_key, set_=changes)
    )
    return upsert


def identity(connection: sa.Connection) -> str:
    found: str = connection.execute(sa.select(schema.c.identity)).scalar_one()
    return found


def load(connection: sa.Connection, conversation_id: str) -> Stored:
    rows = connection.execute(_FROM_SNAPSHOT, {"conversation": conversation_id}).all()
    if not rows:
        return Stored()
    first, last = rows[0], rows[-1]
    if first.snapshot is None:
        return Stored(last.channel, None, 0, _events_in(rows), last.updated)
    snapshot = loads(first.snapshot)
    return Stored(last.channel, snapshot, first.to_version, _events_in(rows[1:]), last.updated)


def summary(connection: sa.Connection, conversation_id: str) -> Summary | None:
    row = connection.execute(_SUMMARY, {"conversation": conversation_id}).first()
    return Summary(*row) if row else None


def conversations(connection: sa.Connection, limit: int, after: Summary | None) -> list[Summary]:
    page = _SUMMARIES.where(_is_last).order_by(_c.updated.desc(), _c.conversation_id.desc())
    if after:
        earlier = (_c.updated < after.updated) | (_c.conversation_id < after.conversation_id)
        page = page.where(_c.updated <= after.updated, earlier)
    return [Summary(*row) for row in connection.execute(page.limit(limit))]


def delete(connection: sa.Connection, conversation_id: str) -> bool:
    existed = False
    # Again, for a commit that was under way, and which the statement waited for but did not see.
    while connection.execute(_DELETE, {"conversation": conversation_id}).rowcount:
        existed = True
    connection.execute(jobs.delete().where(_j.conversation_id == conversation_id))
    return existed


def expire(connection: sa.Connection, summaries: list[Summary]) -> None:
    for found in summaries:
        key = {"conversation": found.conversation_id}
        # Once its last commit is locked, no other can follow.
        connection.execute(_SUMMARY.with_for_update(), key).all()
        has_jobs = connection.execute(_JOBS, key).first()
        if not has_jobs and summary(connection, found.conversation_id) == found:
            connection.execute(_DELETE, key)


def events(connection: sa.Connection, conversation_id: str, since: int) -> list[Event]:
    rows = connection.execute(_SINCE, {"conversation": conversation_id, "since": since}).all()
    return _events_in(rows)[since - rows[0].from_version :] if rows else []


def answer(connection: sa.Connection, conversation_id: str, message_id: str) -> list[Event] | None:
    found = connection.execute(_ANSWER, {"conversation": conversation_id, "message": message_id})
    return _events_in(found.all()) or None


def claim(connection: sa.Connection, kind: str, now: float, lease: float, limit: int) -> list[Job]:
    visible = _j.hidden_until.is_(None) | (_j.hidden_until <= now)
    due = jobs.select().where(_j.kind == kind, _j.due <= now, visible).order_by(_j.due)
    # With no lease the caller is only looking, and must not miss a row that another scans.
    rows = connection.execute(due.limit(limit).with_for_update(skip_locked=lease > 0)).all()
    if rows:
        keys = [{"conversation": row.conversation_id, "job": row.name} for row in rows]
        connection.execute(jobs.update().where(_that_job).values(hidden_until=now + lease), keys)
    return [Job(r.conversation_id, r.name, r.kind, r.due, loads(r.payload)) for r in rows]


def finish(connection: sa.Connection, job: Job) -> None:
    unchanged = (_j[name] == value for name, value in job_row(job).items())
    connection.execute(jobs.delete().where(_j.hidden_until.is_not(None), *unchanged))


def _events_in(rows: Sequence[Any]) -> list[Event]:
    return [event for row in rows for event in loads(row.events)]
