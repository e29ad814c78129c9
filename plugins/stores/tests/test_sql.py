import asyncio
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from bothost.errors import StoreUnavailable
from bothost.store import Commit, Job
from bothost.testing.contracts import StoreContract
from bothost_stores.sql import sqlite

EVENTS = [{"event": "slot", "name": "n", "value": 1}]


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def connections(monkeypatch):
    """The store's own, which a test may adjust while the store is idle."""
    opened, connect = [], sqlite3.connect

    def remember(*arguments, **options):
        opened.append(connect(*arguments, **options))
        return opened[-1]

    monkeypatch.setattr(sqlite3, "connect", remember)
    return opened


class TestSqlite(StoreContract):
    part = "sql"
    plugins = ["stores"]


def test_a_bot_on_the_default_store_does_not_import_alembic():
    script = """
import asyncio, sys
from bothost.parts import Spec
from bothost.testing import open_bot
async def talk():
    async with open_bot({"bot.yml": "intents: [hi]"}, store=Spec("sql")) as bot:
        await bot.say("/hi")
        print(bot.bot.store.describe()[:6], "alembic" in sys.modules)
asyncio.run(talk())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "SQLite False\n"


async def test_the_default_file_is_private_durable_and_not_shared(tmp_path, opened, connections):
    async with opened(tmp_path) as store:
        await store.commit(Commit("a", 0, EVENTS))
        assert not store.shared
        assert {path.stat().st_mode & 0o777 for path in tmp_path.glob(".bothost/*")} == {0o600}
        writer = connections[-1]
        assert writer.execute("PRAGMA synchronous").fetchone() == (2,)  # FULL
        assert writer.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        async with opened(tmp_path):
            pass
        assert store.shared  # what the visitor wrote is still news
    async with opened(tmp_path) as store:
        assert not store.shared


@pytest.mark.parametrize(
    "settings",
    [{"db": "rasa.db", "url": "", "username": None, "query": None}, {"url": "sqlite:///rasa.db"}],
)
async def test_rasas_tables_are_left_alone(tmp_path, opened, settings):
    path = tmp_path / "rasa.db"
    sql(path, "CREATE TABLE events AS SELECT 'old' AS data")
    async with opened(tmp_path, **settings) as store:
        await store.commit(Commit("a", 0, EVENTS * 3))
    assert sql(path, "SELECT * FROM events") == [("old",)]
    assert sql(path, "SELECT count(*) FROM bothost_commits") == [(1,)]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"db": "notes.txt"}, "not a database"),
        ({"db": "notes.txt/inside.db"}, "notes.txt"),
        ({"db": ":memory:"}, "in memory"),
        ({"url": "sqlite://"}, "in memory"),
        ({"url": "localhost", "password": "hunter2"}, "dialect: postgresql"),
        ({"dialect": "mysql"}, "needs 'db'"),
        ({"lock_store": {"url": "redis://:1/hunter2@127.0.0.1"}}, "percent-encoded"),
        ({"lock_store": {"pasword": "hunter2"}}, "Did you mean 'password'"),
        ({"lock_store": {"url": "redis://127.0.0.1:1/locks"}}, "port/number"),
        ({"url": "mysql://me:hunter2@127.0.0.1:1/db?connect_timeout=soon"}, "'soon'"),
        ({"url": "mysql://me:hunter2@127.0.0.1:1/db?sslmode=require"}, "'sslmode'"),
        ({"dialect": "oracle"}, "'oracle'"),
        ({"dialect": "postgressql"}, "Did you mean 'postgresql'"),
        ({"url": "postgresql://me:x@hunter2@127.0.0.1/db"}, "%40"),
        ({"url": "postgresql://me:hunter2"}, "should be a host name"),
        ({"dialect": "postgresql", "url": "me:hunter2@127.0.0.1"}, "should be a host name"),
    ],
)
async def test_what_cannot_be_used_is_refused_at_start(tmp_path, refusal, settings, reason):
    notes = tmp_path / "notes.txt"
    notes.write_text("Not for overwriting. " * 50)
    message = await refusal(tmp_path, **settings)
    assert reason in message
    assert "hunter2" not in message
    assert notes.read_text() == "Not for overwriting. " * 50


@pytest.mark.parametrize(
    ("driver", "settings"),
    [
        ("psycopg", {"dialect": "postgresql"}),
        ("pymysql", {"dialect": "mysql"}),
        ("redis", {"lock_store": {}}),
    ],
)
async def test_a_missing_driver_names_its_install_command(
    tmp_path, refusal, monkeypatch, driver, settings
):
    monkeypatch.setitem(sys.modules, driver, None)
    assert f'pip install "{driver}' in await refusal(tmp_path, **settings)


async def test_reads_go_on_while_a_write_waits(tmp_path, opened):
    async with opened(tmp_path, db="a.db") as store:
        await store.commit(Commit("a", 0, EVENTS))
        with closing(sqlite3.connect(tmp_path / "a.db")) as rival:
            rival.execute("BEGIN IMMEDIATE")
            writing = asyncio.create_task(store.commit(Commit("a", 1, EVENTS)))
            for _ in range(5):
                assert await store.events("a") == EVENTS
            assert not writing.done()
        await writing
        assert await store.events("a") == EVENTS * 2


async def test_an_outage_is_logged_once_and_ends_by_itself(tmp_path, opened, monkeypatch, caplog):
    monkeypatch.setattr(sqlite, "TIMEOUT_SECONDS", 0.01)
    async with opened(tmp_path, db="a.db") as store:
        with closing(sqlite3.connect(tmp_path / "a.db")) as rival:
            rival.execute("BEGIN IMMEDIATE")
            for _ in range(3):
                with pytest.raises(StoreUnavailable):
                    await store.commit(Commit("a", 0, EVENTS))
        await store.commit(Commit("a", 0, EVENTS))
    assert caplog.text.count("database is locked") == 1


async def test_a_full_disk_loses_nothing_and_half_writes_nothing(tmp_path, opened, connections):
    large = [{"event": "slot", "value": "x" * 200_000}]
    async with opened(tmp_path) as store:
        await store.commit(Commit("a", 0, EVENTS))
        connections[-1].execute("PRAGMA max_page_count = 20")  # until it connects again
        with pytest.raises(StoreUnavailable):
            await store.commit(Commit("a", 1, EVENTS, schedule=[Job("a", "j", "k", 0, large[0])]))
        assert await store.events("a") == EVENTS
        await store.commit(Commit("a", 1, large))
        assert await store.events("a") == EVENTS + large


async def test_a_value_that_the_driver_refuses_fails_alone(tmp_path, opened):
    async with opened(tmp_path) as store:
        commits = (store.commit(Commit(name, 0, EVENTS)) for name in ("a", "\ud800", "b"))
        results = await asyncio.gather(*commits, return_exceptions=True)
    assert [result is None for result in results] == [True, False, True]


async def test_a_damaged_conversation_fails_alone(tmp_path, opened):
    async with opened(tmp_path, db="a.db") as store:
        await asyncio.gather(*(store.commit(Commit(name, 0, EVENTS)) for name in "abc"))
        sql(tmp_path / "a.db", "UPDATE bothost_commits SET events = '[' WHERE rowid = 2")
        a, b, c = await asyncio.gather(*map(store.load, "abc"), return_exceptions=True)
    assert (a.events, type(b), c.events) == (EVENTS, StoreUnavailable, EVENTS)


async def test_no_query_does_more_work_in_a_longer_conversation(tmp_path, opened, connections):
    steps = []

    async def work(length):
        async with opened(tmp_path, db=f"{length}.db") as store:
            log = [Commit("a", n, EVENTS, "web", str(n), {}) for n in range(length)]
            await asyncio.gather(*map(store.commit, log))
            await store.events("a", length)
            for connection in connections[-3:]:  # the writer and both readers
                connection.set_progress_handler(lambda: steps.append(1), 1)
            steps.clear()
            await store.commit(Commit("a", length, EVENTS))
            await store.load("a")
            await store.events("a", length)
            await store.answer("a", "unknown")
            await store.summary("a")
            return len(steps)

    assert 0 < await work(2000) <= 1.2 * await work(10)
