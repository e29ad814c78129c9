import asyncio
import json
import sys
import uuid
from contextlib import asynccontextmanager
from functools import partial

import pytest
from redis.asyncio import Redis

from bothost import events
from bothost._runtime import outbox
from bothost.errors import StoreUnavailable
from bothost.messages import Reply
from bothost.outbox import retry_while_busy
from bothost.parts import Spec
from bothost.testing import MemoryStore, open_bot
from bothost_channels import redis as channel
from bothost_stores.testing import ThrowawayRedis, throwaway

pytestmark = pytest.mark.xdist_group("servers")

BOT = """
intents: [say]
entities: [word]
slots: {word: {type: text, mappings: [{type: from_entity, entity: word}]}}
responses: {utter_word: "{word}"}
rules: [{rule: say, steps: [intent: say, action: utter_word]}]
"""


class Medium:
    """The users' side."""

    def __init__(self, url):
        self.url, self.prefix, self.position = url, uuid.uuid4().hex, "0"
        self.client = Redis.from_url(url, decode_responses=True, protocol=2)

    @asynccontextmanager
    async def bot(self, store=None):
        credentials = json.dumps({"redis": {"url": self.url, "key_prefix": self.prefix}})
        files = {"bot.yml": BOT, "credentials.yml": credentials}
        async with open_bot(files, store=store) as bot, bot.serve():
            yield bot

    async def send(self, **fields):
        return await self.client.xadd(f"{self.prefix}:bothost:in", fields)

    async def say(self, sender, word, **fields):
        return await self.send(sender=sender, message=f'/say{{"word": "{word}"}}', **fields)

    async def answer(self):
        streams = {f"{self.prefix}:bothost:out": self.position}
        [(_, [(self.position, fields)])] = await self.client.xread(streams, 1, block=4_000)
        return fields

    async def word(self):
        [reply] = json.loads((await self.answer())["replies"])
        return reply["text"]


@pytest.fixture(scope="module")
def redis():
    with throwaway(ThrowawayRedis) as server:
        yield server


@pytest.fixture
async def medium(redis, monkeypatch):
    monkeypatch.setattr(channel, "RETRY_SECONDS", 0.02)
    medium = Medium(redis.url)
    async with medium.client:
        yield medium


async def test_messages_are_answered_in_order_and_bad_ones_refused(medium):
    early = await medium.say("ann", "茶 <b>")
    async with medium.bot() as bot:
        replies = '[{"text":"茶 <b>"}]'
        expected = {"recipient_id": "ann", "message_id": early, "replies": replies}
        assert await medium.answer() == expected
        for fields in [{"x": ""}, {"message": b"\xff"}, {"message": "", "metadata": "[]"}]:
            await medium.send(sender="ann", **fields)
            assert (await medium.answer())["status"] == "400"
        for word in ("first", "resent"):
            await medium.say("ann", word, message_id="m")
            assert await medium.word() == "first"
        await bot.bot.channels["redis"].deliver("ann", [Reply("Remember.")])
        assert await medium.word() == "Remember."
    assert await medium.client.xlen(f"{medium.prefix}:bothost:in") == 0


async def test_another_process_takes_over_what_was_left_unanswered(medium):
    class Down(MemoryStore):
        tried = asyncio.Event()

        async def commit(self, commit):
            self.tried.set()
            raise StoreUnavailable("The store is down.")

    async with medium.bot(Down()):
        for number in range(20):
            await medium.say("ann", number)
        await Down.tried.wait()
    store = MemoryStore()
    async with medium.bot(store), medium.bot(store):
        for number in range(20, 40):
            await medium.say("ann", number)
        assert [await medium.word() for _ in range(40)] == [str(n) for n in range(40)]
    assert await medium.client.xlen(f"{medium.prefix}:bothost:out") == 40


async def test_a_bot_starts_while_redis_is_down_says_so_and_reconnects(medium, redis, caplog):
    redis.crash()
    async with medium.bot() as bot:
        try:
            assert await bot.say('/say{"word": "up"}') == ["up"]
            await asyncio.sleep(0.1)
        finally:
            redis.start()
        await medium.say("ann", "back")
        assert await medium.word() == "back"
    assert f"The channel (Redis, 127.0.0.1:{redis.port}/0) failed" in caplog.text


async def push(bot, text):
    async with bot.bot.conversation("ann") as turn:
        turn.channel = "redis"
        await turn.record(events.bot(text))
        assert bot.bot.push(turn)


@pytest.mark.parametrize("store", [None, "redis"])
async def test_pushes_arrive_once_and_in_order_across_a_restart(medium, redis, monkeypatch, store):
    monkeypatch.setattr(outbox, "FIRST_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(outbox, "POLL_SECONDS", 0.02)
    spec = store and Spec(store, {"url": redis.url, "key_prefix": medium.prefix})
    async with medium.bot(spec) as bot:
        await push(bot, "P0")
        await push(bot, "P1")
        redis.crash()
        try:
            if not store:
                await push(bot, "P2")
            await asyncio.sleep(0.2)
        finally:
            redis.start()
        if store:
            await retry_while_busy(partial(push, bot, "P2"))
        await push(bot, "P3")
        assert [await medium.word() for _ in range(4)] == ["P0", "P1", "P2", "P3"]
    assert await medium.client.xlen(f"{medium.prefix}:bothost:out") == 4


async def test_a_push_whose_confirmation_was_lost_is_not_repeated(medium):
    async with medium.bot() as bot:
        for _ in range(2):
            await bot.bot.channels["redis"].deliver_once("ann", [Reply("Remember.")], "key")
    assert await medium.client.xlen(f"{medium.prefix}:bothost:out") == 1


async def test_a_bot_starts_without_the_driver(medium, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "redis", None)
    async with medium.bot() as bot:
        assert await bot.say('/say{"word": "up"}') == ["up"]
    assert "pip install redis" in caplog.text
