"""The outbox, as a third party's parts use it."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from aiohttp import ClientResponseError

from bothost import Action, Channel, events, hookimpl
from bothost._runtime import outbox
from bothost.app import ready_model
from bothost.client import HttpError
from bothost.dialogue import ActionRejected
from bothost.errors import BotError, StoreUnavailable
from bothost.outbox import Destination, Rejected
from bothost.testing import MemoryStore, open_bot

BOT = """
intents: [order]
actions: [action_order]
rules: [{rule: order, steps: [intent: order, action: action_order]}]
policies: [name: RulePolicy]
channels: {sms: {}}
"""


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    for name in ("POLL_SECONDS", "FIRST_RETRY_SECONDS", "LONGEST_RETRY_SECONDS", "LEASE_SECONDS"):
        monkeypatch.setattr(outbox, name, 0.01)
    monkeypatch.setattr(outbox, "DRAIN_SECONDS", 0.1)


class Receiver:
    def __init__(self):
        self.got, self.failures, self.tries = [], [], 0
        self.is_up = asyncio.Event()
        self.is_up.set()

    async def take(self, thing):
        self.tries += 1
        await self.is_up.wait()
        if self.failures:
            raise self.failures.pop(0)
        self.got.append(thing)

    async def first(self, count):
        await until(lambda: len(self.got) >= count)
        return self.got


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.005)


@pytest.fixture
def world():
    """A warehouse that is told of orders, a broker that gets users' texts, and a phone."""
    warehouse, broker, phone = Receiver(), Receiver(), Receiver()

    async def texts_in(turn):
        return [{"text": event["text"]} for event in turn.new_events if event["event"] == "user"]

    class Order(Action):
        def destinations(self):
            yield Destination("warehouse", lambda item: warehouse.take(item.payload["n"]))
            publish = lambda item: broker.take(item.payload["text"])  # noqa: E731
            yield Destination("broker", publish, texts_in, max_age=None, timeout=0.2)

        async def run(self, turn):
            turn.enqueue("warehouse", turn.message.metadata)
            if turn.message.metadata["n"] == "hang":
                await asyncio.Event().wait()
            if error := {"fail": ValueError, "reject": ActionRejected}.get(
                turn.message.metadata["n"]
            ):
                raise error
            return [events.bot("Ordered.")]

    class Sms(Channel):
        async def deliver(self, conversation_id, replies):
            await phone.take(replies[0].text)

    plugin = SimpleNamespace(
        register_actions=hookimpl(lambda: {"action_order": Order}),
        register_channels=hookimpl(lambda: {"sms": Sms}),
    )

    @asynccontextmanager
    async def bot(store=None, text=BOT):
        async with (
            open_bot({"bot.yml": text}, extra={"t": plugin}, store=store) as bot,
            bot.serve(),
        ):
            yield bot

    return SimpleNamespace(warehouse=warehouse, broker=broker, phone=phone, bot=bot)


async def order(bot, n, user="ann"):
    assert await bot.say("/order", user, metadata={"n": n}, channel="sms") == ["Ordered."]


async def push(bot, text):
    async with bot.bot.conversation("ann") as turn:
        await turn.record(events.bot(text))
        assert bot.bot.push(turn)


def answered(status):
    return ClientResponseError(None, (), status=status)


@pytest.mark.parametrize(
    "error", [HttpError("503", status=503), answered(503), RuntimeError("any")]
)
async def test_a_deliver_that_raises_is_called_again_before_the_next(world, error):
    world.phone.failures = [error]
    async with world.bot() as bot:
        await order(bot, 0)
        for n in range(4):
            await push(bot, f"P{n}")
        assert await world.phone.first(4) == ["P0", "P1", "P2", "P3"]


async def test_a_push_that_the_receiver_refuses_does_not_hold_up_the_next(world):
    world.phone.failures = [answered(400)]
    async with world.bot() as bot:
        await order(bot, 0)
        await push(bot, "P0")
        await push(bot, "P1")
        assert await world.phone.first(1) == ["P1"]


async def test_a_dead_destination_delays_no_turn_and_no_other_and_loses_nothing(world):
    store = MemoryStore()
    world.warehouse.is_up.clear()
    async with world.bot(store) as bot:
        for n in range(5):
            await order(bot, n)
        assert await world.broker.first(5) == ["/order"] * 5
    world.warehouse.is_up.set()
    async with world.bot(store):
        assert await world.warehouse.first(5) == list(range(5))
    assert len(world.broker.got) == 5


async def test_a_conversation_that_waits_for_a_retry_delays_no_other(world, monkeypatch):
    monkeypatch.setattr(outbox, "WORKERS_AT_ONCE", 1)
    world.warehouse.failures = [HttpError("429", status=429, retry_after=3600)]
    async with world.bot() as bot:
        await order(bot, 0)
        await order(bot, 1)
        await order(bot, 2, "bo")
        await world.warehouse.first(1)
    assert world.warehouse.got == [2]


async def test_nothing_is_sent_of_a_turn_that_was_not_stored(world):
    class Down(MemoryStore):
        async def commit(self, commit):
            raise StoreUnavailable("The store is down.")

    async with world.bot(Down()) as bot:
        with pytest.raises(StoreUnavailable):
            await order(bot, 0)
    assert world.warehouse.tries == world.broker.tries == 0


async def test_only_a_rejection_drops_an_item_that_has_no_max_age(world, caplog):
    world.broker.failures = [Rejected("Too large.")] + [HttpError("500", status=500)] * 25
    async with world.bot() as bot:
        for text in "ab":
            await bot.say(text)
        assert await world.broker.first(1) == ["b"]
    assert "The broker drops a message in 'user': Too large." in caplog.text


async def test_a_send_that_hangs_is_tried_again(world):
    world.broker.is_up.clear()
    async with world.bot() as bot:
        await bot.say("a")
        await until(lambda: world.broker.tries > 1)
        world.broker.is_up.set()
        assert await world.broker.first(1) == ["a"]


async def test_a_retry_does_not_bring_back_a_deleted_conversation(world):
    world.warehouse.is_up.clear()
    world.warehouse.failures = [OSError("Reset.")]
    async with world.bot() as bot:
        await order(bot, 0)
        await until(lambda: world.warehouse.tries)
        await bot.bot.store.delete("ann")
        world.warehouse.is_up.set()
    assert await bot.bot.store.peek("ann", "warehouse", 1) == []
    assert world.warehouse.got == []


async def test_a_models_destinations_outlast_a_swap(world):
    async with world.bot() as bot:
        await order(bot, 0)
        await bot.bot.swap(await asyncio.to_thread(ready_model, bot.project))
        await order(bot, 1)
        assert await world.warehouse.first(2) == [0, 1]
    assert len(world.broker.got) == 2


@pytest.mark.parametrize("outcome", ["fail", "reject", "hang"])
async def test_an_action_that_does_not_finish_sends_nothing(world, outcome):
    async with world.bot(text=BOT + "limits: {turn_seconds: 0.5}") as bot:
        assert "Ordered." not in await bot.say(
            "/order", "ann", metadata={"n": outcome}, channel="sms"
        )
        await order(bot, 1)
        assert await world.warehouse.first(1) == [1]


async def test_two_parts_cannot_share_a_destination(world):
    twice = "{action_order: {type: action_order}, again: {type: action_order}}"
    with pytest.raises(BotError, match="2 parts have a destination called 'warehouse'"):
        async with world.bot(text=BOT.replace("[action_order]", twice)):
            pass
