"""In which order waiting messages go through the components."""

import asyncio
from types import SimpleNamespace

import pytest

from bothost import Component, hookimpl
from bothost.testing import open_bot

LONG = "x" * 19_999


@pytest.fixture
async def watched():
    """A bot, the batches that its component got, and a way to send a message during each."""
    batches, during, sent = [], [], []

    class Watcher(Component):
        async def process(self, messages):
            batches.append([message.text for message in messages])
            if during:
                sent.append(asyncio.create_task(bot.parse(during.pop(0))))
            await asyncio.sleep(0.001)

    plugin = SimpleNamespace(register_components=hookimpl(lambda: {"Watcher": Watcher}))
    async with open_bot({"bot.yml": "pipeline: [name: Watcher]"}, extra={"w": plugin}) as bot:
        yield bot, batches, during
        await asyncio.gather(*sent)


async def test_a_short_message_waits_for_one_long_message_at_most(watched):
    bot, batches, during = watched
    during.append("hi")
    texts = [f"{n}{LONG}" for n in range(8)]
    parsed = await asyncio.gather(*map(bot.parse, texts))
    assert [result["text"] for result in parsed] == texts
    assert batches[:3] == [texts[:1], ["hi"], texts[1:2]]


async def test_a_stream_of_short_messages_does_not_starve_a_long_one(watched):
    bot, batches, during = watched
    during += ["hi"] * 5
    await asyncio.gather(bot.parse(LONG), bot.parse("a"), bot.parse("b"))
    assert batches[:2] == [["a", "b"], [LONG]]
    during.clear()
