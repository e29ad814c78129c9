import asyncio
import json

import pytest
from aiohttp import web

from bothost import BotError, Incoming, Reply
from bothost.errors import StoreUnavailable
from bothost.parts import Spec
from bothost.testing import MemoryStore


@pytest.fixture
async def bot(platform):
    async with platform.bot("telegram") as bot:
        yield bot


async def messages(bot, chat="5"):
    return [event for event in await bot.events(chat) if event["event"] == "user"]


async def test_an_update_needs_the_secret(platform, bot):
    for secret in ("", "wrong", "é"):
        assert await platform.telegram(bot.http, platform.update(5, text="/greet"), secret) == 401
    assert platform.token not in json.dumps(platform.called("setWebhook")[0].body)
    assert await bot.bot.store.conversations() == []


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"verify": "other_bot"}, "'verify' says other_bot"),
        ({"access_token": "1:wrong"}, "does not know this 'access_token'"),
        ({"access_token": "<your token>"}, "'access_token' should match"),
        ({"webhook_url": "bot.example"}, "'webhook_url' is wrong"),
    ],
)
async def test_a_wrong_setting_is_named(platform, settings, cause):
    with pytest.raises(BotError, match=cause):
        async with platform.bot("telegram", **settings):
            pass


async def test_an_unknown_key_in_the_credentials_is_a_warning(platform):
    async with platform.bot("telegram", debug=True) as bot:
        assert "no setting 'debug'" in str(bot.project.problems.of("warning"))


async def test_the_bot_starts_while_telegram_is_down(platform):
    platform.is_down = True
    async with platform.bot("telegram"):
        platform.is_down = False
        await platform.until(lambda: platform.called("setWebhook"))


async def test_what_users_send_becomes_text(platform, bot):
    edit = platform.update(5, text="edited")
    updates = [
        platform.update(5, sticker={"file_id": "s"}),
        {"update_id": 99, "my_chat_member": {}},
        platform.update(5, text="/bot one /bottle"),
        platform.update(5, location={"longitude": 1.5, "latitude": 2.5}),
        {"update_id": edit["update_id"], "edited_message": edit["message"]},
        platform.update(5, text="/menu@the_bot"),
    ]
    for update in updates:
        assert await platform.telegram(bot.http, update) == 200
    await platform.until(lambda: any("reply_markup" in call.body for call in platform.sent))
    texts = [event["text"] for event in await messages(bot)]
    assert texts == ["one /bottle", '{"lng":1.5, "lat":2.5}', "edited", "/menu"]


async def test_an_edit_counts_only_if_the_text_has_changed(platform, bot):
    """The Bot API's `edited_message` is also "triggered by changes to message fields" unseen."""
    first = platform.update(5, text="/greet")

    async def edit(text):
        message = first["message"] | {"text": text}
        update = {"update_id": next(platform.numbers), "edited_message": message}
        assert await platform.telegram(bot.http, update) == 200

    async with bot.bot.conversation("5"):  # so that the first is still waiting
        await platform.telegram(bot.http, first)
        await edit("/greet")
    for answers, text in enumerate(["/greet", "/menu", "/greet"], 1):
        await edit(text)
        await platform.texts(answers)
        await edit(text)
    await platform.say(bot.http, "telegram", "5", "/greet")
    await platform.texts(4)
    assert [event["text"] for event in await messages(bot)] == [
        "/greet",
        "/menu",
        "/greet",
        "/greet",
    ]


async def test_a_reaction_to_a_message_stored_under_its_updates_number_runs_nothing(platform, bot):
    await bot.bot.handle(Incoming("5", "/greet", "telegram", {}, "900100"))
    reaction = {"update_id": 900101, "edited_message": platform.update(5, text="/greet")["message"]}
    await platform.telegram(bot.http, reaction)
    await platform.say(bot.http, "telegram", "5", "/menu")
    await platform.until(lambda: any("reply_markup" in call.body for call in platform.sent))
    assert [event["text"] for event in await messages(bot)] == ["/greet", "/menu"]


async def test_a_start_link_is_the_start_command_with_its_parameter(platform, bot):
    await platform.say(bot.http, "telegram", "5", "/start@the_bot promo42")
    await platform.say(bot.http, "telegram", "5", "/menu")
    await platform.until(lambda: any("reply_markup" in call.body for call in platform.sent))
    start = (await messages(bot))[0]
    assert (start["text"], start["metadata"]["start_parameter"]) == ("/start", "promo42")


async def test_a_reply_follows_a_group_that_has_become_a_supergroup(platform, bot):
    platform.supergroups[-5] = -1001234567890
    await platform.say(bot.http, "telegram", "-5", "/greet")
    assert await platform.bodies(1) == [{"chat_id": -1001234567890, "text": "Hello."}]


async def test_a_backlog_of_the_largest_updates_does_not_stall_polling(platform):
    links = [{"type": "text_link", "url": "x" * 2000}] * 100
    quoting = {"entities": links, "reply_to_message": {"entities": links}}
    platform.updates += [platform.update(5, sticker={}, **quoting) for _ in range(99)]
    platform.updates.append(platform.update(5, text="/greet"))
    async with platform.bot("telegram", webhook_url=None):
        assert await platform.texts(1) == ["Hello."]


async def test_a_button_works_however_long_its_payload(platform, bot):
    await platform.say(bot.http, "telegram", "5", "/menu")
    [[long, short, link]] = (await platform.bodies(1))[0]["reply_markup"]["inline_keyboard"]
    assert (short["callback_data"], link["url"]) == ("/greet", "https://shop.example/")
    assert len(long["callback_data"].encode()) <= 64
    press = {"id": "p", "data": long["callback_data"], "message": {"chat": {"id": 5}}}
    await platform.telegram(bot.http, {"update_id": 77, "callback_query": press})
    assert (await platform.texts(2))[1].endswith("very hot tea.")
    await platform.until(lambda: platform.called("answerCallbackQuery"))


async def test_a_photo_is_stored_without_the_token(platform, bot):
    sizes = [{"file_id": str(size), "file_size": size} for size in (10, 1000, 10**8)]
    await platform.telegram(bot.http, platform.update(5, photo=sizes, caption="/greet"))
    await platform.texts(1)
    assert platform.called("getFile")[0].body == {"file_id": "1000"}
    [message] = await messages(bot)
    assert message["metadata"]["images"] == ["data:image/jpeg;base64,cGljdHVyZQ=="]
    assert "SECRET" not in json.dumps(await bot.events("5"))


async def test_each_part_of_a_reply_finds_its_method(platform, bot):
    buttons = [{"title": "A", "payload": "/a"}, {"title": "B", "payload": "/b"}]
    replies = [
        Reply("🙂" * 3000, buttons=buttons, metadata={"button_type": "vertical"}),
        Reply("Pick", quick_replies=buttons, metadata={"button_type": "reply"}),
        Reply(custom={"unknown": 1}, image="https://shop.example/a.png"),
        Reply(custom={"latitude": 1, "longitude": 2}),
    ]
    await bot.bot.channels["telegram"].deliver("5", replies)
    first, second, keyboard, photo, place = await platform.bodies(5)
    assert first == {"chat_id": 5, "text": "🙂" * 2048}
    assert len(second["reply_markup"]["inline_keyboard"]) == 2
    assert keyboard["reply_markup"]["keyboard"] == [[{"text": "A"}], [{"text": "B"}]]
    assert [call.method for call in platform.sent[3:]] == ["sendPhoto", "sendLocation"]
    assert (photo["photo"], place["chat_id"]) == ("https://shop.example/a.png", 5)


async def test_an_image_that_telegram_cannot_fetch_is_sent_as_a_link(platform, bot):
    platform.failures = [web.json_response({"ok": False}, status=400)]
    await bot.bot.channels["telegram"].deliver("5", [Reply(image="https://shop.example/a.svg")])
    assert await platform.texts(1) == ["https://shop.example/a.svg"]


async def test_polling_confirms_only_what_is_stored(platform):
    class Store(MemoryStore):
        refusals, is_down = 0, True

        async def enqueue(self, items, job=None):
            if self.is_down:
                self.refusals += 1
                raise StoreUnavailable("The store is down.")
            await super().enqueue(items, job)

    store = Store()
    platform.updates += [{"update_id": 1, "message": {}}, platform.update(5, 2, text="/greet")]
    async with platform.bot("telegram", store, webhook_url=None):
        await platform.until(lambda: store.refusals > 1)
        assert len(platform.updates) == 2
        store.is_down = False
        assert await platform.texts(1) == ["Hello."]
        await platform.until(lambda: not platform.updates)
    assert platform.called("deleteWebhook")


async def test_one_bot_polls_and_another_takes_over(platform, tmp_path):
    store = Spec("sql", {"url": f"sqlite:///{tmp_path}/shared.db"})
    first_may_stop = asyncio.Event()

    async def first():
        async with platform.bot("telegram", store, webhook_url=None):
            await first_may_stop.wait()

    running = asyncio.create_task(first())
    await platform.until(lambda: platform.called("getUpdates"))
    async with platform.bot("telegram", store, webhook_url=None):
        await asyncio.sleep(0.5)
        polls = len(platform.called("getUpdates"))
        first_may_stop.set()
        await running
        platform.updates.append(platform.update(5, text="/greet"))
        assert await platform.texts(1) == ["Hello."]
    assert polls <= 2  # alone on SQLite, the first needed no lock until its poll was cut off
