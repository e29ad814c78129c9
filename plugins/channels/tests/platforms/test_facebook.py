"""The events follow Messenger's webhook reference, and the texts Rasa 3.6's channel."""

import pytest
from aiohttp import web

from bothost import Reply


@pytest.fixture
async def bot(platform):
    async with platform.bot("facebook") as bot:
        yield bot


async def post(platform, bot, *events):
    entries = [{"messaging": [{"sender": {"id": "7"}, **event}]} for event in events]
    body = {"object": "page", "entry": [{"standby": []}, *entries]}
    assert await platform.meta(bot.http, "facebook", body) == 200


async def test_each_event_of_a_batch_is_heard_but_no_echo(platform, new_platform, bot):
    async with new_platform() as stranger:
        urls = [f"{platform.url}/a.png", f"{stranger.url}/a.png"]
        images = [{"type": "image", "payload": {"url": url}} for url in urls]
        await post(
            platform,
            bot,
            {"read": {"watermark": 1}},
            {"message": {"mid": "1", "text": "echo", "is_echo": True}},
            {"message": {"mid": "2", "attachments": [{"type": "fallback", "payload": None}]}},
            {"message": {"mid": "3", "attachments": images}},
            {"message": {"mid": "4", "text": "Hi", "quick_reply": {"payload": "/greet"}}},
            {"timestamp": 5, "postback": {"title": "Get Started", "payload": "/menu"}},
        )
        await platform.until(lambda: any("attachment" in c.body["message"] for c in platform.sent))
    said = [event for event in await bot.events("7") if event["event"] == "user"]
    assert [event["text"] for event in said] == [urls[0], "/greet", "/menu"]
    assert said[0]["metadata"]["images"] == ["data:image/png;base64,cGljdHVyZQ=="]
    assert (
        stranger.calls == [] and "Authorization" not in platform.called("a.png")[0].request.headers
    )


async def test_a_postback_with_values_works(platform, bot):
    await platform.say(bot.http, "facebook", "7", "/menu")
    tea, _, link = (await platform.bodies(1))[0]["message"]["attachment"]["payload"]["buttons"]
    assert link == {"type": "web_url", "title": "Site", "url": "https://shop.example/"}
    await post(platform, bot, {"postback": {"mid": "2", "payload": tea["payload"]}})
    assert (await platform.bodies(2))[1]["message"]["text"].endswith("very hot tea.")


async def test_each_part_of_a_reply_finds_its_form(platform, bot):
    choices = [{"title": "A", "payload": "/a"}] * 4
    cards = [{"title": "T" * 90, "subtitle": None, "buttons": choices}] * 11
    replies = [
        Reply("Mail?", quick_replies=[{"content_type": "user_email"}]),
        Reply("Four", buttons=choices),
        Reply(custom={"sender": {"id": "8"}, "text": "Psst"}, elements=cards),
        Reply(attachment="https://a.example/a.mp4"),
    ]
    await bot.bot.channels["facebook"].deliver("7", replies)
    bodies = await platform.bodies(6)
    mail, four, custom, ten, one, video = (body["message"] for body in bodies)
    assert mail["quick_replies"] == [{"content_type": "user_email"}]
    assert len(four["quick_replies"]) == 4
    assert (bodies[2]["recipient"], custom) == ({"id": "8"}, {"text": "Psst"})
    assert [len(part["attachment"]["payload"]["elements"]) for part in (ten, one)] == [10, 1]
    assert video["attachment"]["type"] == "video"


async def test_an_image_that_meta_cannot_fetch_is_sent_as_a_link(platform, bot):
    platform.failures = [web.json_response({"error": {"code": c}}, status=400) for c in (613, 100)]
    await bot.bot.channels["facebook"].deliver("7", [Reply(image="https://a.example/a.svg")])
    assert (await platform.bodies(1))[0]["message"] == {"text": "https://a.example/a.svg"}
