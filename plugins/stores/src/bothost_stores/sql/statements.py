"""Every statement that the store runs. After a change here or in `schema`, compile SQLite's:

python -m bothost_stores.sql.statements
"""

from importlib import import_module
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa

from bothost.store import Job
from bothost_stores.sql.database import Compiled
from bothost_stores.sql.reads import Read
from bothost_stores.sql.schema import MIGRATIONS, broadcasts, commits, jobs, metadata, schema
from bothost_stores.sql.sqlite import COMPILED_PATH

T = TypeVar("T")

_c, _j = commits.c, jobs.c
# Constants are part of the text, since only the caller's values are bound.
_0, _1 = (sa.literal_column(digit, sa.Integer) for digit in "01")


def _given(column: sa.Column[Any]) -> sa.BindParameter[Any]:
    return sa.bindparam(column.name, type_=column.type)


def _is_given(*columns: sa.Column[Any]) -> sa.ColumnElement[bool]:
    return sa.and_(*(column == _given(column) for column in columns))


def _first(rows: Any, count: sa.ColumnElement[int] = _1) -> Any:
    return rows.limit(count).offset(_0)


def _latest(
    column: sa.Column[int], *conditions: sa.ColumnElement[bool], pin: bool = False
) -> sa.ColumnElement[int]:
    """A column of the conversation's last commit that meets the conditions, or else 0."""
    last = sa.select(column).where(_mine, *conditions).order_by(_c.from_version.desc())
    if pin:  # against a deletion, which would leave the next commit without a beginning
        last = last.with_for_update(read=True, key_share=True)
    return sa.func.coalesce(_first(last).correlate(None).scalar_subquery(), _0)


def _from_latest(condition: sa.ColumnElement[bool], *columns: sa.Column[Any]) -> Any:
    """The conversation's commits, from the last one that meets the condition."""
    # A table of its own, since MariaDB would not seek to a subquery's value.
    start = sa.select(_latest(_c.from_version, condition).label("version")).subquery("start")
    rows = sa.select(*columns).where(_mine, _c.from_version >= start.c.version)
    return rows.order_by(_c.from_version)


_mine = _is_given(_c.conversation_id)
_since, _limit = (sa.bindparam(name, type_=sa.Integer) for name in ("since", "limit"))
_now = sa.bindparam("now", type_=sa.Double)

_follows = _latest(_c.to_version, pin=True) == _given(_c.from_version)
_summaries = sa.select(_c.conversation_id, _c.channel, _c.to_version, _c.updated)
_summary = _first(_summaries.where(_mine).order_by(_c.from_version.desc()))
_next = commits.alias("next").c
_is_last = ~sa.exists().where(
    _next.conversation_id == _c.conversation_id, _next.from_version == _c.to_version
)
_is_older = (_c.updated <= _given(_c.updated)) & (
    (_c.updated < _given(_c.updated)) | (_c.conversation_id < _given(_c.conversation_id))
)
_newest_first = _c.updated.desc(), _c.conversation_id.desc()

_job_columns = _j[Job.__struct_fields__]
_is_visible = _j.hidden_until.is_(None) | (_j.hidden_until <= _now)
_due = sa.select(*_job_columns).where(_is_given(_j.kind), _j.due <= _now, _is_visible)
_broadcast = sa.select(schema.c.broadcasts, *map(_given, broadcasts.c[1:]))

STATEMENTS: dict[str, Any] = {
    "append": commits.insert().from_select(_c.keys(), sa.select(*map(_given, _c)).where(_follows)),
    "load": _from_latest(
        _c.snapshot.is_not(None), _c.to_version, _c.channel, _c.updated, _c.snapshot, _c.events
    ),
    "events": _from_latest(_c.from_version <= _since, _c.from_version, _c.events),
    "answer": _first(
        sa.select(_c.events).where(_mine, _is_given(_c.message_id)).order_by(_c.from_version)
    ),
    "summary": _summary,
    "lock last commit": _summary.with_for_update(),
    "conversations": _first(_summaries.where(_is_last, _is_older).order_by(*_newest_first), _limit),
    "delete commits": commits.delete().where(_mine),
    # Jobs
    "any job": _first(sa.select(_j.name).where(_is_given(_j.conversation_id))),
    "due jobs": _first(_due.order_by(_j.due), _limit),
    "hide job": jobs.update()
    .where(_is_given(*_job_columns), _is_visible)
    .values(hidden_until=_given(_j.hidden_until)),
    "cancel job": jobs.delete().where(_is_given(_j.conversation_id, _j.name)),
    "finish job": jobs.delete().where(_is_given(*_job_columns), _j.hidden_until.is_not(None)),
    "delete jobs": jobs.delete().where(_is_given(_j.conversation_id)),
    # Broadcasts
    "broadcast count": sa.select(schema.c.broadcasts),
    "count broadcast": schema.update().values(broadcasts=schema.c.broadcasts + _1),
    "add broadcast": broadcasts.insert().from_select(broadcasts.c.keys(), _broadcast),
    "broadcasts": sa.select(broadcasts.c.number, broadcasts.c.content)
    .where(broadcasts.c.number > _given(broadcasts.c.number))
    .order_by(broadcasts.c.number),
    "sweep broadcasts": broadcasts.delete().where(broadcasts.c.sent < _given(broadcasts.c.sent)),
    # The schema
    "identity": sa.select(schema.c.identity),
    "version": sa.select(schema.c.version),
    "set version": schema.update().values(version=_given(schema.c.version)),
    "add schema": schema.insert().values({column: _given(column) for column in schema.c}),
}


def read_with(connection: sa.Connection, read: Read[T]) -> T:
    """For a tool that has its own connection, and must not start the store."""
    return read.shape(connection.execute(STATEMENTS[read.statement], read.values).all())


def compile_for(dialect: sa.Dialect) -> Compiled:
    def text(statement: Any) -> str:
        return " ".join(str(statement.compile(dialect=dialect)).split())

    statements = {**STATEMENTS, "schedule job": _upsert_job(dialect.name)}
    tables = metadata.sorted_tables
    indexes = sorted((index for table in tables for index in table.indexes), key=repr)
    creation = [*map(sa.schema.CreateTable, tables), *map(sa.schema.CreateIndex, indexes)]
    return Compiled(
        statements={name: text(statement) for name, statement in statements.items()},
        creation=list(map(text, creation)),
        migrations=list(map(text, MIGRATIONS)),
        checks=[text(_first(table.select())) for table in tables],
    )


def compile_for_sqlite() -> Compiled:
    return compile_for(sa.create_engine("sqlite://", paramstyle="named").dialect)


def _upsert_job(dialect: str) -> Any:
    insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(jobs)
    insert = insert.values({column: _given(column) for column in _job_columns})
    new = insert.inserted if dialect == "mysql" else insert.excluded
    changes = {"kind": new.kind, "due": new.due, "payload": new.payload, "hidden_until": sa.null()}
    if dialect == "mysql":
        return insert.on_duplicate_key_update(changes)
    return insert.on_conflict_do_update(index_elements=jobs.primary_key, set_=changes)


if __name__ == "__main__":
    content = msgspec.json.encode(compile_for_sqlite())
    COMPILED_PATH.write_bytes(msgspec.json.format(content) + b"\n")
