from types import SimpleNamespace
from unittest.mock import AsyncMock
from urllib.parse import quote

import aiohttp
import pytest

from bothost import BotError
from bothost.testing import open_bot
from bothost.testing.contracts.base import SAMPLE_BOT


@pytest.fixture
async def bot():
    async with open_bot({"bot.yml": SAMPLE_BOT}) as bot:
        yield bot


@pytest.fixture
async def call(bot):
    async with bot.serve(True, "secret") as url, aiohttp.ClientSession(url) as http:

        async def call(path, body=None, token="secret", **query):
            method = "GET" if body is None else "POST"
            async with http.request(method, path, json=body, params={"token": token, **query}) as r:
                return r.status, await r.json()

        yield call


async def test_all_but_the_version_needs_the_token(bot, call):
    assert (await call("/version", token=""))[1]["version"] == "3.6.21"
    assert (await call("/status"))[1]["model_id"] == bot.bot.model.id
    for path, body in [("/status", None), ("/conversations/a/tracker", None), ("/model/parse", {})]:
        status, error = await call(path, body, token="wrong")
        assert (status, error["code"], error["reason"]) == (401, 401, "NotAuthenticated")
        assert set(error) == {"version", "status", "message", "reason", "details", "help", "code"}
    assert await bot.events("a") == []


async def test_the_api_is_off_unless_enabled(bot):
    async with bot.serve() as url, aiohttp.ClientSession(url) as http, http.get("/status") as r:
        assert r.status == 404


@pytest.mark.parametrize("name", ["new", "a/b", "茶 50%?{x}"])
async def test_an_unknown_conversation_is_created_and_any_channel_may_take_it(bot, call, name):
    _, tracker = await call(f"/conversations/{quote(name)}/tracker")
    assert tracker["sender_id"] == name
    assert await bot.actions(name) == ["action_session_start", "action_listen"]
    assert await bot.say("/greet", name) == ["Hello."]


async def test_a_failing_session_start_spoils_no_more_than_a_turn_would(bot, call):
    failing = SimpleNamespace(run=AsyncMock(side_effect=BotError("No server.")))
    bot.bot.model.actions["action_session_start"] = failing
    assert (await call("/conversations/user/tracker"))[0] == 200


async def test_looking_at_an_expired_conversation_changes_nothing(bot, call):
    await bot.say("/greet")
    log = await bot.events()
    bot.bot.model.tracker.settings.session_expiration_time = 1e-9
    await call("/conversations/user/tracker")
    assert await bot.events() == log


async def test_events_are_those_after_a_restart_unless_asked(bot, call):
    async def texts(**query):
        _, tracker = await call("/conversations/user/tracker", **query)
        return [event["text"] for event in tracker["events"] or [] if event["event"] == "user"]

    await bot.say("/restart")
    await bot.say("/greet")
    assert await texts() == ["/greet"]
    assert await texts(include_events="all") == ["/restart", "/greet"]
    assert await texts(include_events="NONE") == []


@pytest.mark.parametrize(
    ("path", "body", "query", "status", "reason"),
    [
        ("/conversations/a/tracker", None, {"include_events": "SOME"}, 400, "AFTER_RESTART"),
        ("/conversations/a/tracker", None, {"until": "soon"}, 400, "'until'"),
        ("/model/parse", {"message": "hi"}, {}, 400, "'text' is missing"),
        ("/model/parse", {"text": "hi"}, {"emulation_mode": "wit"}, 400, "'emulation_mode'"),
        ("/model/parse", {"text": "a" * 20_001}, {}, 413, "20,000"),
    ],
)
async def test_a_bad_request_is_refused_with_the_reason(call, path, body, query, status, reason):
    answered, error = await call(path, body, **query)
    assert answered == status
    assert reason in error["message"]
