"""The notifications follow Meta's reference for the `messages` webhook, as pywa reads it."""

import pytest
from aiohttp import web

from bothost import Reply


@pytest.fixture
async def bot(platform):
    async with platform.bot("whatsapp") as bot:
        yield bot


def message(id, kind, content, **more):
    return {"from": "44", "id": id, "timestamp": "1", "type": kind, kind: content, **more}


def test_the_mock_signs_as_an_sdk_expects(platform):
    from pywa.utils import webhook_updates_validator

    assert webhook_updates_validator("sign", b"{}", platform.meta_signature(b"{}"))


@pytest.mark.parametrize("channel", ["whatsapp", "facebook"])
async def test_a_subscription_needs_the_word_and_a_notification_the_signature(platform, channel):
    async with platform.bot(channel) as bot:
        path = f"/webhooks/{channel}/webhook"
        for word, status in [("word", 200), ("é", 403), ("", 403)]:
            query = {"hub.mode": "subscribe", "hub.verify_token": word, "hub.challenge": "<b>"}
            async with bot.http.get(path, params=query) as answer:
                assert answer.status == status
                assert not answer.ok or (answer.content_type, await answer.text()) == (
                    "text/plain",
                    "<b>",
                )
        assert await platform.meta(bot.http, channel, {"entry": []}, "wrong") == 401
        assert (await bot.http.post(path, json={"entry": []})).status == 401
        assert await platform.meta(bot.http, channel, {"entry": []}) == 200


async def test_what_users_send_becomes_text(platform, bot, caplog):
    batch = [
        message("1", "reaction", {"message_id": "0", "emoji": "👍"}),
        message("2", "text", {"body": "in a group"}, group_id="G"),
        message("3", "location", {"longitude": 1.5, "latitude": 2.5}),
        message("4", "button", {"text": "Stop", "payload": "of a template"}),
        message("5", "image", {"id": "media1", "mime_type": "image/png", "caption": "/menu"}),
    ]
    failed = {"status": "failed", "recipient_id": "44", "errors": [{"code": 131047}]}
    ann = {"wa_id": "44", "profile": {"name": "Ann"}}
    for change in [
        platform.change("777", messages=[message("0", "text", {"body": "to another number"})]),
        platform.change(statuses=[{"status": "read"}, failed]),
        platform.change(messages=batch, contacts=[ann]),
    ]:
        assert await platform.meta(bot.http, "whatsapp", change) == 200
    await platform.until(lambda: any("interactive" in call.body for call in platform.sent))
    said = [event for event in await bot.events("44") if event["event"] == "user"]
    assert [event["text"] for event in said] == ['{"lng":1.5, "lat":2.5}', "of a template", "/menu"]
    assert said[-1]["metadata"] == {"from": ann, "images": ["data:image/png;base64,cGljdHVyZQ=="]}
    for call in platform.calls:
        assert call.request.headers["Authorization"] == f"Bearer {platform.token}"
    assert "131047" in caplog.text


async def test_a_user_who_hides_their_number_is_answered(platform, bot):
    hidden = {"from_user_id": "GB.123", "id": "1", "type": "text", "text": {"body": "/greet"}}
    await platform.meta(bot.http, "whatsapp", platform.change(messages=[hidden]))
    assert (await platform.bodies(1))[0]["recipient"] == "GB.123"


async def test_a_button_or_a_row_works_however_long_its_payload(platform, bot):
    await platform.say(bot.http, "whatsapp", "44", "/menu")
    menu = (await platform.bodies(1))[0]["interactive"]
    assert menu["body"]["text"] == "Which?\nSite: https://shop.example/"
    assert [key["reply"]["title"] for key in menu["action"]["buttons"]] == ["Tea", "Hi"]
    long = {
        "title": "A title that fits no row at all",
        "payload": '/order{"drink": "%s"}' % ("a" * 300),
    }
    await bot.http.post("/conversations/44/reply", json={"text": "Or", "buttons": [long, long]})
    [section] = (await platform.bodies(2))[1]["interactive"]["action"]["sections"]
    assert section["rows"][1]["description"] == long["title"]
    press = message("2", "interactive", {"type": "list_reply", "list_reply": section["rows"][1]})
    await platform.meta(bot.http, "whatsapp", platform.change(messages=[press]))
    assert (await platform.bodies(3))[2]["text"]["body"] == f"One {'a' * 300}."


async def test_media_and_templates(platform, bot):
    template = {"type": "template", "template": {"name": "shipped", "language": {"code": "en"}}}
    replies = [
        Reply(custom=template, image="https://a.example/a", attachment="https://a.example/a.pdf?v"),
        Reply(attachment="https://a.example/page.html"),
    ]
    await bot.bot.channels["whatsapp"].deliver("44", replies)
    assert [body["type"] for body in await platform.bodies(4)] == [
        "template",
        "image",
        "document",
        "text",
    ]


async def test_an_errors_code_decides_whether_it_is_tried_again(platform, bot):
    """Meta's error codes: no such recipient, then too fast, an expired token and an outage."""
    codes = (131030, 130429, 131056, 190, 131016)
    platform.failures = [web.json_response({"error": {"code": c}}, status=400) for c in codes]
    await bot.bot.channels["whatsapp"].deliver("44", [Reply("a"), Reply("b")])
    assert await platform.texts(1) == [{"body": "b"}]
