"""The tables. A change to one needs a function in `migrations`.

Naming a server's dialect in an option would import it at every start, so each sets its own.
"""

from typing import Any

import sqlalchemy as sa

from bothost.messages import MAX_ID_LENGTH


class _ExactText(sa.TypeDecorator[str]):
    """MySQL's own text types ignore trailing spaces, and by default case and accents too."""

    impl = sa.VARBINARY(4 * MAX_ID_LENGTH)
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> bytes | None:
        return None if value is None else value.encode()

    def process_result_value(self, value: bytes | None, dialect: sa.Dialect) -> str | None:
        return None if value is None else value.decode()


TEXT = sa.Text().with_variant(_ExactText(), "mysql")
BYTES = sa.LargeBinary().with_variant(sa.LargeBinary(2**32 - 1), "mysql")

metadata = sa.MetaData()

schema = sa.Table(
    "bothost_schema",
    metadata,
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("identity", TEXT, primary_key=True),
    sa.Column("counter", sa.BigInteger, nullable=False),  # numbers items and broadcasts
)

# One row for each commit. Its key lets only one of two racing writers append.
commits = sa.Table(
    "bothost_commits",
    metadata,
    sa.Column("conversation_id", TEXT, primary_key=True),
    sa.Column("from_version", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("to_version", sa.Integer, nullable=False),
    sa.Column("updated", sa.Double, nullable=False, index=True),
    sa.Column("channel", TEXT),
    sa.Column("message_id", TEXT),
    sa.Column("snapshot", BYTES),
    sa.Column("events", BYTES, nullable=False),
)
by_message = sa.Index(
    "bothost_commits_by_message",
    *commits.c["conversation_id", "message_id", "from_version"],
    sqlite_where=commits.c.message_id.is_not(None),
)

jobs = sa.Table(
    "bothost_jobs",
    metadata,
    sa.Column("conversation_id", TEXT, primary_key=True),
    sa.Column("name", TEXT, primary_key=True),
    sa.Column("kind", TEXT, nullable=False),
    sa.Column("due", sa.Double, nullable=False),
    sa.Column("hidden_until", sa.Double),
    sa.Column("payload", BYTES, nullable=False),
    sa.Index("bothost_jobs_by_time", "kind", "due"),
)

items = sa.Table(
    "bothost_items",
    metadata,
    sa.Column("conversation_id", TEXT, primary_key=True),
    sa.Column("id", TEXT, primary_key=True),
    sa.Column("queue", TEXT, nullable=False),
    sa.Column("position", sa.BigInteger, nullable=False),
    sa.Column("created", sa.Double, nullable=False),
    sa.Column("payload", BYTES, nullable=False),
    sa.Index("bothost_items_in_order", "conversation_id", "queue", "position"),
)

keys = sa.Table(
    "bothost_keys",
    metadata,
    sa.Column("conversation_id", TEXT, primary_key=True),
    sa.Column("key", TEXT, primary_key=True),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("updated", sa.Double, nullable=False),
    sa.Index("bothost_keys_by_key", "key", "updated"),
)

broadcasts = sa.Table(
    "bothost_broadcasts",
    metadata,
    sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("sent", sa.Double, nullable=False),
    sa.Column("content", BYTES, nullable=False),
)


def given(column: sa.Column[Any]) -> sa.BindParameter[Any]:
    """A parameter with the column's name."""
    return sa.bindparam(column.name, type_=column.type)


def is_given(*columns: sa.Column[Any]) -> sa.ColumnElement[bool]:
    return sa.and_(*(column == given(column) for column in columns))
