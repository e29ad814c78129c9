"""Several `bothost serve` processes on one store, and the faults that they meet."""

import asyncio
import json
import resource
import sys
import time

import aiohttp
import pytest

from bothost.testing import write_files
from bothost_stores.testing import ThrowawayMariaDb, ThrowawayPostgreSql, ThrowawayRedis, throwaway

BOT = {
    "bot.yml": """
channels: [rest, websocket]
intents: [count, hang]
slots:
  count: {type: any, initial_value: 0, mappings: [{type: custom}]}
actions:
- count: {function: work.count}
- hang: {function: work.hang}
rules:
- {rule: count, steps: [intent: count, action: count]}
- {rule: hang, steps: [intent: hang, action: hang]}
pipeline: [name: RegexMessageHandler]
policies: [name: RulePolicy]
""",
    "work.py": """
import os, time

def count(call):
    with open("runs", "a") as runs:
        print(call.conversation_id, os.getpid(), file=runs)
    time.sleep(0.005)
    call.set_slot("count", call.slots["count"] + 1)
    return str(call.slots["count"])

def hang(call):
    open("hanging", "w").close()
    time.sleep(60)
""",
}


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path, BOT)


@pytest.fixture
async def http():
    connector = aiohttp.TCPConnector(force_close=True)  # so that any worker may get a request
    async with aiohttp.ClientSession(connector=connector) as session:
        yield session


@pytest.fixture
def say(http):
    async def post(server, message="/count", **fields):
        body = {"sender": "ann", "message": message, **fields}
        async with http.post(f"{server.url}/webhooks/rest/webhook", json=body) as response:
            return int((await response.json())[0]["text"]) if response.ok else response.reason

    return post


def runs(folder):
    """The conversation and the process of each time that the action ran."""
    path = folder / "runs"
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


async def meet_every_worker(http, server):
    """The first worker announces the address, while the others are still starting."""
    await asyncio.gather(*(http.get(f"{server.url}/health") for _ in range(30)))


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


async def test_workers_share_turns_reminders_and_sockets(folder, serve, http, say):
    async def remind(conversation):
        due = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        event = {"event": "reminder", "intent": "count", "date_time": due, "name": "r"}
        url = f"{server.url}/conversations/{conversation}/tracker/events?execute_side_effects=true"
        await http.post(url, json=event, raise_for_status=True)

    async def listen(socket, count):
        async with asyncio.timeout(30):
            while (await socket.receive_json()).get("text") != str(count):
                pass

    with serve(folder, "--workers=2") as server:
        await meet_every_worker(http, server)
        assert sorted(await asyncio.gather(*(say(server) for _ in range(60)))) == [*range(1, 61)]
        assert len(runs(folder)) == 60
        assert len({process for _, process in runs(folder)}) == 2

        # One conversation's sockets land on both workers, and one of those fires the reminder.
        sockets = [await http.ws_connect(f"{server.url}/websocket?sender_id=bo") for _ in range(16)]
        for socket in sockets:
            await socket.send_json({"type": "join", "session_id": "room"})
            while (await socket.receive_json()).get("type") != "join_confirm":
                pass
        await sockets[0].send_json({"type": "text", "session_id": "room", "text": "/count"})
        await asyncio.gather(*(listen(socket, 1) for socket in sockets))
        room, others = runs(folder)[-1][0], [f"user{number}" for number in range(20)]
        await asyncio.gather(*map(remind, [room, *others]))
        await asyncio.gather(*(listen(socket, 2) for socket in sockets))
        await until(lambda: len(runs(folder)) >= 82)
        await asyncio.sleep(0.6)  # both have polled for timers again
        assert sorted(name for name, _ in runs(folder)[61:]) == sorted([room, *others])


@pytest.mark.parametrize("kind", [None, ThrowawayPostgreSql, ThrowawayMariaDb, ThrowawayRedis])
async def test_a_killed_process_leaves_no_lock_and_no_half_turn(folder, serve, say, kind, request):
    if kind:
        options = ["--fsync=off"] if kind is ThrowawayPostgreSql else []
        store = throwaway(kind, *options).__enter__()
        request.addfinalizer(store.__exit__)
        write_files(folder, {"endpoints.yml": json.dumps({"tracker_store": {"url": store.url}})})
    with serve(folder) as one, serve(folder) as two:
        assert await say(one) == 1
        hanging = asyncio.create_task(say(one, "/hang"))
        await until((folder / "hanging").exists)
        waiting = asyncio.create_task(say(two))
        await asyncio.sleep(0.1)
        assert not waiting.done()
        one.process.kill()
        with pytest.raises(aiohttp.ClientError):
            await hanging
        assert await asyncio.wait_for(waiting, 30) == 2


async def test_turns_get_503_while_the_lock_store_is_down(folder, serve, http, say):
    with throwaway(ThrowawayRedis) as redis:
        locks = {
            "type": "redis",
            "url": "127.0.0.1",
            "port": redis.port,
            "password": redis.password,
        }
        write_files(folder, {"endpoints.yml": json.dumps({"lock_store": locks})})
        with serve(folder, "--workers=2") as server:
            await meet_every_worker(http, server)
            assert await say(server) == 1
            redis.crash()
            assert {await say(server) for _ in range(5)} == {"Service Unavailable"}
            redis.start()
            assert [await say(server) for _ in range(5)] == [2, 3, 4, 5, 6]
            assert "Traceback" not in server.output()


@pytest.mark.skipif(sys.platform != "linux", reason="it changes another process's limits")
async def test_a_full_disk_gives_503_until_there_is_room(folder, serve, say):
    def limit_files(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with serve(folder) as server:
        assert await say(server) == 1
        # There is room for the start of a commit, but not for its end.
        limit_files((folder / ".bothost/conversations.db-wal").stat().st_size + 5_000)
        assert [await say(server, message_id="m") for _ in range(3)] == ["Service Unavailable"] * 3
        limit_files(resource.RLIM_INFINITY)
        assert await say(server, message_id="m") == 2
    with serve(folder) as server:
        assert await say(server) == 3
