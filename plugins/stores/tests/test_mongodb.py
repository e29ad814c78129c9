"""What is MongoDB's own. It is in test_servers.py too."""

import asyncio
import itertools
import uuid
from contextlib import suppress

import pytest
from pymongo import MongoClient
from pymongo.asynchronous.collection import AsyncCollection

from bothost.errors import Refusal
from bothost.store import Commit, Item, Job, Match

pytestmark = pytest.mark.xdist_group("servers")


def events(*values):
    return [{"event": "slot", "name": "n", "value": value} for value in values]


@pytest.fixture
def database(mongod):
    with MongoClient(mongod.url) as client:
        yield client["rasa"]


@pytest.fixture
async def store(tmp_path, opened, mongod):
    async with opened(tmp_path, type="mongod", url=mongod.url) as store:
        yield store


class Killed(Exception):
    pass


async def cut_off(work, writes, monkeypatch):
    """As if the process died after so many writes. Returns whether it got to the end."""
    task, count = asyncio.current_task(), itertools.count()

    def counted(write):
        async def call(*arguments, **options):
            if asyncio.current_task() is task and next(count) >= writes:
                raise Killed
            return await write(*arguments, **options)

        return call

    with monkeypatch.context() as patch, suppress(Killed):
        for name in ("bulk_write", "update_one", "replace_one", "delete_one", "delete_many"):
            patch.setattr(AsyncCollection, name, counted(getattr(AsyncCollection, name)))
        await work
        return True
    return False


async def test_a_commit_that_is_cut_off_leaves_nothing_to_see(store, monkeypatch):
    id_ = uuid.uuid4().hex
    old, new, job = Item(id_, "q", {}), Item(id_, "q", {}), Job(id_, "$job", id_, 1)
    await store.commit(Commit(id_, 0, events(0), enqueue=[old]))
    rest = {"schedule": [job], "dequeue": [old.id], "enqueue": [new], "keys": [id_]}
    commit = Commit(id_, 1, events(1), "$web", "m", **rest)

    async def seen():
        reads = store.events(id_), store.answer(id_, "m"), store.peek(id_, "q", 9)
        return await asyncio.gather(*reads, store.find(id_, 9), store.claim(id_, 5, 0, 9))

    for writes in itertools.count():
        if await cut_off(store.commit(commit), writes, monkeypatch):
            break
        assert await seen() == [events(0), None, [old], [], []]
    assert writes > 1
    assert await seen() == [events(0, 1), events(1), [new], [Match(id_, 2)], [job]]
    await store.commit(Commit(id_, 2, events(2)))
    assert await seen() == [events(0, 1, 2), events(1), [new], [Match(id_, 2)], [job]]


async def test_a_deletion_that_is_cut_off_is_finished_by_the_next(store, database, monkeypatch):
    for writes in range(4):
        id_ = uuid.uuid4().hex
        await store.commit(Commit(id_, 0, events(id_), enqueue=[Item(id_, "q", {})], keys=[id_]))
        await cut_off(store.commit(Commit(id_, 1, events(id_))), 1, monkeypatch)
        assert not await cut_off(store.delete(id_), writes, monkeypatch)
        assert await store.events(id_) in ([], events(id_))
        await store.delete(id_)
        for name in ("bothost_conversations", "bothost_conversations.records"):
            assert id_ not in str(list(database[name].find()))


async def test_a_commit_may_be_larger_than_a_document_but_an_event_may_not(store):
    id_, log = uuid.uuid4().hex, events(*(f"{n}" * 10_000 for n in range(700)))
    await store.commit(Commit(id_, 0, log))
    with pytest.raises(Refusal, match="16 MB"):
        await store.commit(Commit(id_, 700, events("x" * 17_000_000)))
    assert await store.events(id_, 399) == log[399:]
    await store.delete(id_)


async def test_rasas_settings_work_and_its_collection_is_left_alone(
    tmp_path, opened, refusal, mongod, database
):
    tracker = {"_id": 1, "sender_id": "ann", "events": []}
    database.trackers.insert_one(tracker)
    database.command("createUser", "bot", pwd="p@ss/word", roles=["readWrite"])
    settings = {"type": "mongod", "url": mongod.url, "db": "rasa", "collection": "trackers"}
    settings |= {"username": "bot", "password": "p@ss/word", "auth_source": "rasa"}
    async with opened(tmp_path, **settings) as store:
        assert await store.conversations() == []
        await store.commit(Commit("ann", 0, events(0)))
        assert await store.delete("ann")
    assert list(database.trackers.find()) == [tracker]
    assert list(database.trackers.index_information()) == ["_id_"]

    message = await refusal(tmp_path, **settings | {"password": "hunter2"})
    assert "Authentication failed" in message
    for password in ("hunter2/", "hunter2@", "hunter2?", "hunter2%", "hunter2:"):
        url = mongod.url.replace("//", f"//bot:{password}hunter2@")
        message += await refusal(tmp_path, type="mongod", url=url)
    assert "hunter2" not in message

    database["bothost_trackers.format"].update_one({}, {"$set": {"number": 99}})
    assert "format 99" in await refusal(tmp_path, **settings)
