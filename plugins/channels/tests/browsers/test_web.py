import hashlib
import json
import subprocess
import sys

import aiohttp
import pytest

from bothost import events
from bothost.testing.contracts import ChannelContract

MESSAGES = "/webhooks/web/messages"


def visitor(name):
    return {"Authorization": f"Bearer {name:_<32}"}


def conversation_of(name):
    return "web-" + hashlib.sha256(f"{name:_<32}".encode()).hexdigest()[:32]


async def post(http, user, **body):
    async with http.post(MESSAGES, json=body, headers=visitor(user)) as response:
        return [json.loads(x.removeprefix(b"data: ")) async for x in response.content if x.strip()]


async def history(http, user, since=0):
    async with http.get(MESSAGES, params={"since": since}, headers=visitor(user)) as response:
        return await response.json()


class TestContract(ChannelContract):
    part = "web"

    async def exchange(self, http, user, text):
        *replies, end = await post(http, user, text=text)
        return [event["reply"]["text"] for event in replies] if end == {"type": "done"} else None


@pytest.fixture
async def server(start):
    return await start("{web: {pictures: true}}")


@pytest.fixture
async def http(server):
    async with aiohttp.ClientSession(server.url) as http:
        yield http


async def test_any_process_shows_a_visitor_their_own_history_alone(server, http, start):
    server.gate.set()
    streamed = await post(http, "ann", text="/slow", label="Take your time", id="m1")
    assert [event["type"] for event in streamed] == ["delta", "reply", "done"]
    assert await post(http, "ann", text="/slow", id="m1") == streamed[1:]
    await server.announce(conversation_of("ann"), events.user("EXTERNAL: x", {}))
    async with aiohttp.ClientSession((await start()).url) as other:
        seen = await history(other, "ann")
        assert seen["messages"] == [
            {"role": "user", "id": "m1", "text": "Take your time", "images": []},
            {"role": "bot", "text": "Almost **there**."},
        ]
        assert (await history(other, "ann", seen["version"]))["messages"] == []
        assert await history(other, "ann", seen["version"] + 1) == seen
        for stranger in ("bob", conversation_of("ann")):
            assert (await history(other, stranger))["messages"] == []


async def test_a_conversation_is_closed_to_other_channels_both_ways(server, http):
    await post(http, "ann", text="/greet")
    body = {"sender": conversation_of("ann"), "message": "/greet"}
    before = await history(http, "ann")
    assert (await http.post("/webhooks/rest/webhook", json=body)).status == 200
    assert await history(http, "ann") == before
    await server.bot.say("/greet", conversation_of("bob"), channel="rest")
    assert await history(http, "bob") == {"since": 0, "version": 0, "messages": []}
    await post(http, "bob", text="/greet")
    assert len((await history(http, "bob"))["messages"]) == len(before["messages"]) > 0


async def test_bad_requests_are_refused_by_name(http):
    for headers in ({}, {"Authorization": "Bearer short"}):
        for path in (MESSAGES, "/webhooks/web/news"):
            assert (await http.get(path, headers=headers)).status == 401
    assert "'since'" in (await history(http, "ann", "-1"))["error"]
    for body, cause in [
        ({}, "'text' is missing"),
        ({"text": "x" * 20_001}, "too long"),
        ({"text": "x", "label": "x" * 20_001}, "too long"),
        ({"text": "", "image": "https://pictures.example/a.png"}, "data: address"),
    ]:
        [answer] = await post(http, "ann", **body)
        assert cause in answer["error"]


async def test_a_long_history_is_cut_to_its_end(server, http):
    await post(http, "ann", text="/greet", image="data:image/png;base64,AAAA")
    await server.announce(conversation_of("ann"), *(events.bot(str(n)) for n in range(30)))
    assert (await history(http, "ann"))["messages"][0]["images"] == [None]
    await server.announce(conversation_of("ann"), *(events.bot(str(n)) for n in range(1500)))
    messages = (await history(http, "ann"))["messages"]
    assert [message["text"] for message in messages] == [str(n) for n in range(500, 1500)]


async def test_the_page_escapes_its_settings_and_names_who_may_frame_it(start):
    server = await start("{web: {title: '<b>\"$x'}}", cors=("https://shop.example",))
    async with aiohttp.request("GET", server.url) as response:
        assert "<title>&lt;b&gt;&quot;$x</title>" in await response.text()
        policy = response.headers["Content-Security-Policy"]
    assert policy.endswith("frame-ancestors 'self' https://shop.example")
    assert "unsafe" not in policy


def test_the_default_channel_does_not_load_socketio():
    code = "import sys, bothost_channels.web.channel; print({'socketio', 'jwt'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


async def test_the_opening_screen_is_the_models_unless_it_is_configured(start):
    server = await start("{web: {suggestions: []}}")
    blueprint = server.bot.bot.model.context.blueprint
    blueprint.welcome, blueprint.suggestions = "Welcome aboard.", ["Unwanted"]
    async with aiohttp.ClientSession(server.url) as http:
        config = await (await http.get("/webhooks/web/config")).json()
        assert (config["welcome"], config["suggestions"]) == ("Welcome aboard.", [])
        assert "Welcome aboard." in await (await http.get("/")).text()
