"""Version 0.1 kept queues and keys as jobs. `queued-0.1.json` has its tables, and jobs it made."""

import asyncio
import json
import uuid
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from redis import Redis

from bothost.store import Item, Job, Match
from bothost_stores.sql import migrations, schema

pytestmark = pytest.mark.xdist_group("servers")

OLD = json.loads(Path(__file__).with_name("formats").joinpath("queued-0.1.json").read_bytes())
JOBS = [Job(**job) for job in OLD["jobs"]]
DRIVERS = {"postgresql": "postgresql+psycopg", "mysql": "mysql+pymysql", "sqlite": "sqlite"}


@contextmanager
def connected(url):
    url = sa.make_url(url)
    url = url.set(drivername=DRIVERS[url.drivername])
    engine = sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        yield connection


def empty_database(request, kind):
    if kind == "sqlite":
        return f"sqlite:///{request.getfixturevalue('tmp_path')}/a.db"
    url, name = request.getfixturevalue(kind).url, f"test_{uuid.uuid4().hex}"
    with connected(url) as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    return f"{url.rpartition('/')[0]}/{name}"


@pytest.fixture(params=[*DRIVERS, "redis"])
def old(request):
    """The settings of a store in the old format."""
    if request.param == "redis":
        url, prefix = request.getfixturevalue("redis").url, f"[{uuid.uuid4().hex}]*"
        with Redis.from_url(url) as client:
            for command, key, *values in OLD["redis"]:
                client.execute_command(command, f"{prefix}:{key}", *values)
        return {"type": "redis", "url": url, "key_prefix": prefix}
    with connected(url := empty_database(request, request.param)) as connection:
        for statement in OLD[request.param]:
            connection.exec_driver_sql(statement)
        connection.exec_driver_sql("INSERT INTO bothost_schema VALUES (1, 'old', 7)")
        rows = [job | {"payload": json.dumps(job["payload"]).encode()} for job in OLD["jobs"]]
        connection.execute(schema.jobs.insert(), rows)
        if request.param == "postgresql":  # which then refuses to update a table with no key
            connection.exec_driver_sql("CREATE PUBLICATION everything FOR ALL TABLES")
    return {"url": url}


async def check_converted(store):
    await store.enqueue([Item("ann", "telegram outbox", {"text": "four"})])
    for conversation_id, queue, texts in [
        ("ann", "telegram outbox", ["one", "två", "three", "four"]),
        ("ann", "telegram inbox", ["hi"]),
        ("new", "slack inbox", ["first"]),
    ]:
        items = await store.peek(conversation_id, queue, 9)
        assert [item.payload["text"] for item in items] == texts
    for job in JOBS:
        is_kept = job.kind in (job.name, "timer") and job.name != "openai.expiry"
        assert await store.claim(job.kind, 5e9, 0, 9) == [job] * is_kept
        if job.kind.startswith("openai:"):
            assert await store.find(job.kind, 9) == [Match("bob", 1)]


async def test_jobs_are_converted_once_by_stores_that_start_at_once(tmp_path, opened, old):
    async with AsyncExitStack() as stack:
        starting = (stack.enter_async_context(opened(tmp_path, **old)) for _ in range(3))
        *_, store = await asyncio.gather(*starting)
        await check_converted(store)


@pytest.mark.parametrize("old", DRIVERS, indirect=True)
async def test_a_migration_that_is_cut_off_is_made_up_for(
    tmp_path, opened, refusal, old, monkeypatch
):
    def fail(op):
        op.execute("SELECT * FROM absent")

    with monkeypatch.context() as patch:
        patch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, fail])
        assert "absent" in await refusal(tmp_path, **old)
    async with opened(tmp_path, **old) as store:
        await check_converted(store)
    with connected(old["url"]) as connection:
        context = MigrationContext.configure(connection, opts={"compare_type": False})
        assert compare_metadata(context, schema.metadata) == []
        inspector = sa.inspect(connection)
        for table in inspector.get_table_names():
            assert inspector.get_pk_constraint(table)["constrained_columns"]


async def test_a_newer_format_is_refused(tmp_path, opened, refusal, old):
    async with opened(tmp_path, **old):
        pass
    if "type" in old:
        with Redis.from_url(old["url"]) as client:
            client.set(f"{old['key_prefix']}:bothost:format", 3)
    else:
        with connected(old["url"]) as connection:
            connection.execute(schema.schema.update().values(version=3))
    message = await refusal(tmp_path, **old)
    assert " 3, and this bothost knows" in message
    assert "up to 2" in message
