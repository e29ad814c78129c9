"""A conversation outlives an edit of its flow, and its session."""

import asyncio

import pytest

from bothost.parts import Spec
from bothost.testing import open_bot
from bothost.testing.memory import MemoryStore

NAME, CITY, AGE = (f"{{collect: {slot}, ask: '{slot}?'}}" for slot in ("name", "city", "age"))
DONE = "say: '{name} in {city}'"
LOST = "Sorry, I have just been updated and have lost our place. Please start again."


def bot_with(*steps, flow="join", more=""):
    body = f"description: Join, run_pattern_completed: false, steps: [{', '.join(steps)}]"
    return {"bot.yml": f"flows: {{{flow}: {{{body}}}}}\n{more}"}


@pytest.mark.parametrize(
    ("edited", "said"),
    [
        (bot_with("say: Hi", NAME, "say: Thanks", CITY, DONE), ["Al in Rome"]),
        (bot_with(NAME, CITY, AGE, DONE), ["age?"]),
        (bot_with(AGE, NAME, CITY, DONE), ["age?"]),
        (bot_with(AGE, NAME, "action: action_listen", CITY, DONE), [LOST]),
        (bot_with(NAME, AGE), [LOST]),
        (bot_with(NAME, "{id: 'collect_city#1', collect: age, ask: 'age?'}"), [LOST]),
        (bot_with(NAME, CITY, flow="other"), [LOST]),
    ],
)
async def test_an_edit(edited, said):
    store = MemoryStore()
    async with open_bot(bot_with(NAME, CITY, DONE), store=store) as bot:
        await bot.say("/StartFlow(join)")
        assert await bot.say("Al") == ["city?"]
    async with open_bot(edited, store=store) as bot:
        assert await bot.say("Rome") == said
        if said == ["age?"]:
            assert await bot.say("30") == ["Al in Rome"]
        state = await bot.state()
        assert not (state.stack or any(state.slots.values()))


async def test_a_new_session_does_not_inherit_half_a_flow():
    brief = "session_config: {session_expiration_time: 0.005}"
    async with open_bot(bot_with(NAME, CITY, DONE, more=brief)) as bot:
        await bot.say("/StartFlow(join)")
        await bot.say("Al")
        await asyncio.sleep(0.35)
        assert await bot.say("/StartFlow(join)") == ["name?"]


async def test_a_long_conversation_goes_on_from_its_snapshot(tmp_path):
    store = Spec("sql", {"url": f"sqlite:///{tmp_path}/conversations.db"})
    async with open_bot(bot_with(NAME, CITY, DONE), store=store) as bot:
        for text in ["/StartFlow(join)", "Al", *["/GoBack()", "Bo"] * 15]:
            await bot.say(text)
    async with open_bot(bot_with(NAME, CITY, DONE), store=store) as bot:
        assert await bot.say("Rome") == ["Bo in Rome"]
