"""The stores on real servers, and what all of them do beyond the contract."""

import asyncio
import os
import signal
import socket
import time
import uuid
from contextlib import AsyncExitStack, suppress

import pytest
import sqlalchemy as sa
from redis import Redis

from bothost.errors import Conflict, Overloaded, StoreUnavailable
from bothost.limits import Limits
from bothost.store import Commit, Item, Job
from bothost.testing import open_bot
from bothost.testing.contracts import StoreContract
from bothost_stores import locks, redis_peers
from bothost_stores.sql import threads
from bothost_stores.sql.server import Server
from bothost_stores.testing import ThrowawayPgBouncer, ThrowawayRedis, throwaway

pytestmark = pytest.mark.xdist_group("servers")

EVENTS = [{"event": "slot", "name": "n", "value": 1}]
DATABASES = ["postgresql", "mysql"]
SERVERS = [*DATABASES, "redis"]


def only(kinds):
    return pytest.mark.parametrize("kind", kinds, indirect=True)


@pytest.fixture(scope="module")
def pgbouncer(postgresql):
    with throwaway(ThrowawayPgBouncer, postgresql.url) as server:
        yield server


@pytest.fixture(params=["sqlite", *SERVERS, "mongod"])
def kind(request):
    return request.param


@pytest.fixture
def server(request, kind):
    return None if kind == "sqlite" else request.getfixturevalue(kind)


@pytest.fixture
def settings(kind, server):
    if kind == "redis":
        return {"type": "redis", "url": server.url, "key_prefix": uuid.uuid4().hex}
    if kind == "mongod":
        return {"type": "mongod", "url": server.url}
    return {"url": server.url} if server else {}


@pytest.fixture
def name():
    return uuid.uuid4().hex


async def until(condition):
    async with asyncio.timeout(20):
        while not await condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


class TestPostgreSql(StoreContract):
    part = "sql"
    plugins = ["stores"]
    server = "postgresql"

    @pytest.fixture(autouse=True)
    def connect(self, request):
        self.settings = {"url": request.getfixturevalue(self.server).url}


class TestPgBouncer(TestPostgreSql):
    server = "pgbouncer"


class TestMySql(TestPostgreSql):
    server = "mysql"


class TestRedis(TestPostgreSql):
    part = server = "redis"


class TestMongoDb(TestPostgreSql):
    part = server = "mongod"


@only(DATABASES)
async def test_a_database_is_created_by_stores_that_start_at_once(tmp_path, opened, server, name):
    url = sa.make_url(server.url)
    settings = {
        "dialect": f"{url.drivername}+another_driver",
        "url": url.host,
        "port": url.port,
        "username": url.username,
        "password": url.password,
        "db": f"Test-{name}",
        "login_db": url.database,
    }

    async def use(name):
        async with opened(tmp_path, **settings) as store:
            await store.commit(Commit(name, 0, EVENTS))
            return await store.events(name)

    assert await asyncio.gather(*map(use, "abc")) == [EVENTS] * 3


@only(SERVERS)
async def test_a_crash_loses_nothing_and_service_returns(tmp_path, opened, settings, server, name):
    async with opened(tmp_path, **settings) as store, opened(tmp_path, **settings) as idle:
        heard = []
        idle.on_broadcast = heard.append

        async def append(store, version):
            async with store.lock(name):
                await store.commit(Commit(name, version, EVENTS))

        async def is_heard():
            await store.broadcast({})
            return heard

        await append(store, 0)
        await append(idle, 1)
        async with store.lock(name):
            server.crash()
        try:
            for attempt in (
                store.load(name),
                store.check(),
                store.commit(Commit(name, 2, EVENTS)),
                append(store, 2),
            ):
                with pytest.raises(StoreUnavailable):
                    await attempt
        finally:
            server.start()
        await store.check()
        await append(idle, 2)
        await append(store, 3)
        assert await store.events(name) == EVENTS * 4
        await until(is_heard)


@only(["mysql", "redis"])  # PostgreSQL is many processes
async def test_a_server_that_hangs_is_unavailable(
    tmp_path, opened, settings, server, name, kind, monkeypatch
):
    patience = {"socket_timeout": 1} if kind == "redis" else {}
    async with opened(tmp_path, **settings, **patience) as one, opened(tmp_path, **settings) as two:
        server.process.send_signal(signal.SIGSTOP)
        try:
            with monkeypatch.context() as patch, pytest.raises(StoreUnavailable):
                patch.setattr(threads, "ANSWER_SECONDS", 0.1)
                async with one.lock(name):
                    pass
        finally:
            server.process.send_signal(signal.SIGCONT)
        await asyncio.sleep(0.05)  # the server now grants the lock that was given up on
        async with asyncio.timeout(20), two.lock(name):
            await two.commit(Commit(name, 0, EVENTS))


@only(DATABASES)
async def test_a_value_that_a_database_refuses_fails_alone(tmp_path, opened, settings, name):
    job = os.urandom(9000).hex()
    bad = Commit(f"{name}2", 0, EVENTS, schedule=[Job(f"{name}2", job, "timer", 0)])
    async with opened(tmp_path, **settings) as store:
        commits = map(store.commit, [Commit(name, 0, EVENTS), bad])
        fine, refused = await asyncio.gather(*commits, return_exceptions=True)
        assert (fine, refused.status) == (None, 400)
        assert await store.events(bad.conversation_id) == []


@only(SERVERS)
async def test_a_refused_login_shows_no_password(tmp_path, refusal, settings, server):
    url = server.url.replace(server.password, "hunter2")
    message = await refusal(tmp_path, **settings | {"url": url})
    assert "password" in message
    with socket.socket() as deaf:  # bound, and not listening
        deaf.bind(("127.0.0.1", 0))
        url = url.replace(str(server.port), str(port := deaf.getsockname()[1]))
        message += await refusal(tmp_path, **settings | {"url": url})
    assert f"127.0.0.1:{port}" in message
    assert "hunter2" not in message


async def test_many_locks_are_held_at_once_and_a_waiter_is_served(tmp_path, opened, settings, name):
    async with opened(tmp_path, **settings) as one, opened(tmp_path, **settings) as two:
        everyone = asyncio.Barrier(300)  # more than a server takes connections

        async def hold(number):
            async with one.lock(f"{name}{number}"):
                await everyone.wait()

        async def flood():
            while True:
                async with one.lock(name):
                    await asyncio.sleep(0.01)

        async with asyncio.timeout(20):
            await asyncio.gather(*map(hold, range(everyone.parties)))
            flooding = asyncio.create_task(flood())
            await asyncio.sleep(0.02)
            async with two.lock(name):
                assert flooding.cancel()
                one.context.connections.limits = Limits(turn_seconds=0.02)
                with pytest.raises(Overloaded):
                    await hold("")
            async with two.lock(name):  # neither the cancelled nor the refused left a lock behind
                pass


@only(["pgbouncer"])
async def test_more_processes_than_a_pool_has_connections_take_turns(
    tmp_path, opened, settings, name, monkeypatch
):
    monkeypatch.setattr(Server, "is_transient", lambda *_: False)  # so that a deadlock shows
    ids = [f"{name}{number}" for number in range(8)]

    async def append(store, id_):
        for _ in range(3):
            async with store.lock(id_):
                await store.commit(Commit(id_, len(await store.events(id_)), EVENTS))

    async with AsyncExitStack() as stack:
        stores = [await stack.enter_async_context(opened(tmp_path, **settings)) for _ in range(3)]
        await asyncio.gather(*(append(store, id_) for store in stores for id_ in ids))
        assert [await stores[0].events(id_) for id_ in ids] == [EVENTS * 9] * 8


@only(["pgbouncer"])
async def test_a_lock_behind_a_pooler_lasts_until_its_lease_runs_out(
    tmp_path, opened, settings, name, monkeypatch
):
    monkeypatch.setattr(locks, "RENEW_SECONDS", 60)
    async with opened(tmp_path, **settings) as one, opened(tmp_path, **settings) as two:
        two.context.connections.limits = Limits(turn_seconds=0.02)
        engine = sa.create_engine(one.database.url, poolclass=sa.NullPool)

        def end_leases_in(interval):
            with engine.begin() as connection:
                connection.exec_driver_sql(f"UPDATE bothost_locks SET until = now() + '{interval}'")

        async with one.lock(name):
            end_leases_in("1 hour")
            with pytest.raises(Overloaded):
                async with two.lock(name):
                    pass
            end_leases_in("-1 second")
            async with two.lock(name):
                pass


@only(["redis"])
async def test_a_lease_is_renewed_during_a_long_turn(tmp_path, opened, settings, monkeypatch):
    monkeypatch.setattr(redis_peers, "LEASE_SECONDS", 0.5)
    monkeypatch.setattr(locks, "RENEW_SECONDS", 0.02)
    async with (
        opened(tmp_path, **settings) as one,
        opened(tmp_path, **settings) as two,
        one.lock("a"),
    ):
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0.8), two.lock("a"):
                pass


@only([*DATABASES, "mongod"])
async def test_a_deletion_amid_commits_leaves_no_torn_log(tmp_path, opened, settings, name):
    async with opened(tmp_path, **settings) as one, opened(tmp_path, **settings) as two:

        async def append():
            with suppress(Conflict):
                for version in range(1, 1000):
                    await one.commit(Commit(name, version, EVENTS))

        for _ in range(15):
            await one.commit(Commit(name, 0, EVENTS))
            await asyncio.gather(append(), two.delete(name))
            assert await one.summary(name) is None


@only(DATABASES)
async def test_processes_that_work_on_the_same_jobs_do_not_deadlock(
    tmp_path, opened, settings, name, monkeypatch
):
    monkeypatch.setattr(Server, "is_transient", lambda *_: False)
    jobs = [Job(name, str(number), name, number) for number in range(20)]

    async def work(store, jobs):
        for _ in range(15):
            claims = (store.claim(name, 99, lease, 5) for lease in (0, 1))
            await asyncio.gather(*map(store.schedule, jobs), *claims, *map(store.finish, jobs))

    async with opened(tmp_path, **settings) as one, opened(tmp_path, **settings) as two:
        await asyncio.gather(work(one, jobs), work(two, jobs[::-1]))
        assert await one.claim(name, 999, 0, 99) == jobs


@only(["mysql"])
async def test_mysql_reads_only_the_end_of_a_long_log(tmp_path, opened, settings, name):
    def rows_read():
        with engine.connect() as connection:
            counts = connection.exec_driver_sql("SHOW GLOBAL STATUS LIKE 'Handler_read%%'")
            return sum(int(count) for _, count in counts)

    async with opened(tmp_path, **settings) as store:
        engine = sa.create_engine(store.database.url, poolclass=sa.NullPool)
        log = [Commit(name, n, EVENTS, snapshot={}) for n in range(500)]
        await asyncio.gather(*map(store.commit, log))
        first, before = rows_read(), rows_read()  # on MySQL, asking reads rows too
        assert (await store.load(name)).snapshot_version == 500
        assert await store.events(name, 499) == EVENTS
        assert rows_read() - before < before - first + 100


async def test_conversations_expire_unless_work_waits(tmp_path, opened, settings, name):
    old, ids = time.time() - 31 * 86_400, [f"{name}{number}" for number in range(120)]
    async with opened(tmp_path, **settings) as store:
        await asyncio.gather(*(store.commit(Commit(id_, 0, EVENTS, updated=old)) for id_ in ids))
        await store.commit(Commit(ids[-1], 1, EVENTS))
        await store.schedule(Job(ids[-2], "reminder", name, 0))
        await store.enqueue([Item(ids[-3], "outbox", {})])
        await store.commit(Commit(ids[0], 1, EVENTS, updated=old, keys=[name]))

    async def has_expired():
        left = {summary.conversation_id for summary in await store.conversations(10_000)}
        return left & set(ids) == set(ids[-3:])

    async with opened(tmp_path, **settings, expire_days=30) as store:
        await until(has_expired)
        assert await store.events(ids[-1]) == EVENTS * 2
        assert await store.find(name, 9) == []


async def test_reads_made_at_once_each_get_their_own_answer(tmp_path, opened, settings, name):
    ids = [f"{name}{number}" for number in range(21)]
    logs = {id_: EVENTS * number for number, id_ in enumerate(ids) if number % 3}
    async with opened(tmp_path, **settings) as store:
        await asyncio.gather(*(store.commit(Commit(i, 0, log, i, i)) for i, log in logs.items()))
        reads = (asyncio.gather(store.summary(id_), store.answer(id_, id_)) for id_ in ids)
        for id_, (summary, answer) in zip(ids, await asyncio.gather(*reads), strict=True):
            assert answer == logs.get(id_)
            assert (summary and summary.channel) == (answer and id_)


async def test_a_bot_forgets_a_conversation_that_is_deleted(tmp_path, opened, settings, name):
    bot_file = """
intents: [hi]
slots: {name: {type: text, mappings: [{type: from_entity, entity: name}]}}
entities: [name]
responses: {utter_hi: Hi}
rules: [{rule: hi, steps: [intent: hi, action: utter_hi]}]
"""
    async with opened(tmp_path, **settings) as store:
        await store.stop()
        async with open_bot({"bot.yml": bot_file}, store=store) as bot:
            await bot.say('/hi{"name": "Ann"}', name)
            await store.delete(name)
            assert await bot.say("/hi", name) == ["Hi"]
            assert (await bot.state(name)).slots["name"] is None


async def test_bots_on_one_lock_store_are_kept_apart(tmp_path, opened, redis):
    shared = {"lock_store": {"host": "127.0.0.1", "port": redis.port, "password": redis.password}}
    async with (
        opened(tmp_path, db="a.db", **shared) as one,
        opened(tmp_path, db="a.db", **shared) as two,
        opened(tmp_path, db="b.db", **shared) as stranger,
        asyncio.timeout(20),
    ):
        heard, overheard = asyncio.Queue(), []
        two.on_broadcast, stranger.on_broadcast = heard.put_nowait, overheard.append
        stranger.context.connections.workers = 2
        async with one.lock("a"), stranger.lock("a"):
            await one.broadcast({"n": 1})
            assert await heard.get() == {"n": 1}
            assert Redis.from_url(redis.url).keys("bothost:lock:*")
        assert overheard == []


async def test_redis_warns_unless_durable_and_leaves_rasas_keys(tmp_path, opened, caplog):
    with throwaway(ThrowawayRedis) as server:
        client = Redis.from_url(server.url)
        client.set("tracker:a", "Rasa's")
        rest = {b"tracker:a", b"bothost:format"}
        async with opened(tmp_path, type="redis", url=server.url, record_exp=0.2) as store:
            jobs = [Job("b", "reminder", "timer", 0)]
            await store.commit(Commit("b", 0, EVENTS, "web", "m", {}, schedule=jobs, keys=["k"]))
            await store.enqueue([Item("b", "q", {})])
            await store.claim("timer", 1, 1, 1)
            await store.delete("b")
            await store.commit(Commit("a", 0, EVENTS))
            await until(lambda: asyncio.to_thread(lambda: set(client.keys()) == rest))
        assert (client.get("tracker:a"), client.ttl("tracker:a")) == (b"Rasa's", -1)
        assert not caplog.text
        client.config_set("appendfsync", "everysec")
        async with opened(tmp_path, type="redis", url=server.url) as store:
            assert "may lose acknowledged turns: its appendfsync is 'everysec'" in caplog.text
            client.config_set("maxmemory", 1)
            with pytest.raises(StoreUnavailable):
                await store.commit(Commit("a", 0, EVENTS))
            with pytest.raises(StoreUnavailable):
                await store.check()
            client.config_set("maxmemory", 0)
            await store.check()
            await until(lambda: asyncio.to_thread(lambda: set(client.keys()) == rest))
