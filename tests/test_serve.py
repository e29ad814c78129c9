"""The `bothost serve` process under signals, and beside another."""

import asyncio
import itertools
import signal
from collections import Counter

import aiohttp
import pytest

from bothost.testing import write_files

BOT = {
    "bot.yml": """
intents: [count, slow]
slots:
  count: {type: any, initial_value: 0, mappings: [{type: custom}]}
actions:
- count: {function: work.count}
- slow: {function: work.slow}
rules:
- {rule: count, steps: [{intent: count}, {action: count}]}
- {rule: slow, steps: [{intent: slow}, {action: slow}]}
pipeline: [{name: RegexMessageHandler}]
policies: [{name: RulePolicy}]
""",
    "work.py": """
import pathlib, time

def count(call):
    call.set_slot("count", call.slots["count"] + 1)
    return str(call.slots["count"])

def slow(call):
    pathlib.Path("started").touch()
    time.sleep(0.5)
    return "Done."
""",
}


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path, BOT)


@pytest.fixture
async def say():
    async with aiohttp.ClientSession(raise_for_status=True) as http:

        async def post(server, sender, message, **fields):
            body = {"sender": sender, "message": message, **fields}
            async with http.post(f"{server.url}/webhooks/rest/webhook", json=body) as response:
                return [reply["text"] for reply in await response.json()]

        yield post


async def test_an_acknowledged_turn_survives_sigkill_exactly_once(folder, serve, say):
    acknowledged = Counter()

    async def user(server, sender, kill_at):
        # The turn that a kill cut off is sent again with its id, whether it was stored or not.
        for number in itertools.count(acknowledged[sender] + 1):
            try:
                replies = await say(server, sender, "/count", message_id=number)
            except (aiohttp.ClientConnectionError, aiohttp.ClientPayloadError):
                return
            assert replies == [str(number)]
            acknowledged[sender] = number
            if acknowledged.total() >= kill_at:
                server.process.kill()

    for kill_at in (150, 300, 450):
        with serve(folder) as server:
            await asyncio.gather(*(user(server, f"user {n}", kill_at) for n in range(8)))
        assert acknowledged.total() >= kill_at


async def test_sigterm_finishes_running_turns_and_exits_cleanly(folder, serve, say):
    with serve(folder) as server:
        assert await say(server, "user", "/count") == ["1"]
        slow = asyncio.create_task(say(server, "user", "/slow"))
        while not ((folder / "started").exists() or slow.done()):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        server.process.send_signal(signal.SIGTERM)
        assert await slow == ["Done."]
        assert await asyncio.to_thread(server.process.wait, 20) == 0
        assert server.output().splitlines()[-1].startswith("Listening on")
    with serve(folder) as server:
        assert await say(server, "user", "/count") == ["2"]


async def test_two_processes_on_one_file_can_take_turns(folder, serve, say):
    with serve(folder) as first:
        assert await say(first, "user", "/count") == ["1"]
        with serve(folder) as second:
            for number, server in enumerate([second, first, second], start=2):
                assert await say(server, "user", "/count") == [str(number)]
        assert await say(first, "user", "/count") == ["5"]
