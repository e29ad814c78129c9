"""The fields follow twilio.com/docs/messaging/guides/webhook-request. Twilio's library signs."""

import base64

import pytest

from bothost import Reply

PATH = "/webhooks/twilio/webhook"


@pytest.fixture
async def bot(platform):
    async with platform.bot("twilio") as bot:
        yield bot


async def said(bot):
    return [event for event in await bot.events("+44") if event["event"] == "user"]


async def bodies(platform, count):
    return [body.get("Body") for body in await platform.bodies(count)]


async def test_the_signature_holds_behind_a_proxy_and_for_no_other_address(platform, bot):
    report = {"SmsStatus": "delivered", "From": "+1555", "Body": "é &=+", "Empty": ""}
    for called, headers, status in [
        (f"https://bot.example{PATH}", {"Host": "bot.example"}, 200),
        (f"https://bot.example:443{PATH}", {"X-Forwarded-Host": "bot.example, proxy"}, 200),
        (f"https://bot.example{PATH}", {"Host": "bot.example:8443"}, 200),
        (f"http://bot.example:5005{PATH}", {"Host": "bot.example:5005"}, 200),
        ("https://bot.example/another/app", {"Host": "bot.example"}, 401),
        (f"https://bot.example{PATH}", {}, 401),
    ]:
        assert await platform.twilio(bot.http, called, headers, **report) == status, called
    assert await platform.twilio(bot.http, token="wrong", From="+44", Body="/greet") == 401
    assert await bot.bot.store.conversations() == []
    async with platform.bot("twilio", webhook_url=(url := "https://a.example/sms?x=1")) as hidden:
        assert await platform.twilio(hidden.http, url, {}, **report) == 200
    assert platform.answered == "text/xml"  # or Twilio logs its error 12300


async def test_buttons_are_a_list_to_pick_from_until_the_next_message(platform, bot):
    for count, text in enumerate(["/menu", "1", "/menu", "hi", "/menu"], 1):
        await platform.say(bot.http, "twilio", "+44", text)
        await platform.bodies(count)
    menu, tea, _, hello, _ = await bodies(platform, 5)
    assert menu == "Which?\nSite: https://shop.example/\n1. Tea\n2. Hi"
    assert tea.endswith("very hot tea.") and hello == "Hello."
    for text in ("/greet", "2"):
        await platform.say(bot.http, "twilio", "+44", text)
        await platform.until(lambda: not any(bot.bot.store._items.values()))
    assert (await said(bot))[-1]["text"] == "2"


async def test_choices_that_are_numbers_are_not_numbered(platform, bot):
    buttons = [{"title": str(n), "payload": f"/{n}"} for n in (2, 4)]
    await bot.bot.channels["twilio"].deliver("+44", [Reply("How many?", buttons=buttons)])
    assert await bodies(platform, 1) == ["How many?\n- 2\n- 4"]


async def test_what_users_send_becomes_text(platform, new_platform, bot):
    async with new_platform() as stranger:
        media = {"MediaUrl0": f"{stranger.url}/a.png", "MediaUrl1": f"{platform.url}/a.png"}
        media |= {"MediaContentType0": "image/png", "MediaContentType1": "image/png"}
        for form in [
            {"Body": "¡Hola! ann¡shop.example"},
            {"Body": "", "Latitude": "1.5", "Longitude": "2.5"},
            {"Body": "Menu", "ButtonPayload": "/menu", "To": "whatsapp:+1777", **media},
        ]:
            assert await platform.twilio(bot.http, From="+44", **form) == 200
        await platform.until(lambda: any("Which?" in call.body["Body"] for call in platform.sent))
    mail, place, press = await said(bot)
    assert mail["text"] == "¡Hola! ann@shop.example"
    assert place["text"] == "/locationData{'Latitude': 1.5,'Longitude': 2.5}"
    assert len(press["metadata"]["images"]) == 1 and stranger.calls == []
    assert platform.sent[-1].body["From"] == "whatsapp:+1777"


async def test_a_custom_payload_is_sent_as_twilios_library_would(platform, bot):
    custom = {"messaging_service_sid": "MG1", "content_sid": "HX1", "send_as_mms": True}
    replies = [Reply(custom=[custom, {"from_": "+1", "body": "Hi"}], image="https://a.example/a")]
    await bot.bot.channels["twilio"].deliver("+44", replies)
    assert await platform.bodies(3) == [
        {"To": "+44", "MessagingServiceSid": "MG1", "ContentSid": "HX1", "SendAsMms": "true"},
        {"To": "+44", "From": "+1", "Body": "Hi"},
        {"To": "+44", "From": "+1555", "MediaUrl": "https://a.example/a"},
    ]
    login = base64.b64encode(f"AC1:{platform.token}".encode()).decode()
    assert platform.sent[0].request.headers["Authorization"] == f"Basic {login}"
