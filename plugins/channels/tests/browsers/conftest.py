"""A bot for the channels that browsers use."""

import asyncio
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest

from bothost import events
from bothost._http.server import Exposure, connect_channels, listening
from bothost.errors import StoreUnavailable
from bothost.testing import MemoryStore, open_bot

BOT = """
intents: [greet, rich, slow]
responses:
  utter_greet: [{text: Hello.}]
  utter_slow: [{text: Replaced by the fixture.}]
  utter_rich:
  - text: "One.\\n\\nTwo."
    buttons: [{title: Say hello, payload: /greet}]
    image: data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==
    custom: {data: {a: 1}, room: other}
rules:
- {rule: greet, steps: [{intent: greet}, {action: utter_greet}]}
- {rule: rich, steps: [{intent: rich}, {action: utter_rich}]}
- {rule: slow, steps: [{intent: slow}, {action: utter_slow}]}
pipeline: [{name: RegexMessageHandler}]
policies: [{name: RulePolicy}]
"""


class SharedStore(MemoryStore):
    """Stands for one database under several servers."""

    shared = True
    is_down = False

    def __init__(self):
        super().__init__()
        self.hearers = []

    async def commit(self, commit):
        if self.is_down:
            raise StoreUnavailable("The store is down.")
        await super().commit(commit)

    async def broadcast(self, message):
        for hear in self.hearers:
            hear(message)


@pytest.fixture
def store():
    return SharedStore()


@pytest.fixture
async def start(store):
    """Start a server on the store. `/slow` streams a word, and waits for `gate`."""
    async with AsyncExitStack() as stack:

        async def start(channels="{}", cors=(), files=None):
            files = files or {"bot.yml": f"{BOT}channels: {channels}"}
            bot = await stack.enter_async_context(open_bot(files, store=store))
            store.hearers.append(store.on_broadcast)
            gate, running = asyncio.Event(), await stack.enter_async_context(AsyncExitStack())

            async def slow(turn):
                turn.stream("Almost")
                await gate.wait()
                return [events.bot("Almost **there**.", private="hidden")]

            async def announce(conversation_id, *said):
                async with bot.bot.conversation(conversation_id) as turn:
                    await turn.record(*said)
                    bot.bot.push(turn)

            bot.bot.model.actions["utter_slow"] = SimpleNamespace(run=slow)
            bot.bot.channels.update(connect_channels(bot.bot.model.context, with_defaults=True))
            bot.project.problems.raise_errors()
            await bot.bot.start_parts(bot.bot.channels.values(), running)
            url = await running.enter_async_context(listening(bot.bot, Exposure(port=0, cors=cors)))
            stack.callback(gate.set)
            return SimpleNamespace(
                url=url, bot=bot, gate=gate, announce=announce, stop=running.aclose
            )

        yield start
