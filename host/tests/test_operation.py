"""Limits, secrets, a bot's own plugins, other origins, and a change of model."""

import asyncio
import gc
import weakref

import aiohttp
import pytest

from bothost import BotError
from bothost._graph import understanding
from bothost.errors import Overloaded
from bothost.testing import open_bot

PLUGIN = """
import asyncio, time
from bothost import Action, Component, Policy, events, hookimpl

class Stuck(Policy):
    async def propose(self, view):
        await asyncio.sleep(60)

class Sleepy(Component):
    def process(self, messages):
        time.sleep(60 * any(message.text == "sleep" for message in messages))
        for message in messages:
            message.intent = {"name": "hello", "confidence": 1}

class Leak(Action):
    async def run(self, turn):
        raise ValueError(f"bad pin {turn.state.slots['pin']!r}")

class Key(Action):
    async def run(self, turn):
        await asyncio.sleep(0.002)
        return [events.bot(turn.idempotency_key)]

@hookimpl
def register_policies(): return {"Stuck": Stuck}
@hookimpl
def register_components(): return {"Sleepy": Sleepy}
@hookimpl
def register_actions(): return {"leak": Leak, "key": Key}
"""
BOT = """
plugins: [mine.py]
intents: [hello, other, leak, key]
entities: [pin]
slots: {pin: {type: any, secret: true}}
actions: [leak, key]
responses: {utter_hello: Hello}
rules:
- {rule: hello, steps: [intent: hello, action: utter_hello]}
- {rule: leak, steps: [intent: leak, action: leak]}
- {rule: key, steps: [intent: key, action: key, action: utter_hello]}
"""


def bot_with(more="", bot=BOT, plugin=PLUGIN):
    return open_bot({"bot.yml": bot + more, "mine.py": plugin})


async def test_a_policy_that_hangs_is_named_and_spoils_only_its_turn(caplog):
    more = "limits: {turn_seconds: 0.5}\npolicies: [name: RulePolicy, name: Stuck]"
    async with bot_with(more) as bot:
        assert (await bot.say("/other"))[0].startswith("Sorry")
        assert "Stuck failed in 'user': The turn took over 0.5 s" in caplog.text
        assert await bot.say("/hello") == ["Hello"]


async def test_a_component_that_hangs_is_named_and_spoils_only_its_turn(caplog, monkeypatch):
    monkeypatch.setattr(understanding, "BATCH_SECONDS", 0.5)
    async with bot_with("pipeline: [name: Sleepy]") as bot:
        assert (await bot.say("sleep"))[0].startswith("Sorry")
        assert "Sleepy failed" in caplog.text
        assert await bot.say("hi") == ["Hello"]


async def test_overload_is_refused_and_a_flooder_limits_nobody_else():
    async with bot_with("limits: {concurrent_turns: 5, messages_per_minute: 3}") as bot:
        rush = await asyncio.gather(
            *(bot.say("/key", n) for n in "abcdefg"), return_exceptions=True
        )
        assert [isinstance(outcome, Overloaded) for outcome in rush] == [False] * 5 + [True] * 2
        for _ in range(3):
            await bot.say("/hello", "flooder")
        with pytest.raises(Overloaded, match="3 messages a minute"):
            await bot.say("/hello", "flooder")
        assert await bot.say("/hello", "another") == ["Hello"]


async def test_a_secret_slot_is_masked_in_the_log(caplog):
    async with bot_with() as bot:
        await bot.say('/leak{"pin": "q7q7"}')
    assert "bad pin '***'" in caplog.text
    assert "q7q7" not in caplog.text


async def test_a_turn_taken_again_has_the_same_idempotency_key():
    async with bot_with() as first, bot_with() as again:
        key = await first.say("/key", message_id="m")
        assert await again.say("/key", message_id="m") == key
        assert await again.say("/key", message_id="n") != key


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"plugin": "import nothing_here"}, r"bot\.yml:2: mine\.py cannot be loaded.*nothing_here"),
        ({"bot": BOT.replace("mine.py", "mien.py")}, r"Did you mean 'mine\.py'"),
        ({"more": "disable_plugins: [policies]"}, r"policies \(bothost-policies\) is disabled"),
        ({"more": "limits: {turn_second: 1}"}, "Did you mean 'turn_seconds'"),
    ],
)
async def test_mistakes_in_the_hosts_own_sections(changes, complaint):
    with pytest.raises(BotError, match=complaint):
        async with bot_with(**changes):
            pass


async def test_a_model_is_swapped_with_no_failed_turn_and_then_freed():
    async with bot_with() as bot, bot_with(bot=BOT.replace("Hello", "Howdy")) as newer:
        heard, old = [], weakref.ref(bot.bot.model)

        async def chat(user):
            while heard.count("Howdy") < 20:
                heard.append((await bot.say("/key", user))[1])

        chats = asyncio.gather(*map(chat, "abcd"))
        await asyncio.sleep(0.02)
        await bot.bot.swap(bot.bot.model.successor(newer.project.model_path))
        await chats
        assert set(heard) == {"Hello", "Howdy"}
        gc.collect()
        assert old() is None


@pytest.mark.parametrize("header", [{"Origin": "http://other.example"}, {"Host": "other.example"}])
async def test_an_api_with_no_token_is_closed_to_other_sites(header):
    async with (
        bot_with() as bot,
        bot.serve(enable_api=True) as url,
        aiohttp.ClientSession() as http,
    ):
        assert (await http.get(f"{url}/status")).status == 200
        assert (await http.get(f"{url}/status", headers=header)).status == 403
        assert (await http.get(f"{url}/ready")).status == 200


async def test_a_slow_start_is_explained(caplog, monkeypatch):
    monkeypatch.setattr("bothost._runtime.bot.SLOW_START_SECONDS", 0.01)
    slow = "class Key(Action):\n    async def start(self):\n        await asyncio.sleep(0.05)\n"
    async with bot_with(plugin=PLUGIN.replace("class Key(Action):\n", slow)):
        assert "Still waiting for 'key' to start" in caplog.text
