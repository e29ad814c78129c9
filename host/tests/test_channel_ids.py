"""Channels that use the same conversation id."""

import asyncio
import random
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from bothost import Action, Channel, Incoming, events, hookimpl
from bothost.testing import MemoryStore, open_bot

BOT = """
intents: [count]
slots: {n: {type: any, initial_value: 0, mappings: []}}
actions: [action_count]
rules: [{rule: count, steps: [intent: count, action: action_count]}]
policies: [name: RulePolicy]
channels: {sms: {}}
"""


class Count(Action):
    async def run(self, turn):
        await asyncio.sleep(0)
        n = turn.state.slots["n"] + 1
        return [events.slot("n", n), events.bot(str(n))]


class Sms(Channel):
    """It gives the bot no channel name, other than in its messages."""

    def prepare(self):
        self.delivered = asyncio.Queue()

    async def say(self, number):
        async with self.context.bot.admit(number) as turn:
            [reply] = await self.context.bot.answer(turn, Incoming(number, "/count", self.name))
        return reply.text

    async def announce(self, number, text):
        async with self.context.bot.conversation(number) as turn:
            await turn.record(events.bot(text))
            self.context.bot.push(turn)

    async def deliver(self, conversation_id, replies):
        self.delivered.put_nowait((conversation_id, replies[0].text))


@asynccontextmanager
async def served(store=None):
    plugin = SimpleNamespace(
        register_actions=hookimpl(lambda: {"action_count": Count}),
        register_channels=hookimpl(lambda: {"sms": Sms}),
    )
    async with open_bot({"bot.yml": BOT}, extra={"test": plugin}, store=store) as bot, bot.serve():
        yield bot, bot.bot.channels["sms"]


@pytest.mark.parametrize("number", ["sms:555", "5" * 234, "5" * 255, "5~sms~0123456789abcdef"])
async def test_a_third_partys_user_is_answered_and_reached_under_their_own_id(number):
    store = MemoryStore()
    async with served(store) as (bot, sms):
        await bot.say("/count", number)
        assert [await sms.say(number) for _ in range(2)] == ["1", "2"]
    async with served(store) as (bot, sms):
        await sms.announce(number, "Your code is 7.")
        assert await asyncio.wait_for(sms.delivered.get(), 5) == (number, "Your code is 7.")
        assert await bot.say("/count", number) == ["2"]
        assert "Your code" not in str(await bot.events(await bot.bot.resolve(number, "test")))


async def test_an_alias_cannot_be_taken_and_outlasts_its_cause():
    async with served() as (bot, sms):
        await bot.say("/count", "555")
        alias = await bot.bot.resolve("555", "sms")
        assert await bot.say("/count", alias) == ["1"]
        assert await sms.say("555") == "1"
        assert await bot.say("/count", alias) == ["2"]
        await bot.bot.store.delete("555")
        assert await sms.say("555") == "2"


async def test_another_channels_slow_turn_delays_nothing():
    async with served() as (bot, sms):
        await bot.say("/count", "555")
        async with bot.bot.admit("555", "test"):
            assert await asyncio.wait_for(sms.say("555"), 5) == "1"


@pytest.mark.parametrize("seed", range(5))
async def test_channels_that_race_for_ids_each_keep_their_own_order(seed):
    dice = random.Random(seed)
    users = [(dice.choice("12"), dice.choice("abc")) for _ in range(60)]
    async with served() as (bot, _):
        replies = await asyncio.gather(*(bot.say("/count", id_, channel=c) for id_, c in users))
    assert replies == [[str(users[: n + 1].count(user))] for n, user in enumerate(users)]
