"""Work that meets other work: a second process, a push, a deletion, a flood of timers."""

import asyncio

import pytest

from bothost import events
from bothost._runtime import timers
from bothost.errors import StoreUnavailable
from bothost.parts import Spec
from bothost.store import Job
from bothost.testing import MemoryStore


@pytest.fixture
def sqlite(tmp_path):
    return Spec("sql", {"url": f"sqlite:///{tmp_path}/shared.db"})


async def order(platform, bot, drink):
    assert await platform.say(bot.http, "callback", "1", f'/order{{"drink": "{drink}"}}') == 200


async def push(bot, text):
    async with bot.bot.conversation("1") as turn:
        turn.channel = "callback"
        await turn.record(events.bot(text))
        bot.bot.push(turn)


async def test_a_process_that_arrives_leaves_a_reply_to_the_one_sending_it(platform, sqlite):
    async with platform.bot("callback", sqlite) as first:
        await platform.busy.acquire()
        await order(platform, first, "tea")
        await platform.texts(1)
        async with platform.bot("callback", sqlite) as second:
            await order(platform, second, "milk")
            await asyncio.sleep(0.2)
            platform.busy.release()
    assert await platform.texts(2) == ["One tea.", "One milk."]


async def test_a_push_is_not_overtaken_by_the_next_turns_reply(platform, sqlite, monkeypatch):
    async with platform.bot("callback", sqlite) as bot:
        await order(platform, bot, "tea")
        await platform.texts(1)
        load = bot.bot.store.load

        async def load_slowly(conversation_id):
            await asyncio.sleep(0.1)
            return await load(conversation_id)

        monkeypatch.setattr(bot.bot.store, "load", load_slowly)
        await asyncio.gather(push(bot, "Ann here."), order(platform, bot, "milk"))
        assert await platform.texts(3) == ["One tea.", "Ann here.", "One milk."]


async def test_an_outage_right_after_a_push_does_not_repeat_it(platform):
    failures = [StoreUnavailable("The store is down.")]

    class Failing(MemoryStore):
        async def dequeue(self, conversation_id, item_id):
            if failures:
                raise failures.pop()
            await super().dequeue(conversation_id, item_id)

    async with platform.bot("callback", store := Failing()) as bot:
        await push(bot, "Ann here.")
        await platform.until(lambda: not store._jobs)
    assert await platform.texts(1) == ["Ann here."]


async def test_a_backlog_is_in_the_store_alone_and_is_deleted_with_it(
    platform, sqlite, monkeypatch
):
    monkeypatch.setattr("bothost._runtime.outbox.LEASE_SECONDS", 10)
    async with platform.bot("callback", sqlite) as bot:
        await order(platform, bot, 0)
        await platform.texts(1)
        await asyncio.sleep(0.05)
        async with platform.busy:
            for n in range(1, 20):
                await order(platform, bot, n)
            assert (await bot.http.delete("/conversations/1")).status == 204
    assert await platform.texts(2) == ["One 0.", "One 1."]


async def test_timers_that_fall_due_together_leave_room_for_users(platform, monkeypatch):
    monkeypatch.setattr(timers, "POLL_SECONDS", 0.02)
    async with platform.bot("callback", store := MemoryStore()) as bot:
        bot.bot.model.context.connections.limits.concurrent_turns = 10
        async with bot.bot.conversation("1"):
            for name in map(str, range(30)):
                await store.schedule(Job("1", name, timers.TIMER, 0, {"name": name}))
            await asyncio.sleep(0.1)
            assert await bot.say("/greet", "2") == ["Hello."]
        await platform.until(lambda: not store._jobs)


@pytest.mark.parametrize("channel", ["callback", "slack", "telegram"])
@pytest.mark.parametrize("rest_is_first", [True, False])
async def test_a_rest_client_with_a_users_id_gets_nothing_of_theirs(
    platform, channel, rest_is_first
):
    async def rest():
        body = {"sender": "222", "message": '/order{"drink": "rum"}'}
        answer = await bot.http.post("/webhooks/rest/webhook", json=body)
        assert await answer.json() == [{"recipient_id": "222", "text": "One rum."}]

    async with platform.bot(channel) as bot:
        bot.bot.channels[channel].trusts_payloads = True
        if rest_is_first:
            await rest()
        await platform.say(bot.http, channel, "222", '/order{"drink": "tea"}')
        await platform.texts(1)
        await rest()
        path, query = "/conversations/222/trigger_intent", {"output_channel": channel}
        answer = await bot.http.post(path, json={"name": "greet"}, params=query)
        tracker = (await answer.json())["tracker"]
        first, pushed = await platform.bodies(2)
    assert tracker["slots"]["drink"] == "tea"
    assert (tracker["sender_id"] == "222") is not rest_is_first
    assert first["text"] == "One tea."
    assert pushed == first | {"text": "Hello."}
    assert {222, "222", "D222"} & set(first.values())
