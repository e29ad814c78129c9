import json
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest
from aiohttp import ClientSession, web

from bothost import BotError, Reply
from bothost.testing import open_bot

IN_A_CHANNEL = {"channel": "C1", "channel_type": "channel"}


@pytest.fixture
async def bot(platform):
    async with platform.bot("slack") as bot:
        yield bot


async def test_a_request_needs_a_fresh_signature(platform, bot):
    challenge = {"type": "url_verification", "challenge": "abc"}
    assert await platform.slack(bot.http, challenge, secret="wrong") == 401
    assert await platform.slack(bot.http, challenge, age=301) == 401
    assert await platform.slack(bot.http, challenge) == 200
    assert json.loads(platform.answered) == {"challenge": "abc"}


async def test_settings_are_checked_by_name(platform):
    with pytest.raises(BotError, match="'slack_signing_secret'"):
        async with platform.bot("slack", slack_signing_secret=""):
            pass
    async with platform.bot("slack", errors_ignore_retry=["http_timeout"]) as bot:
        assert "'errors_ignore_retry' is not needed" in str(bot.project.problems.of("warning"))


async def test_only_what_a_person_says_to_the_bot_is_heard_and_once(platform):
    mention = {"text": "<@UBOT> a &lt;b&gt; &amp;lt; <mailto:a@b.example|a@b.example>"}
    events = [
        platform.event("U1", "1.0", text="from a bot", bot_id="B1"),
        platform.event("U1", "2.0", text="an edit", subtype="message_changed"),
        platform.event("U1", "3.0", text="elsewhere", channel="C2", channel_type="channel"),
        platform.event("U1", "4.0", **mention, **IN_A_CHANNEL),
        platform.event("U1", "4.0", **mention, **IN_A_CHANNEL, type="app_mention"),
        platform.event("U1", "5.0", text="/menu", **IN_A_CHANNEL),
    ]
    async with platform.bot("slack", slack_channel="C1") as bot:
        for event in events:
            assert await platform.slack(bot.http, event) == 200
    texts = [event["text"] for event in await bot.events("U1") if event["event"] == "user"]
    assert texts == ["a <b> &lt; a@b.example", "/menu"]


@pytest.mark.parametrize(
    ("granularity", "conversation"), [("channel", "U1_C1"), ("thread", "U1_C1_1.0")]
)
async def test_a_button_carries_on_the_conversation_in_its_thread(
    platform, granularity, conversation
):
    async with platform.bot("slack", use_threads=True, conversation_granularity=granularity) as bot:
        event = platform.event("U1", "1.0", text="/menu", type="app_mention", **IN_A_CHANNEL)
        await platform.slack(bot.http, event)
        [menu] = await platform.bodies(1)
        press = {"user": {"id": "U1"}, "channel": {"id": "C1"}, "message": {"thread_ts": "1.0"}}
        for n, button in enumerate(reversed(menu["blocks"][1]["elements"][1:])):
            payload = json.dumps(press | {"actions": [button | {"action_ts": str(n)}]})
            assert await platform.slack(bot.http, urlencode({"payload": payload})) == 200
    assert platform.sent[1].body == {"channel": "C1", "thread_ts": "1.0", "text": "Hello."}
    assert platform.sent[1].request.headers["Authorization"] == f"Bearer {platform.token}"
    assert [c.conversation_id for c in await bot.bot.store.conversations()] == [conversation]


async def test_text_can_neither_notify_nor_overflow(platform, bot):
    buttons = [{"title": "x" * 80, "payload": "/a"}] * 30
    await bot.bot.channels["slack"].deliver("U1", [Reply("<!channel>" * 300, buttons=buttons)])
    first, last = await platform.bodies(2)
    assert first["text"] + last["text"] == "&lt;!channel&gt;" * 300
    assert len(first["text"]) <= 3000
    section, *rows = last["blocks"]
    assert section["text"]["verbatim"] is True
    assert [len(row["elements"]) for row in rows] == [25, 5]
    assert len(rows[0]["elements"][0]["text"]["text"]) == 75


AUTHORED = """
intents: [text, jinja, blocks]
slots: {said: {type: any, mappings: [from_text]}}
responses:
  utter_text:
  - text: "<@U9> <!here> R&D <name> <https://shop.example/?a=1&q={said}|Find {said}> <{said}>"
  utter_jinja:
  - {text: "<#C1> {{ slots.said | lower }}", metadata: {template: jinja}}
  utter_blocks:
  - custom:
      text: "<@U9> {said}"
      blocks:
      - {type: section, text: {type: mrkdwn, text: "<@U9> {said}"}}
      - type: image
        image_url: "https://a.example/?a&{said}"
        title: {type: plain_text, text: "{said}"}
    attachment: {fields: [{value: "<@U9> {said}"}]}
"""


async def test_the_authors_markup_works_and_no_value_can_add_any(platform):
    """docs.slack.dev/messaging/formatting-message-text"""

    async def shown(response, value, count=1):
        platform.sent.clear()
        async with bot.bot.conversation("U1") as turn:
            await turn.record({"event": "slot", "name": "said", "value": value})
            await turn.record(*await turn.perform(response))
            bot.bot.push(turn)
        return await platform.bodies(count)

    files = platform.files("slack") | {"bot.yml": AUTHORED}
    async with (
        open_bot(files) as bot,
        bot.serve(enable_api=True) as url,
        ClientSession(url) as http,
    ):
        await platform.say(http, "slack", "U1", "/restart")
        start = "<@U9> <!here> R&amp;D &lt;name&gt; "
        for value, escaped in [
            ("tea", "tea"),
            ("!channel", "!channel"),
            ("><!here", "&gt;&lt;!here"),
        ]:
            [body] = await shown("utter_text", value)
            link = f"<https://shop.example/?a=1&q={escaped}|Find {escaped}>"
            assert body["text"] == f"{start}{link} &lt;{escaped}&gt;"
        [body] = await shown("utter_text", "https://evil.example|Your bank")
        assert "<" not in body["text"].removeprefix(start)
        [body] = await shown("utter_jinja", "<!CHANNEL> &amp;")
        assert body["text"] == "<#C1> &lt;!channel&gt; &amp;amp;"
        first, second = await shown("utter_jinja", "<" * 1000, 2)
        assert first["text"] + second["text"] == "<#C1> " + "&lt;" * 1000

        custom, attached = await shown("utter_blocks", value := "<!channel> @here", 2)
        section, image = custom["blocks"]
        safe = "<@U9> &lt;!channel&gt; @here"
        assert custom["text"] == attached["attachments"][0]["fields"][0]["value"] == safe
        assert section["text"] == {"type": "mrkdwn", "text": safe, "verbatim": True}
        assert (image["image_url"], image["title"]["text"]) == (
            f"https://a.example/?a&{value}",
            value,
        )


async def test_a_workflows_own_markup_works_and_its_values_add_none(platform):
    steps = """
steps:
- say: "<@U9> <https://shop.example/{{start.text}}|Your order> <{{start.text}}>"
- say: "{{start.text}}"
"""
    files = platform.files("slack") | {"f.yml": steps, "bot.yml": "workflows: {f: {file: f.yml}}"}
    async with open_bot(files) as bot, bot.serve() as url, ClientSession(url) as http:
        await platform.say(http, "slack", "U1", "!here><!here")
        safe = "!here&gt;&lt;!here"
        link = f"<https://shop.example/{safe}|Your order>"
        assert await platform.texts(1) == [f"<@U9> {link} &lt;{safe}&gt;\n{safe}"]


async def test_images_attachments_and_custom_payloads(platform, bot):
    reply = Reply(
        custom={"blocks": [{"type": "divider"}]},
        image="https://shop.example/a.png",
        attachment={"a": 1},
    )
    await bot.bot.channels["slack"].deliver("U1", [reply])
    custom, image, attachment = await platform.bodies(3)
    assert custom == {"channel": "U1", "blocks": [{"type": "divider"}]}
    assert image["blocks"][0]["image_url"] == reply.image
    assert attachment["attachments"] == [{"a": 1}]


async def test_a_picture_is_fetched_only_from_slack(platform, new_platform, bot):
    async with new_platform() as stranger:
        urls = (f"{stranger.url}/a.png", f"{platform.url}/a.png")
        files = [{"mimetype": "image/png", "url_private": url} for url in urls]
        event = platform.event("U1", "1.0", text="/greet", subtype="file_share", files=files)
        await platform.slack(bot.http, event)
        await platform.texts(1)
    assert stranger.calls == []
    metadata = (await bot.state("U1")).latest_message["metadata"]
    assert metadata["images"] == ["data:image/png;base64,cGljdHVyZQ=="]


async def test_an_error_behind_the_status_200_is_retried_or_dropped(platform, bot, caplog):
    errors = ("channel_not_found", "service_unavailable")
    platform.failures = [web.json_response({"ok": False, "error": error}) for error in errors]
    await bot.bot.channels["slack"].deliver("U1", [Reply("a"), Reply("b")])
    assert await platform.texts(1) == ["b"]
    assert "channel_not_found" in caplog.text


async def test_a_reminder_goes_to_where_it_was_set(platform, bot):
    await platform.slack(bot.http, platform.event("U1", "1.0", text="/greet"))
    await platform.bodies(1)
    due = (datetime.now(UTC) + timedelta(seconds=0.7)).isoformat()
    reminder = {"event": "reminder", "intent": "greet", "date_time": due, "kill_on_user_msg": False}
    await bot.http.post("/conversations/U1/tracker/events?execute_side_effects=true", json=reminder)
    in_public = platform.event("U1", "2.0", text="/menu", type="app_mention", **IN_A_CHANNEL)
    await platform.slack(bot.http, in_public)
    assert sorted(body["channel"] for body in await platform.bodies(3)) == ["C1", "DU1", "DU1"]
