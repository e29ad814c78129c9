"""The tables, and the steps that bring an older database up to them."""

from collections.abc import Callable

import sqlalchemy as sa

from bothost import BotError

metadata = sa.MetaData()

schema = sa.Table("bothost_schema", metadata, sa.Column("version", sa.Integer, nullable=False))

# One row for each commit. Its key lets only one of two racing writers append.
commits = sa.Table(
    "bothost_commits",
    metadata,
    sa.Column("conversation_id", sa.Text, primary_key=True),
    sa.Column("from_version", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("to_version", sa.Integer, nullable=False),
    sa.Column("updated", sa.Double, nullable=False, index=True),
    sa.Column("channel", sa.Text),
    sa.Column("message_id", sa.Text),
    sa.Column("snapshot", sa.LargeBinary),
    sa.Column("events", sa.LargeBinary, nullable=False),
    sa.Index(
        "bothost_commits_by_message",
        "conversation_id",
        "message_id",
        "from_version",
        sqlite_where=sa.text("message_id IS NOT NULL"),
        postgresql_where=sa.text("message_id IS NOT NULL"),
    ),
)

jobs = sa.Table(
    "bothost_jobs",
    metadata,
    sa.Column("conversation_id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("due", sa.Double, nullable=False),
    sa.Column("hidden_until", sa.Double),
    sa.Column("payload", sa.LargeBinary, nullable=False),
    sa.Index("bothost_jobs_by_time", "kind", "due"),
)

MIGRATIONS: list[Callable[[sa.Connection], object]] = []
"""After changing a table, append the step that changes it in an existing database."""


def migrate(connection: sa.Connection) -> None:
    """Create or update the tables, within the caller's transaction."""
    latest = len(MIGRATIONS) + 1
    if not sa.inspect(connection).has_table(schema.name):
        metadata.create_all(connection)
        connection.execute(schema.insert().values(version=latest))
    found = connection.execute(schema.select()).scalar_one()
    if found > latest:
        raise BotError(
            f"It has schema version {found}, and this bothost knows versions up to {latest}. "
            "Upgrade bothost-stores."
        )
    for step in MIGRATIONS[found - 1 :]:
        step(connection)
    # These run at every start, so that a read-only or damaged database is noticed there.
    connection.execute(schema.update().values(version=latest))
    for table in metadata.sorted_tables:
        connection.execute(table.select().limit(1)).all()
