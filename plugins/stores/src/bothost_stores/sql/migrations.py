"""Create the tables, or bring those of an older version up to date.

MySQL commits each change to a table at once, so a migration must bear being run again.
"""

import uuid
from itertools import groupby
from typing import TYPE_CHECKING

import sqlalchemy as sa

from bothost import BotError
from bothost_stores.sql import reads, writes
from bothost_stores.sql.schema import metadata, schema
from bothost_stores.upgrade import convert_jobs

if TYPE_CHECKING:
    from alembic.operations import Operations


def _add_queues_and_keys(op: "Operations") -> None:
    connection = op.get_bind()
    inspector = sa.inspect(connection)
    with op.batch_alter_table(schema.name) as table:
        if not inspector.get_pk_constraint(schema.name)["constrained_columns"]:
            table.create_primary_key("bothost_schema_pkey", ["identity"])
        if any(column["name"] == "broadcasts" for column in inspector.get_columns(schema.name)):
            old = {"existing_type": sa.BigInteger, "existing_nullable": False}
            table.alter_column("broadcasts", new_column_name="counter", **old)  # type: ignore[arg-type]
    steps: list[writes.Step] = []
    for _, jobs in groupby(reads.all_jobs(connection), lambda job: job.conversation_id):
        for job, item, key, version, updated in convert_jobs(list(jobs)):
            steps.append(writes.cancel(job.conversation_id, job.name))
            if item:
                steps.append(writes.enqueue(item))
            if key:
                steps.append(writes.add_key(job.conversation_id, key, version, updated))
    writes.write_all(connection, [steps])


MIGRATIONS = [_add_queues_and_keys]
"""The first leads from version 1 to 2. New tables exist by the time that they run."""
VERSION = len(MIGRATIONS) + 1


def migrate(connection: sa.Connection) -> None:
    exists = sa.inspect(connection).has_table(schema.name)
    found = connection.scalar(sa.select(schema.c.version)) if exists else None
    if found is None:
        metadata.create_all(connection)
        row = {"version": VERSION, "identity": uuid.uuid4().hex, "counter": 0}
        connection.execute(schema.insert(), row)
    elif found > VERSION:
        raise BotError(
            f"It has schema version {found}, and this bothost knows versions up to "
            f"{VERSION}. Upgrade bothost-stores."
        )
    elif found < VERSION:
        from alembic.migration import MigrationContext  # slow, and most starts do without
        from alembic.operations import Operations

        metadata.create_all(connection)
        for migration in MIGRATIONS[found - 1 :]:
            migration(Operations(MigrationContext.configure(connection)))
    # These also notice a table that is missing, and a database that is read-only.
    for table in metadata.sorted_tables:
        connection.execute(table.select().limit(1)).all()
    connection.execute(schema.update().values(version=VERSION))
