"""What SQLite's files hold after a deletion, and what happens when they fail."""

import asyncio
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from bothost.errors import StoreUnavailable
from bothost.store import Commit, Item, Job
from bothost_stores.sql import sqlite
from bothost_stores.sql import store as sql_store


def said(text):
    return [{"event": "user", "text": text}]


def on_disk(folder):
    """Read by another process, since closing a file drops this one's locks on it."""
    return subprocess.check_output(["cat", *folder.glob(".bothost/*")])


async def until_gone(folder, text):
    async with asyncio.timeout(20):
        while text in on_disk(folder):  # noqa: ASYNC110
            await asyncio.sleep(0.02)


async def test_deleting_leaves_no_text_in_any_file(tmp_path, opened):
    secret = {"text": "hunter2 " * 2000}
    work = {"schedule": [Job("ann", "j", "k", 0, secret)], "enqueue": [Item("ann", "q", secret)]}
    async with opened(tmp_path) as one, opened(tmp_path):
        await one.commit(Commit("bob", 0, said("kept")))
        await one.commit(
            Commit("ann", 0, said("hunter2"), snapshot=secret, keys=["hunter2"], **work)
        )
        await one.broadcast({"room": "ann", "frames": [secret]})
        await one.broadcast({"room": "bob", "frames": ["heard"]})
        assert b"hunter2" in on_disk(tmp_path)
        await one.delete("ann")
        left = on_disk(tmp_path)
    assert (b"hunter2" in left, b"kept" in left, b"heard" in left) == (False, True, True)


@pytest.mark.parametrize("layout", ["page_size = 4096", "auto_vacuum = FULL"])
async def test_no_text_stays_where_sqlite_once_moved_a_row_from(tmp_path, opened, layout):
    (tmp_path / ".bothost").mkdir()
    with closing(sqlite3.connect(tmp_path / ".bothost/conversations.db")) as made:
        made.executescript(f"PRAGMA {layout}; CREATE TABLE others (text)")
    chance, versions = random.Random(0), dict.fromkeys((f"<{n}>" for n in range(60)), 0)
    kept = []

    async def keep_talking():
        while True:
            await store.commit(Commit("bob", len(kept), said(f"{len(kept):400}")))
            kept.extend(said(f"{len(kept):400}"))
            if not versions:
                return
            await asyncio.sleep(0.005)

    async with opened(tmp_path) as store:
        for _ in range(400):
            name = chance.choice(sorted(versions))
            text = f"{name}      " * chance.choice([2, 10, 30, 60, 100])
            await store.commit(Commit(name, versions[name], said(text)))
            versions[name] += 1
        talking = asyncio.create_task(keep_talking())
        while versions:
            await store.delete(name := next(iter(versions)))
            assert name.encode() not in on_disk(tmp_path)
            del versions[name]
        await talking
        assert await store.events("bob") == kept
        with closing(sqlite3.connect(store.database.path)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


async def test_expiry_leaves_no_text(tmp_path, opened, monkeypatch):
    monkeypatch.setattr(sql_store, "CLEAN_UP_SECONDS", 0.05)
    async with opened(tmp_path, expire_days=0.3 / 86_400) as store:
        await store.commit(Commit("ann", 0, said("hunter2"), updated=time.time() - 9))
        await until_gone(tmp_path, b"hunter2")


async def test_text_that_a_backup_is_reading_goes_after_it(tmp_path, opened, monkeypatch):
    monkeypatch.setattr(sql_store, "CLEAN_UP_SECONDS", 0.05)
    monkeypatch.setattr(sqlite, "_CHECKPOINT_SECONDS", 0.01)
    async with opened(tmp_path) as store:
        await store.commit(Commit("ann", 0, said("hunter2")))
        with closing(sqlite3.connect(store.database.path)) as backup:
            backup.executescript("BEGIN; SELECT * FROM bothost_commits")
            assert await store.delete("ann")
            await store.commit(Commit("bob", 0, said("hi")))
            assert b"hunter2" in on_disk(tmp_path)
        await until_gone(tmp_path, b"hunter2")


@pytest.mark.parametrize("name", ["", "conversations.db", "conversations.db-wal"])
async def test_nothing_is_acknowledged_into_a_removed_file(tmp_path, opened, caplog, name):
    async with opened(tmp_path) as store:
        await store.commit(Commit("ann", 0, said("before")))
        path = tmp_path / ".bothost" / name
        shutil.rmtree(path) if path.is_dir() else path.unlink()
        for attempt in (store.commit(Commit("bob", 0, said("after"))), store.check()):
            with pytest.raises(StoreUnavailable):
                await attempt
    assert caplog.text.count("was removed or replaced") == 1
    async with opened(tmp_path) as store:
        assert await store.events("ann") == (said("before") if name.endswith("wal") else [])


@pytest.mark.parametrize("traffic", [True, False])
async def test_a_file_that_takes_the_place_of_the_database_is_unharmed(tmp_path, opened, traffic):
    async with opened(tmp_path, db="backup.db") as store:
        await store.commit(Commit("ann", 0, said("restored")))
    async with opened(tmp_path, db="a.db") as store:
        await store.commit(Commit("ann", 0, said("replaced")))
        (tmp_path / "backup.db").replace(tmp_path / "a.db")
        if traffic:
            with pytest.raises(StoreUnavailable):
                await store.commit(Commit("ann", 1, said("lost")))
    async with opened(tmp_path, db="a.db") as store:
        assert await store.events("ann") == said("restored")


@pytest.mark.parametrize("change", ["copy", "VACUUM"])
async def test_a_backup_that_is_copied_over_the_database_is_noticed(tmp_path, opened, change):
    async with opened(tmp_path, db="backup.db") as store:
        await store.commit(Commit("ann", 0, said("restored")))
    async with opened(tmp_path, db="a.db") as store:
        await store.commit(Commit("ann", 0, said("x" * 100_000)))
        await store.delete("ann")
        await store.commit(Commit("bob", 0, said("hi")))
        if change == "copy":
            await asyncio.to_thread(subprocess.run, ["cp", "backup.db", "a.db"], cwd=tmp_path)
            for attempt in (store.commit(Commit("bob", 1, said("lost"))), store.check()):
                with pytest.raises(StoreUnavailable):
                    await attempt
        else:
            with closing(sqlite3.connect(store.database.path)) as operator:
                operator.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
            await store.commit(Commit("bob", 1, said("kept")))
            await store.check()


async def test_the_database_may_be_a_link(tmp_path, opened):
    (tmp_path / ".bothost").mkdir()
    (real := tmp_path / "real.db").touch()
    (tmp_path / ".bothost/conversations.db").symlink_to(real)
    async with opened(tmp_path) as store:
        await store.check()
        (tmp_path / "real.db-wal").unlink()
        with pytest.raises(StoreUnavailable):
            await store.check()


async def test_service_returns_when_a_moved_folder_does(tmp_path, opened):
    async with opened(tmp_path) as store:
        await store.commit(Commit("ann", 0, said("hi")))
        (tmp_path / ".bothost").rename(tmp_path / "away")
        with pytest.raises(StoreUnavailable):
            await store.check()
        (tmp_path / "away").rename(tmp_path / ".bothost")
        await store.check()
        await store.commit(Commit("ann", 1, said("hi")))


def test_a_store_with_no_room_is_not_ready_until_there_is_room(tmp_path):
    """In a process of its own, since the limit holds for every file."""
    script = """
import asyncio, resource, pytest
from bothost.errors import StoreUnavailable
from bothost.parts import Spec
from bothost.store import Commit
from bothost.testing import open_bot

async def main():
    async with open_bot({"bot.yml": "intents: [hi]"}, store=Spec("sql")) as handle:
        store, version = handle.bot.store, 0
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, resource.RLIM_INFINITY))
        with pytest.raises(StoreUnavailable):
            for version in range(100):
                await store.commit(Commit("ann", version, [{"text": "x" * 30_000}]))
        for _ in range(3):
            with pytest.raises(StoreUnavailable):
                await store.check()
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        await store.check()
        assert len(await store.events("ann")) == version > 0
asyncio.run(main())
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
