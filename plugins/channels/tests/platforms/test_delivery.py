"""What the platforms and the callback channel have in common."""

import asyncio
import html
import json
import logging
import random
from functools import partial
from urllib.parse import parse_qsl

import pytest
from aiohttp import web

from bothost import BotError, Incoming, Reply, events, webhooks
from bothost._runtime import outbox
from bothost._runtime.bot import RunningBot
from bothost.app import ready_model
from bothost.errors import StoreUnavailable
from bothost.outbox import Destination
from bothost.parts import Spec
from bothost.testing import MemoryStore, open_bot
from bothost.testing.contracts import WebhookChannelContract
from bothost.testing.contracts.base import SAMPLE_BOT
from bothost_channels.platforms.texts import split

each_channel = pytest.mark.parametrize("channel", ["callback", "slack", "telegram"])


@pytest.fixture(autouse=True)
def _typed_shorthand(monkeypatch):
    monkeypatch.setattr(webhooks.WebhookChannel, "trusts_payloads", True)


def order(drink):
    return "/order" + json.dumps({"drink": str(drink)})


async def heard(bot, user):
    return [event["text"] for event in await bot.events(user) if event["event"] == "user"]


class OnPlatform(WebhookChannelContract):
    @pytest.fixture(autouse=True)
    def _platform(self, new_platform):
        self.mock = new_platform()

    def settings_for(self, url):
        self.mock.url = url
        return self.mock.settings(self.part)

    async def platform(self, request):
        return await self.mock.answer(request)

    async def post(self, http, user, text, number):
        return await self.mock.say(http, self.part, user, text, number)

    def read(self, path, content):
        body = json.loads(content)
        to = body.get("recipient_id") or body.get("chat_id") or body.get("channel", "")[1:]
        if text := body.get("text"):
            return str(to), html.unescape(text) if self.part == "slack" else text
        return None


class TestCallback(OnPlatform):
    part = "callback"


class TestSlack(OnPlatform):
    part = "slack"


class TestTelegram(OnPlatform):
    part = "telegram"


class TestWhatsApp(OnPlatform):
    part = "whatsapp"

    def read(self, path, content):
        body = json.loads(content)
        return (body["to"], body["text"]["body"]) if "text" in body else None


class TestFacebook(OnPlatform):
    part = "facebook"

    def read(self, path, content):
        body = json.loads(content)
        return (body["recipient"]["id"], text) if (text := body["message"].get("text")) else None


class TestTwilio(OnPlatform):
    part = "twilio"

    def read(self, path, content):
        body = dict(parse_qsl(content.decode()))
        return (body["To"], body["Body"]) if "Body" in body else None


@pytest.mark.parametrize("channel", ["telegram", "slack", "whatsapp", "facebook", "twilio"])
async def test_the_platform_takes_any_text_with_any_buttons_and_shows_each_choice(
    platform, channel
):
    dice = random.Random(1)

    def words(longest):
        return "x" + "".join(dice.choices("ab 🙂茶<\n", k=dice.choice([0, 3, longest])))

    replies = []
    for count in (0, 1, 3, 3, 4, 10, 11, 13, 14, 30):
        buttons = [
            {"title": f"#{count}.{n};{words(90)}", "payload": words(2500)} for n in range(count)
        ]
        link = [{"title": words(90), "url": "https://shop.example/"}] * dice.randrange(2)
        replies.append(Reply(words(5000), buttons=buttons + link))
    replies += [Reply(buttons=[{"title": "A", "payload": "/a"}] * 2), Reply("The end.")]
    async with platform.bot(channel) as bot:
        await bot.bot.channels[channel].deliver("1", replies)
        await platform.until(lambda: platform.sent and "The end." in str(platform.sent[-1].body))
    shown = str([call.body for call in platform.sent])
    titles = (button["title"] for reply in replies for button in reply.buttons or ())
    assert all(title.partition(";")[0] + ";" in shown for title in titles if title[0] == "#")


@each_channel
async def test_a_slow_turn_holds_up_neither_the_acknowledgement_nor_others(platform, channel):
    async with platform.bot(channel) as bot:
        async with bot.bot.conversation("1"):
            assert await platform.say(bot.http, channel, "1", order("late")) == 200
            await platform.say(bot.http, channel, "2", order("early"))
            await platform.texts(1)
        assert await platform.texts(2) == ["One early.", "One late."]


async def test_a_turn_that_outlasts_the_acknowledgement_is_taken_once(platform, monkeypatch):
    monkeypatch.setattr(webhooks, "ACKNOWLEDGE_SECONDS", 0.01)
    store = MemoryStore()
    async with platform.bot("callback", store) as bot:
        await platform.say(bot.http, "callback", "1", order(0))
        await platform.until(lambda: platform.sent and not store._jobs)
        async with bot.bot.conversation("1"):
            for n in (1, 2):
                assert await platform.say(bot.http, "callback", "1", order(n)) == 200
            assert "/order" in str(store._items)
        await platform.until(lambda: not store._jobs)
    assert await platform.texts(3) == ["One 0.", "One 1.", "One 2."]


@each_channel
async def test_replies_outlast_an_outage_and_a_restart_in_order(platform, channel, caplog):
    store = MemoryStore()
    async with platform.bot(channel, store) as bot:
        platform.is_down = True
        for n in range(3):
            await platform.say(bot.http, channel, "1", order(n))
    assert len(await heard(bot, "1")) == 3
    async with platform.bot(channel, store):
        platform.is_down = False
        assert await platform.texts(3) == ["One 0.", "One 1.", "One 2."]
    assert "answered 502" in caplog.text
    assert "SECRET" not in caplog.text


class MortalStore(MemoryStore):
    """From its nth write on, every write hangs, as if the process had died."""

    writes_left = 10**6

    async def _write(self, write, *arguments):
        self.writes_left -= 1
        if self.writes_left < 0:
            await asyncio.Event().wait()
        await write(*arguments)

    async def commit(self, commit):
        await self._write(super().commit, commit)

    async def enqueue(self, items, job=None):
        await self._write(super().enqueue, items, job)

    async def dequeue(self, *item):
        await self._write(super().dequeue, *item)

    async def finish(self, job):
        await self._write(super().finish, job)


@pytest.mark.parametrize("writes", range(3))
async def test_a_crash_at_any_write_loses_nothing(platform, monkeypatch, writes):
    monkeypatch.setattr(outbox, "DRAIN_SECONDS", 0)
    store = MortalStore()
    async with platform.bot("callback", store) as bot:
        store.writes_left = 1 + writes  # one is before the acknowledgement
        assert await platform.say(bot.http, "callback", "1", "/greet") == 200
        await platform.until(lambda: store.writes_left < 0)
    store.writes_left = 10**6
    async with platform.bot("callback", store) as bot:
        await platform.until(lambda: not store._jobs)
    assert await heard(bot, "1") == ["/greet"]
    assert set(await platform.texts(1)) == {"Hello."}
    assert len({call.request.headers["Idempotency-Key"] for call in platform.sent}) == 1


async def test_two_bots_on_one_store_keep_the_order(platform, tmp_path):
    store = Spec("sql", {"url": f"sqlite:///{tmp_path}/shared.db"})
    async with platform.bot("callback", store) as one, platform.bot("callback", store) as two:
        for n in range(20):
            await platform.say((one, two)[n % 2].http, "callback", "1", order(n))
        assert await platform.texts(20) == [f"One {n}." for n in range(20)]
    assert len(platform.sent) == 20


@pytest.mark.parametrize("seed", range(3))
async def test_a_flaky_store_loses_doubles_and_reorders_nothing(platform, monkeypatch, seed):
    monkeypatch.setattr(outbox, "WORKERS_AT_ONCE", 3)
    monkeypatch.setattr(webhooks, "ACKNOWLEDGE_SECONDS", 0.002 * 2**seed)
    monkeypatch.setattr(outbox.StoredOutbox, "check_room", lambda *arguments: None)
    dice, store = random.Random(seed), MemoryStore()

    def flaky(name):
        async def call(*arguments):
            await asyncio.sleep(dice.random() / 1000)
            if dice.random() < 0.05:
                raise StoreUnavailable("Before the write.")
            result = await getattr(store, name)(*arguments)
            await asyncio.sleep(dice.random() / 1000)
            if dice.random() < 0.05:
                raise StoreUnavailable("After the write.")
            return result

        return call

    async def chat(user):
        for n in range(1, 16):
            while await platform.say(bot.http, "callback", user, order(n), n) != 200:
                pass
            await asyncio.sleep(dice.choice([0, 0.02]))

    front = MemoryStore()
    vars(front).update(
        {name: getattr(store, name) for name in ("load", "summary", "answer", "events")}
    )
    writes = ("commit", "enqueue", "peek", "dequeue", "claim", "finish")
    vars(front).update({name: flaky(name) for name in writes})
    async with platform.bot("callback", front) as bot:
        await asyncio.gather(*map(chat, "abcde"))
        await platform.until(lambda: not store._jobs)
    for user in "abcde":
        texts = [call.body["text"] for call in platform.sent if call.body["recipient_id"] == user]
        assert texts == [f"One {n}." for n in range(1, 16)]


async def test_an_operators_reply_outlasts_a_crash_after_its_commit(platform, monkeypatch):
    monkeypatch.setattr(outbox, "DRAIN_SECONDS", 0)
    store = MortalStore()

    async def reply():
        async with bot.bot.conversation("1") as turn:
            turn.channel = "callback"
            await turn.record(events.bot("Ann here."))
            bot.bot.push(turn)

    async with platform.bot("callback", store) as bot:
        platform.is_down, store.writes_left = True, 1
        await reply()
        await platform.until(lambda: store.writes_left < 0)
    platform.is_down, store.writes_left = False, 10**6
    assert platform.sent == []
    async with platform.bot("callback", store):
        await platform.until(lambda: not store._jobs)
    assert await platform.texts(1) == ["Ann here."]


async def test_a_reply_on_which_the_receiver_always_fails_is_given_up(platform, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_SERVER_ERRORS", 3)
    platform.failures = [web.Response(status=500) for _ in range(3)]
    async with platform.bot("callback") as bot:
        await platform.say(bot.http, "callback", "1", order("poison"))
        await platform.say(bot.http, "callback", "1", "/greet")
        assert await platform.texts(1) == ["Hello."]


async def test_a_wait_of_years_does_not_silence_a_conversation(platform, monkeypatch):
    monkeypatch.setattr(webhooks, "Destination", partial(Destination, max_age=0.5))
    platform.failures = [web.Response(status=429, headers={"Retry-After": "1800000000"})]
    async with platform.bot("callback") as bot:
        await platform.say(bot.http, "callback", "1", "/greet")
        assert await platform.texts(1) == ["Hello."]


@pytest.mark.parametrize("channel", ["slack", "telegram"])
async def test_sending_is_paced_and_waits_as_long_as_a_429_asks(platform, channel):
    body, headers = {"ok": False, "parameters": {"retry_after": 1}}, {"Retry-After": "1"}
    async with platform.bot(channel) as bot:
        await bot.bot.channels[channel].deliver("1", [Reply("a\n\nb\n\nc\n\nd")])
        await platform.texts(3)
        platform.failures = [
            web.json_response(body, status=429, headers=headers if channel == "slack" else None)
        ]
        assert await platform.texts(4) == ["a", "b", "c", "d"]
    first, *_, refused, last = platform.called(platform.sent[0].method)
    assert refused.at - first.at > 0.8
    assert last.at - refused.at >= 1


@each_channel
async def test_a_triggered_intent_and_an_operator_reach_the_user(platform, channel):
    async with platform.bot(channel) as bot:
        await platform.say(bot.http, channel, "1", order("tea"))
        await platform.texts(1)
        path = "/conversations/1/trigger_intent"
        await bot.http.post(path, json={"name": "menu"})
        await bot.http.post(path, json={"name": "greet"}, params={"output_channel": "latest"})
        answer = await bot.http.post("/conversations/1/reply", json={"text": "Ann here."})
        assert (await answer.json())["pushed"] is True
        first, *later = await platform.bodies(3)
    assert later == [first | {"text": "Hello."}, first | {"text": "Ann here."}]


async def test_callbacks_carry_the_configured_credentials(platform):
    auth = {"username": "a", "password": "b"}
    settings = {"params": {"x": "1"}, "headers": {"X-Key": "k"}, "basic_auth": auth}
    async with platform.bot("callback", token_name="key", **settings) as bot:
        await platform.say(bot.http, "callback", "1", "/greet")
        assert await platform.bodies(1) == [{"recipient_id": "1", "text": "Hello."}]
    request = platform.sent[0].request
    assert request.query == {"x": "1", "key": platform.token}
    assert (request.headers["X-Key"], request.headers["Authorization"]) == ("k", "Basic YTpi")


async def test_a_callback_client_is_told_of_a_flood(platform):
    async with platform.bot("callback") as bot:
        bot.bot.model.context.connections.limits.waiting_turns = 3
        async with bot.bot.conversation("1"):
            statuses = [await platform.say(bot.http, "callback", "1", "/greet") for _ in range(8)]
        assert statuses[-1] == 429
        await platform.texts(statuses.count(200))
        assert await platform.say(bot.http, "callback", "1", "/greet") == 200


@each_channel
async def test_no_token_is_logged_when_the_platform_cannot_be_reached(
    new_platform, channel, caplog
):
    caplog.set_level(logging.DEBUG, "bothost")
    async with new_platform() as platform, platform.bot(channel) as bot:
        await platform.__aexit__()
        await platform.say(bot.http, channel, "1", "/greet")
        await platform.until(lambda: "will try a message again" in caplog.text)
    assert "SECRET" not in caplog.text


def test_splitting_keeps_every_character_and_the_limit():
    dice = random.Random(1)
    for _ in range(200):
        text, limit = (
            "".join(dice.choices("ab 🙂\n。", k=dice.randrange(200))),
            dice.randrange(2, 40),
        )
        pieces = list(split(text, limit, lambda piece: len(piece) + piece.count("🙂")))
        assert "".join("".join(pieces).split()) == "".join(text.split())
        assert all(piece.strip() and len(piece) + piece.count("🙂") <= limit for piece in pieces)


@pytest.mark.parametrize("name", ["mattermost", "hangouts"])
async def test_a_missing_rasa_channel_is_named_and_stops_only_serving(name):
    files = {"bot.yml": SAMPLE_BOT, "credentials.yml": f"rest:\n{name}:\n  secret: ${{UNSET}}"}
    async with open_bot(files) as bot:
        assert await bot.say("/greet") == ["Hello."]
        with pytest.raises(BotError, match=f"credentials.yml:2.*'{name}'.*write-a-channel.md"):
            async with bot.serve():
                pass


@pytest.mark.parametrize(
    ("channel", "status"), [("slack", 200), ("telegram", 200), ("callback", 403)]
)
async def test_only_a_signed_webhook_may_be_called_through_a_tunnel(platform, channel, status):
    async with platform.bot(channel) as bot:
        bot.http.headers["Host"] = "tunnel.example"
        assert await platform.say(bot.http, channel, "1", "/greet") == status


async def test_a_stopping_bot_finishes_a_slow_turn_and_runs_it_once(platform, monkeypatch):
    monkeypatch.setattr(webhooks, "ACKNOWLEDGE_SECONDS", 0.01)
    runs = []

    async def slow(turn):
        runs.append(turn.message.text)
        await asyncio.sleep(0.2)
        return [events.bot("Done.")]

    async with open_bot(platform.files("callback")) as trained:
        model = await asyncio.to_thread(ready_model, trained.project)
        monkeypatch.setattr(model.actions["utter_greet"], "run", slow)
        channel = model.context.connect("channels", model.context.connections.channels["callback"])
        async with RunningBot(model, MemoryStore(), {"callback": channel}):
            await channel.receive(Incoming("1", order("tea"), "callback"))
            await platform.texts(1)
            await channel.receive(Incoming("1", "/greet", "callback"))
    assert [call.body["text"] for call in platform.sent] == ["One tea.", "Done."]
    assert runs == ["/greet"]
