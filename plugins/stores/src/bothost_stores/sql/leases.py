"""Locks behind a PostgreSQL pooler, where no session lasts long enough to hold an advisory lock."""

import uuid
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, insert

from bothost_stores.locks import LEASE_SECONDS

table = sa.Table(
    "bothost_locks",
    sa.MetaData(),
    sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("until", sa.DateTime(timezone=True), nullable=False),
    prefixes=["UNLOGGED"],  # a lease need not outlast a crash, so none waits for the disk
)

_KEYS = sa.bindparam("keys", type_=ARRAY(sa.BigInteger))
_OWNER = sa.bindparam("process", type_=sa.Text)
_IS_OURS = table.c.owner == _OWNER
_HAS_RUN_OUT = table.c.until < sa.func.now()


def _delete(*conditions: sa.ColumnElement[bool]) -> sa.Delete:
    # Every statement locks its rows in the order of their keys, so that none deadlock.
    rows = sa.select(table.c.key).where(*conditions).order_by(table.c.key).with_for_update()
    return table.delete().where(table.c.key == sa.any_(sa.func.array(rows.scalar_subquery())))


def _take() -> sa.Executable:
    key = sa.func.unnest(_KEYS).column_valued()
    rows = sa.select(key, _OWNER, sa.func.now() + timedelta(seconds=LEASE_SECONDS)).order_by(key)
    new = insert(table).from_select(table.c.keys(), rows)
    return new.on_conflict_do_update(
        index_elements=[table.c.key],
        set_={"owner": new.excluded.owner, "until": new.excluded.until},
        where=_IS_OURS | _HAS_RUN_OUT,
    ).returning(table.c.key)


_RELEASE = _delete(table.c.key == sa.any_(_KEYS), _IS_OURS)
_TAKE = _take()


def set_up(connection: sa.Connection) -> None:
    """Create the table, or clear up after processes that were killed."""
    table.create(connection, checkfirst=True)
    connection.execute(_delete(_HAS_RUN_OUT))


class Leases:
    def __init__(self) -> None:
        self._owner = uuid.uuid4().hex

    def exchange(self, connection: sa.Connection, release: set[int], take: set[int]) -> set[int]:
        """See `locks.Exchange`."""
        if release:
            connection.execute(_RELEASE, {"keys": list(release), "process": self._owner})
        if not take:
            return set()
        return set(connection.scalars(_TAKE, {"keys": list(take), "process": self._owner}))
