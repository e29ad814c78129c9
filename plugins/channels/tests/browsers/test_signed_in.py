"""A site's token, on each channel that takes one."""

import asyncio
import json
import time
from contextlib import AsyncExitStack

import aiohttp
import jwt
import pytest
import socketio
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from bothost import BotError, events, sign_in

KEY = "k" * 32
SOCKETS = "{socketio: {session_persistence: true}, websocket: {}, sse: {}}"


def token(sub="ann", key=KEY, method="HS256", **claims):
    return jwt.encode({"sub": sub, "exp": time.time() + 3600, **claims}, key, method)


def bearer(value):
    return {"Authorization": f"Bearer {value}"} if value else {}


@pytest.fixture
async def site(start):
    async with AsyncExitStack() as stack:

        async def site(channels="{}", **settings):
            server = await start(f"{channels}\nsign_in: {json.dumps({'key': KEY} | settings)}")
            server.http = await stack.enter_async_context(aiohttp.ClientSession(server.url))
            return server

        yield site


async def rest(server, given, **body):
    body = {"message": "/greet", **body}
    async with server.http.post("/webhooks/rest/webhook", json=body, headers=bearer(given)) as got:
        return got.status, await got.json()


async def history(server, given):
    async with server.http.get("/webhooks/web/messages", headers=bearer(given)) as response:
        if response.status != 200:
            return response.status
        return [message["text"] for message in (await response.json())["messages"]]


async def test_a_person_finds_their_web_chat_with_any_token_of_theirs_and_nobody_else_does(site):
    server = await site()
    sent = {"json": {"text": "/greet"}, "headers": bearer(token(7, name="Ann"))}
    async with server.http.post("/webhooks/web/messages", **sent) as response:
        await response.read()
    assert await history(server, token("7", jti="another device")) == ["/greet", "Hello."]
    assert await history(server, token(8)) == await history(server, "a" * 32) == []
    assert await history(server, token(7, exp=1)) == 401
    state = await server.bot.state("signed-in:7:web")
    assert sign_in.claims_of(state) == {"sub": "7", "name": "Ann"}


async def test_a_sender_id_opens_only_the_conversations_of_its_token(site):
    server = await site()
    hello = 200, [{"recipient_id": "b:c", "text": "Hello."}]
    assert await rest(server, token("a"), sender="b:c") == hello
    assert await rest(server, None, sender="b:c") == hello
    await rest(server, token("a:b"), sender="c")
    await rest(server, token("eve"), sender="signed-in:a:b:c")
    for taken in ("signed-in:a:b:c", "signed-in:new:web"):
        assert (await rest(server, None, sender=taken))[0] == 403
        chat = {"user": taken, "messages": [{"role": "user", "content": "/greet"}]}
        async with server.http.post("/v1/chat/completions", json=chat) as response:
            assert response.status == 403
    assert (await server.bot.actions("signed-in:a:b:c")).count("utter_greet") == 1
    assert await server.bot.events("signed-in:new:web") == []


async def test_a_bad_token_is_never_taken_for_none(site):
    server = await site(audience="bot", issuer="shop")
    good = {"aud": "bot", "iss": "shop"}
    assert (await rest(server, token(**good, iat=time.time() + 60)))[0] == 200
    bad = [
        token(key="x" * 32, **good),
        token(key=None, method="none", **good),
        token(aud="mail", iss="shop"),
        token(aud="bot"),
        token(exp=1, **good),
        token(name="\ud800", **good),
        jwt.encode({"sub": "ann", **good}, KEY),
        *(token(sub, **good) for sub in (None, "", True, ["ann"], "a\0", "a" * 151)),
        "text",
    ]
    for given in bad:
        status, answer = await rest(server, given)
        assert status == 401 and "token" in answer["error"], given


async def test_a_public_key_takes_no_token_that_has_it_as_a_secret(site):
    private = ec.generate_private_key(ec.SECP256R1())
    formats = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    server = await site(key=private.public_key().public_bytes(*formats).decode(), method="ES256")
    assert (await rest(server, token(key=private, method="ES256")))[0] == 200
    assert (await rest(server, token()))[0] == 401


async def test_required_closes_every_door(site):
    server = await site(SOCKETS, required=True)
    assert (await rest(server, None))[0] == await history(server, "a" * 32) == 401
    for path in ("/websocket?sender_id=a", "/sse?sender_id=a", "/v1/models"):
        async with server.http.get(path) as response:
            assert response.status == 401, path
    async with server.http.post("/sse/message", json={}) as response:
        assert response.status == 401
    async with aiohttp.ClientSession() as http:
        client = socketio.AsyncClient(handle_sigint=False, http_session=http)
        with pytest.raises(socketio.exceptions.ConnectionError):
            await client.connect(server.url, transports=["websocket"])
    only_rest = await site(required=["rest"])
    assert (await rest(only_rest, None))[0] == 401 and await history(only_rest, "a" * 32) == []


async def until(socket, kind):
    frames = [await socket.receive_json(timeout=20)]
    while frames[-1]["type"] != kind:
        frames.append(await socket.receive_json(timeout=20))
    return frames


async def test_a_websocket_hears_only_its_users_sessions(site):
    server = await site(SOCKETS)
    async with (
        server.http.ws_connect(f"/websocket?sender_id=a&token={token()}") as ann,
        server.http.ws_connect("/websocket?sender_id=a") as eve,
    ):
        await eve.send_json({"type": "join", "session_id": "signed-in:ann:s"})
        assert (await until(eve, "join_error"))[-1]["status"] == 403
        await eve.send_json({"type": "join", "session_id": "s"})
        await until(eve, "join_confirm")
        await ann.send_json({"type": "join", "session_id": "s"})
        await ann.send_json({"text": "/greet", "session_id": "s"})
        heard = json.dumps(await until(ann, "done"))
        assert "Hello." in heard and "signed-in" not in heard
        await eve.send_json({"type": "ping"})
        assert len(await until(eve, "pong")) == 1
    assert sign_in.claims_of(await server.bot.state("signed-in:ann:s")) == {"sub": "ann"}


async def test_a_stream_under_the_same_sender_id_is_not_joined_to_a_users_session(site):
    server = await site(SOCKETS)
    async with server.http.get("/sse?sender_id=a") as eve:
        await eve.content.readuntil(b"\n\n")
        for text, given in (("/rich", token()), ("/greet", None)):
            body = {"sender_id": "a", "session_id": "s", "text": text}
            async with server.http.post("/sse/message", json=body, headers=bearer(given)) as answer:
                assert (await answer.json())["session_id"] == "s"
        assert b"/greet" in await eve.content.readuntil(b"\n\n")


@pytest.mark.parametrize("in_url", [False, True])
async def test_socketio_gives_a_user_the_same_session_on_each_device(site, in_url):
    server, heard = await site(SOCKETS), asyncio.Queue()
    async with aiohttp.ClientSession() as http:
        client = socketio.AsyncClient(reconnection=False, handle_sigint=False, http_session=http)
        client.on("*", lambda *event: heard.put_nowait(event))
        how = {"url": server.url, "auth": {"token": token()}}
        how = {"url": f"{server.url}?token={token()}"} if in_url else how
        await client.connect(**how, transports=["websocket"])
        await client.emit("session_request")
        assert await heard.get() == ("session_confirm", "socketio")
        await client.call("user_uttered", {"message": "/greet", "session_id": "socketio"})
        await server.announce("signed-in:ann:socketio", events.bot("Shipped."))
        assert [(await heard.get())[1]["text"] for _ in range(2)] == ["Hello.", "Shipped."]
        await client.eio.disconnect(abort=True)


async def test_a_connection_ends_with_its_token(site, monkeypatch):
    server, now = await site(SOCKETS), time.time()
    given = token(exp=now + 3600)
    with monkeypatch.context() as patch:
        patch.setattr(
            "bothost_channels.live.rooms.time", type("Clock", (), {"time": lambda: now + 3600})
        )
        async with server.http.ws_connect(f"/websocket?sender_id=a&token={given}") as socket:
            assert {frame.json()["type"] async for frame in socket} <= {"login"}


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"key": "short"}, "32 characters"),
        ({"key": "${NO_SUCH_KEY}"}, "NO_SUCH_KEY is not set"),
        ({"method": "none"}, "'method' should be"),
        ({"required": ["rst"]}, "no channel 'rst'"),
    ],
)
async def test_settings_that_would_protect_nothing_are_refused(site, settings, named):
    with pytest.raises(BotError, match=named):
        await site(**settings)
