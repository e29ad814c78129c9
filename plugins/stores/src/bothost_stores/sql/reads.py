"""What the store reads. Each read is one statement, and so needs no transaction."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.sql.visitors import replacement_traverse

from bothost.events import Event
from bothost.jsonio import JsonObject, loads
from bothost.store import Item, Job, Match, Stored, Summary
from bothost_stores.sql import schema
from bothost_stores.sql.schema import given, is_given

LOOKUPS_AT_ONCE = 8

_c, _j, _i, _k = schema.commits.c, schema.jobs.c, schema.items.c, schema.keys.c
_limit = sa.bindparam("limit", type_=sa.Integer)
_ONE = sa.literal_column("1", sa.Integer)  # as a parameter, it would have each use planned anew


def latest(column: sa.Column[int], *conditions: sa.ColumnElement[bool]) -> sa.Select[Any]:
    """A column of the conversation's last commit that meets the conditions."""
    rows = sa.select(column).where(is_given(_c.conversation_id), *conditions)
    return rows.order_by(_c.from_version.desc()).limit(_ONE).correlate(None)


def _from_latest(condition: sa.ColumnElement[bool], *columns: sa.Column[Any]) -> sa.Select[Any]:
    """The conversation's commits, from the last one that meets the condition."""
    version = sa.func.coalesce(latest(_c.from_version, condition).scalar_subquery(), 0)
    # A table of its own, since MariaDB would not seek to a subquery's value.
    start = sa.select(version.label("version")).subquery("start")
    rows = sa.select(*columns).where(is_given(_c.conversation_id))
    return rows.where(_c.from_version >= start.c.version).order_by(_c.from_version)


_LOAD = _from_latest(
    _c.snapshot.is_not(None), _c.to_version, _c.channel, _c.updated, _c.snapshot, _c.events
)
_EVENTS = _from_latest(_c.from_version <= sa.bindparam("since"), _c.from_version, _c.events)
_answers = sa.select(_c.events).where(is_given(_c.conversation_id, _c.message_id))
ANSWER = _answers.order_by(_c.from_version).limit(_ONE)
_summaries = sa.select(_c.conversation_id, _c.channel, _c.to_version, _c.updated)
_own_summaries = _summaries.where(is_given(_c.conversation_id))
SUMMARY = _own_summaries.order_by(_c.from_version.desc()).limit(_ONE)
_next = schema.commits.alias("next").c
_CONVERSATIONS = (
    _summaries.where(
        ~sa.exists().where(
            _next.conversation_id == _c.conversation_id, _next.from_version == _c.to_version
        ),
        _c.updated <= given(_c.updated),
        (_c.updated < given(_c.updated)) | (_c.conversation_id < given(_c.conversation_id)),
    )
    .order_by(_c.updated.desc(), _c.conversation_id.desc())
    .limit(_limit)
)
_now, _jobs = sa.bindparam("now", type_=sa.Double), sa.select(*_j[Job.__struct_fields__])
_is_visible = _j.hidden_until.is_(None) | (_j.hidden_until <= _now)
_DUE = _jobs.where(is_given(_j.kind), _j.due <= _now, _is_visible).order_by(_j.due).limit(_limit)
_items = sa.select(_i.payload, _i.id, _i.created).where(is_given(_i.conversation_id, _i.queue))
_PEEK = _items.order_by(_i.position).limit(_limit)
_matches = sa.select(_k.conversation_id, _k.version).where(is_given(_k.key))
_FIND = _matches.order_by(_k.updated.desc()).limit(_limit)
_b = schema.broadcasts.c
_BROADCASTS = sa.select(_b.number, _b.content).where(_b.number > given(_b.number))
_BROADCASTS = _BROADCASTS.order_by(_b.number)


class Lookup(NamedTuple):
    """A read of one row or none. Each turn makes some, so those that are alike share a query."""

    statement: sa.Select[Any]
    values: JsonObject


Read = Lookup | Callable[[sa.Connection], Any]


def read_all(connection: sa.Connection, reads: list[Read]) -> list[Any]:
    results = [read(connection) if callable(read) else None for read in reads]
    alike = defaultdict(list)
    for place, read in enumerate(reads):
        if isinstance(read, Lookup):
            alike[read.statement].append((place, read.values))
    for statement, lookups in alike.items():
        for start in range(0, len(lookups), LOOKUPS_AT_ONCE):
            some = lookups[start : start + LOOKUPS_AT_ONCE]
            values = {f"{k}_{n}": v for n, (_, own) in enumerate(some) for k, v in own.items()}
            for row in connection.execute(_repeated(statement, len(some)), values).all():
                results[some[row[0]][0]] = row[1:]
    return results


@cache
def _repeated(statement: sa.Select[Any], times: int) -> sa.CompoundSelect[Any]:
    """Copy n takes the parameters whose names end in _n, and its row starts with n."""

    def copy(n: int) -> sa.Select[Any]:
        def rename(element: Any, **_: Any) -> Any:
            if isinstance(element, sa.BindParameter) and element.required:
                return sa.bindparam(f"{element.key}_{n}", type_=element.type)
            return None

        renamed: Any = replacement_traverse(statement, {}, rename)
        return sa.select(sa.literal_column(str(n)), renamed.subquery())

    return sa.union_all(*map(copy, range(times)))


def load(conversation_id: str, connection: sa.Connection) -> Stored:
    rows: Sequence[Any] = connection.execute(_LOAD, {"conversation_id": conversation_id}).all()
    if not rows:
        return Stored()
    (version, _, _, snapshot, _), (_, channel, updated, _, _) = rows[0], rows[-1]
    if snapshot is None:
        return Stored(channel, None, 0, _events_in(rows), updated)
    return Stored(channel, loads(snapshot), version, _events_in(rows[1:]), updated)


def events(conversation_id: str, since: int, connection: sa.Connection) -> list[Event]:
    rows = connection.execute(_EVENTS, {"conversation_id": conversation_id, "since": since}).all()
    return _events_in(rows)[since - rows[0][0] :] if rows else []


def summary(conversation_id: str, connection: sa.Connection) -> Summary | None:
    row = connection.execute(SUMMARY, {"conversation_id": conversation_id}).first()
    return Summary(*row) if row else None


def conversations(limit: int, after: Summary | None, connection: sa.Connection) -> list[Summary]:
    after = after or Summary("", None, 0, sys.float_info.max)
    values = {"limit": limit, "updated": after.updated, "conversation_id": after.conversation_id}
    return [Summary(*row) for row in connection.execute(_CONVERSATIONS, values).all()]


def due_jobs(kind: str, now: float, limit: int, connection: sa.Connection) -> list[Job]:
    return _jobs_in(connection.execute(_DUE, {"kind": kind, "now": now, "limit": limit}).all())


def all_jobs(connection: sa.Connection) -> list[Job]:
    return _jobs_in(connection.execute(_jobs.order_by(_j.conversation_id)).all())


def peek(conversation_id: str, queue: str, limit: int, connection: sa.Connection) -> list[Item]:
    values = {"conversation_id": conversation_id, "queue": queue, "limit": limit}
    rows = connection.execute(_PEEK, values).all()
    return [Item(conversation_id, queue, loads(payload), *rest) for payload, *rest in rows]


def find(key: str, limit: int, connection: sa.Connection) -> list[Match]:
    return [Match(*row) for row in connection.execute(_FIND, {"key": key, "limit": limit}).all()]


def broadcasts(after: int, connection: sa.Connection) -> Sequence[Sequence[Any]]:
    """Each one's number and content."""
    return connection.execute(_BROADCASTS, {"number": after}).all()


def schema_row(connection: sa.Connection) -> Any:
    return connection.execute(schema.schema.select()).one()


def _events_in(rows: Iterable[Sequence[Any]]) -> list[Event]:
    return [event for *_, content in rows for event in loads(content)]


def _jobs_in(rows: Iterable[Sequence[Any]]) -> list[Job]:
    return [Job(id_, name, kind, due, loads(payload)) for id_, name, kind, due, payload in rows]
