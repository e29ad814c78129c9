import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
import jwt
import pytest
import socketio

from bothost import BotError, events
from bothost.testing import open_bot
from bothost.testing.contracts import ChannelContract

PERSISTENT = "{socketio: {session_persistence: true}}"
KEY = "k" * 32


@asynccontextmanager
async def connected(url, namespace="/", transports=("websocket",), **options):
    """A real client, with `heard`, a queue of its events."""
    async with aiohttp.ClientSession() as http:
        client = socketio.AsyncClient(reconnection=False, handle_sigint=False, http_session=http)
        client.heard = asyncio.Queue()
        client.next = lambda: asyncio.wait_for(client.heard.get(), 10)
        client.on("*", lambda *event: client.heard.put_nowait(event), namespace)
        await client.connect(url, namespaces=[namespace], transports=list(transports), **options)
        try:
            yield client
        finally:
            await client.eio.disconnect(abort=True)


class TestContract(ChannelContract):
    part = "socketio"
    settings = {"session_persistence": True}

    async def exchange(self, http, user, text):
        async with http.get("/webhooks/socketio/") as health:
            url = str(health.url.origin())
        async with connected(url) as client:
            answer = await client.call("user_uttered", {"message": text, "session_id": user})
            heard = [client.heard.get_nowait() for _ in range(client.heard.qsize())]
        return None if "error" in answer else [data["text"] for _, data in heard]


async def test_the_placeholder_from_rasas_documentation_counts_as_true():
    credentials = "socketio: {session_persistence: true/false}"
    files = {"domain.yml": "intents: [a]", "credentials.yml": credentials}
    async with open_bot(files) as bot, bot.serve():
        assert bot.bot.channels["socketio"].settings.session_persistence is True


@pytest.fixture
async def connect(start):
    async with AsyncExitStack() as stack:
        yield lambda server, **options: stack.enter_async_context(connected(server.url, **options))


@pytest.mark.parametrize("transports", [["websocket"], ["polling"], ["polling", "websocket"]])
async def test_rasas_events(start, connect, transports):
    server = await start(PERSISTENT)
    client = await connect(server, transports=transports)
    await client.emit("session_request", {"session_id": None})
    event, session = await client.next()
    assert event == "session_confirm"
    metadata = {"images": ["x" * 900_000]}
    await client.emit(
        "user_uttered", {"message": "/rich", "session_id": session, "metadata": metadata}
    )
    first, second, custom, image = [await client.next() for _ in range(4)]
    choice = {"content_type": "text", "title": "Say hello", "payload": "/greet"}
    assert first == ("bot_uttered", {"text": "One.", "quick_replies": []})
    assert second == ("bot_uttered", {"text": "Two.", "quick_replies": [choice]})
    assert custom == ("bot_uttered", {"a": 1})
    assert image[1]["attachment"]["type"] == "image"
    [said] = [e for e in await server.bot.events(session) if e["event"] == "user"]
    assert (said["metadata"], said["input_channel"]) == (metadata, "socketio")


async def test_every_name_can_be_set_and_the_socket_is_the_sender(start, connect):
    server = await start(
        "{socketio: {user_message_evt: in, bot_message_evt: out, namespace: /chat,"
        " socketio_path: /io/, metadata_key: customData}}"
    )
    client = await connect(server, namespace="/chat", socketio_path="io")
    data = {"message": "/greet", "session_id": "unused", "customData": '{"a": 1}'}
    await client.emit("in", data, "/chat")
    assert await client.next() == ("out", {"text": "Hello."})
    state = await server.bot.state(client.get_sid("/chat"))
    assert state.latest_message["metadata"] == {"a": 1}


async def test_a_session_is_reached_from_another_process(start, connect):
    server, other = await start(PERSISTENT), await start(PERSISTENT)
    tab, stranger = await connect(server), await connect(server)
    await tab.emit("session_request", {"session_id": "s1"})
    assert await tab.next() == ("session_confirm", "s1")
    await (await connect(other)).emit("user_uttered", {"message": "/greet", "session_id": "s1"})
    assert await tab.next() == ("bot_uttered", {"text": "Hello."})
    await other.announce("s1", events.bot("A reminder."))
    assert await tab.next() == ("bot_uttered", {"text": "A reminder."})
    await stranger.emit("session_request", {"session_id": "s2"})
    assert await stranger.next() == ("session_confirm", "s2")


async def test_a_stream_is_finished_by_a_stopping_server(start, connect):
    server = await start("[socketio]")
    client = await connect(server)
    await client.emit("user_uttered", {"message": "/slow", "stream": True, "message_id": "m"})
    assert await client.next() == ("bot_delta", {"text": "Almost", "message_id": "m"})
    stopping = asyncio.create_task(server.stop())
    await asyncio.sleep(0.02)
    server.gate.set()
    assert await client.next() == ("bot_uttered", {"text": "Almost **there**."})
    assert await client.next() == ("bot_done", {"message_id": "m"})
    await asyncio.wait_for(stopping, 5)


async def test_mistakes_are_named(start, connect):
    client = await connect(await start(PERSISTENT))
    for data, cause in [
        ("hello", "should be an object"),
        ({"message": "hi"}, "'session_id' is missing"),
        ({"session_id": "s", "message": "hi", "metadata": "[" * 99 + "]" * 99}, "nested"),
        ({"session_id": "s", "message": "\ud800"}, "not valid JSON"),
        ({"session_id": "s", "message": "x" * 20_001}, "longer than"),
    ]:
        answer = await client.call("user_uttered", data)
        assert cause in answer["error"]
        assert await client.next() == ("bot_error", answer)


async def test_a_jwt_is_required_once_a_key_is_set(start, connect):
    server = await start(f"{{socketio: {{jwt_key: {KEY}}}}}")
    wrong = [jwt.encode({"a": 1}, "x" * 32), jwt.encode({"exp": 1}, KEY), "text", 5, None]
    for token in wrong:
        with pytest.raises(socketio.exceptions.ConnectionError):
            await connect(server, auth={"token": token})
    client = await connect(server, auth={"token": "Bearer " + jwt.encode({"a": 1}, KEY)})
    assert (await client.call("user_uttered", {"message": "/greet"}))["status"] == 200


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ("jwt_kee: a", "jwt_kee"),
        ("jwt_key: null", "'jwt_key' is empty"),
        ("jwt_key: a, jwt_method: none", "'jwt_method' should be"),
        ("jwt_key: a, jwt_method: RS256", "no key for RS256"),
    ],
)
async def test_settings_that_cannot_be_honoured_are_refused(start, settings, named):
    with pytest.raises(BotError, match=named):
        await start(f"{{socketio: {{{settings}}}}}")


async def test_clients_that_cannot_work_are_told_why(start, caplog):
    server = await start("[socketio]")

    async def refusal(version, **headers):
        address = f"{server.url}/socket.io/?EIO={version}&transport=polling"
        async with aiohttp.request("GET", address, headers=headers) as response:
            return (await response.json())["error"]

    assert "socket.io-client 3 or later" in await refusal(3)
    assert "Engine.IO 3" in caplog.text
    assert "--cors" in await refusal(4, Origin="https://other.example")


async def test_any_worker_serves_a_session_that_another_holds(start):
    """rasa-webchat 1.0.1 polls first and then upgrades, each over whichever connection it gets."""
    holder, other = await start(PERSISTENT), await start(PERSISTENT)
    for server in (holder, other):
        server.bot.bot.model.context.connections.workers = 2
        await server.bot.bot.channels["socketio"].start()
    greet = '42["user_uttered", {"message": "/greet", "session_id": "茶"}]'
    async with aiohttp.ClientSession() as http:

        async def poll(server, data=None, sid=""):
            url = f"{server.url}/socket.io/?EIO=4&transport=polling{sid and '&sid='}{sid}"
            async with http.request("POST" if data else "GET", url, data=data) as response:
                return await response.text()

        sid = (await poll(holder)).split('"')[3]
        await poll(other, "40", sid)
        assert (await poll(other, sid=sid)).startswith("40")
        await poll(other, greet, sid)
        assert "Hello." in await poll(holder, sid=sid)
        assert "malformed" in await poll(other, "x", sid)
        async with http.ws_connect(
            f"{other.url}/socket.io/?EIO=4&transport=websocket&sid={sid}"
        ) as socket:
            await socket.send_str("2probe")
            assert await socket.receive_str() == "3probe"
            await socket.send_str("5")
            await socket.send_str(greet)
            while "Hello." not in await socket.receive_str():
                pass
            await holder.stop()
            assert not any(["Hello." in frame.data async for frame in socket])
        assert "Connect again" in await poll(other, sid=sid)


async def test_a_client_that_does_not_read_is_dropped(start):
    server = await start("[socketio]")
    channel = server.bot.bot.channels["socketio"]
    async with aiohttp.ClientSession(server.url) as http:
        socket = await http.ws_connect("/socket.io/?EIO=4&transport=websocket")
        await socket.receive()
        await socket.send_str("40")
        sid = (await socket.receive_str()).split('"')[3]
        await socket.send_str('42["user_uttered", {"message": "/greet"}]')
        assert "Hello." in await socket.receive_str()
        for _ in range(1000):
            channel.say(sid, ["bot_uttered", "x" * 100_000])
            await asyncio.sleep(0)
        assert not channel.rooms.members(sid)


async def test_malformed_packets_are_refused_and_not_logged(start, caplog):
    server, address = await start("[socketio]"), "/socket.io/?EIO=4&transport="
    packets = [
        "",
        "x",
        "9",
        "4",
        "4x",
        "42",
        "42{}",
        "42[]",
        "42[[]]",
        "44",
        "451-[]",
        "4[1]",
        "b!",
    ]
    packets += ['42["connect"]', '42["disconnect"]', "42" + "[" * 9999, "4" + "[" * 9999]
    async with aiohttp.ClientSession(server.url) as http:
        for packet in packets:
            async with http.ws_connect(address + "websocket") as socket:
                await socket.receive()
                await socket.send_str("40")
                await socket.receive()
                await socket.send_str(packet)
            sid = (await (await http.get(address + "polling")).text()).split('"')[3]
            response = await http.post(f"{address}polling&sid={sid}", data=packet)
            assert response.status in (200, 400)
    assert not [record for record in caplog.records if record.exc_info]
