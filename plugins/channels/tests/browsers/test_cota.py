import asyncio
import json

import aiohttp
import pytest

from bothost import events
from bothost.testing.contracts import ChannelContract

ENDS = ("done", "error", "message_error")


async def until(receive, *kinds):
    frames = []
    async with asyncio.timeout(10):
        while not frames or frames[-1]["type"] not in kinds:
            frames.append(await receive())
    return frames


def reader(response):
    async def receive():
        return json.loads((await response.content.readuntil(b"\n\n")).removeprefix(b"data: "))

    return receive


def texts(frames):
    return [f["text"] for f in frames if f["type"] == "text" and f["sender"] == "bot"]


def message(text, user="ann", room="r1", **more):
    ids = {"sender_id": user, "session_id": room, "receiver": "bot"}
    return {"type": "text", "text": text, **ids, **more}


class TestWebSocketContract(ChannelContract):
    part = "websocket"

    async def exchange(self, http, user, text):
        async with http.ws_connect(f"/websocket?sender_id={user}") as socket:
            await socket.send_json(message(text, user, user))
            frames = await until(socket.receive_json, *ENDS)
        return texts(frames) if frames[-1]["type"] == "done" else None


class TestSseContract(ChannelContract):
    part = "sse"

    async def exchange(self, http, user, text):
        async with http.get(f"/sse?sender_id={user}") as stream:
            async with http.post("/sse/message", json=message(text, user, user)) as answer:
                frames = await until(reader(stream), *ENDS)
            return texts(frames) if answer.ok else None


@pytest.fixture
async def http():
    async with aiohttp.ClientSession() as http:
        yield http


@pytest.fixture(params=["websocket", "sse"])
def kind(request):
    return request.param


@pytest.fixture
async def server(start, kind):
    return await start(f"[{kind}]", cors=("https://shop.example",))


class Client:
    """Either medium, with a POST's answer among the frames unless the stream tells the same."""

    def __init__(self, http, kind):
        self.http, self.kind, self.answers = http, kind, []

    async def open(self, server, user="ann", **options):
        self.url = server.url
        address = f"{server.url}/{self.kind}?sender_id={user}"
        if self.kind == "sse":
            self.link = await self.http.get(address, raise_for_status=True, **options)
            self.receive = reader(self.link)
        else:
            self.link = await self.http.ws_connect(address, **options)
            self.receive = self.link.receive_json
        [login] = await self.until("login")
        assert login["sender_id"] == user
        return self

    async def send(self, body):
        if self.kind == "websocket":
            return await self.link.send_json(body)
        async with self.http.post(f"{self.url}/sse/message", json=body) as response:
            return await response.json()

    async def ask(self, body):
        return await self.send(body) or await self.receive()

    def until(self, *kinds):
        return until(self.receive, *kinds)


@pytest.fixture
def connect(http, kind):
    return lambda *arguments, **options: Client(http, kind).open(*arguments, **options)


async def test_a_room_hears_the_question_and_the_rich_answer(server, connect):
    ann, bob, eve = [await connect(server, name) for name in ("ann", "bob", "eve")]
    await bob.ask({"type": "join", "session_id": "r1", "sender_id": "bob"})
    joined = await ann.ask({"type": "join", "session_id": "r1", "sender_id": "ann"})
    assert joined["type"] == "join_confirm"
    assert joined["room_info"] == {"user_count": 2, "users": ["ann", "bob"], "room_id": "r1"}
    await ann.send(message("/rich"))
    arrival, echo, text, image, _ = await bob.until("done")
    assert (arrival["type"], arrival["user_id"]) == ("user_joined", "ann")
    assert (echo["sender"], echo["sender_id"], echo["text"]) == ("user", "ann", "/rich")
    assert (text["text"], text["session_id"], text["receiver_id"]) == ("One.\n\nTwo.", "r1", "ann")
    assert text["metadata"]["buttons"] == [{"title": "Say hello", "payload": "/greet"}]
    assert image["payload"]["src"].startswith("data:image/gif")
    await ann.send({"type": "leave", "session_id": "r1", "sender_id": "ann"})
    assert (await bob.receive())["type"] == "user_left"
    await eve.send(message("/greet", "eve", "r2"))
    assert {frame["session_id"] for frame in await eve.until("done")} == {"r2"}


async def test_a_stream_is_void_if_its_turn_is_not_stored(server, connect, store):
    ann = await connect(server)
    sending = asyncio.create_task(ann.send(message("/slow", stream=True)))
    assert (await ann.until("delta"))[-1]["text"] == "Almost"
    store.is_down = True
    server.gate.set()
    reply, end = await ann.until(*ENDS)
    assert (reply["text"], reply["metadata"]) == ("Almost **there**.", {})
    assert (end["type"], end["status"]) == ("error", 503)
    await sending


async def test_pictures_and_messages_for_people_are_stored(server, connect):
    ann = await connect(server)
    await ann.send(message("/greet", receiver="agent"))
    assert texts(await ann.until("done")) == []
    await ann.send({"type": "image", "image": "data:,x", "sender_id": "ann", "session_id": "r1"})
    await ann.until("done")
    log = await server.bot.events("r1")
    assert log[0]["message"]["text"] == "/greet"
    assert [e["metadata"] for e in log if e["event"] == "user"] == [{"images": ["data:,x"]}]


async def test_another_process_reaches_the_connection(server, start, connect, kind):
    other = await start(f"[{kind}]")
    ann, bob = await connect(server), await connect(other, "bob")
    ann.url = other.url  # with SSE, even the join goes to the process without the stream
    await ann.ask({"type": "join", "session_id": "r1", "sender_id": "ann"})
    await bob.send(message("/greet", "bob"))
    assert texts(await ann.until("done")) == ["Hello."]
    await other.announce("r1", events.bot("A reminder."))
    assert texts(await ann.until("text")) == ["A reminder."]


async def test_another_channels_conversation_stays_closed(server, connect):
    await server.bot.say("/greet", "r1", channel="rest")
    ann, before = await connect(server), await server.bot.events("r1")
    for receiver in ("bot", "agent"):
        await ann.send(message("/greet", receiver=receiver))
        assert (await ann.until(*ENDS))[-1]["type"] == "done"
    assert await server.bot.events("r1") == before


async def test_mistakes_are_named_and_the_connection_lives(server, connect):
    ann = await connect(server)
    for body, kind, cause in [
        ([], "message_error", "JSON object"),
        ({"type": "join", "sender_id": "ann"}, "join_error", "'session_id' is missing"),
        (message(5), "message_error", "'text' should be a string"),
        (message("x", type="video"), "message_error", "'type' should be"),
        (message("x" * 20_001), "message_error", "longer than"),
    ]:
        answer = await ann.ask(body)
        assert answer["type"] == kind
        assert cause in answer["error"]
    assert (await ann.ask({"type": "ping"}))["type"] == "pong"


async def test_origins_and_the_number_of_connections_are_checked(
    server, connect, kind, monkeypatch
):
    monkeypatch.setattr(server.bot.bot.channels[kind].rooms, "_limit", 1)
    with pytest.raises(aiohttp.ClientResponseError, match="403"):
        await connect(server, headers={"Origin": "https://other.example"})
    first = await connect(server, headers={"Origin": "https://shop.example"})
    with pytest.raises(aiohttp.ClientResponseError, match="429"):
        await connect(server)
    assert (await first.ask({"type": "ping"}))["type"] == "pong"


async def test_a_stopping_server_finishes_the_turn_and_hangs_up(server, connect):
    ann = await connect(server)
    sending = asyncio.create_task(ann.send(message("/slow", stream=True)))
    await ann.until("delta")
    stopping = asyncio.create_task(server.stop())
    await asyncio.sleep(0.02)
    server.gate.set()
    assert texts(await ann.until("done")) == ["Almost **there**."]
    await asyncio.wait_for(asyncio.gather(sending, stopping), 5)


async def test_a_client_that_does_not_read_is_cut_off(server, connect, kind):
    ann = await connect(server)
    await ann.ask({"type": "join", "session_id": "r1", "sender_id": "ann"})
    channel = server.bot.bot.channels[kind]
    for _ in range(1000):
        channel.say("r1", {"type": "text", "text": "x" * 100_000})
        await asyncio.sleep(0)
    assert not channel.rooms.members("r1")


async def test_a_websocket_needs_a_sender_and_frames_within_the_limit(start, http):
    server = await start("[websocket]")
    async with http.ws_connect(f"{server.url}/websocket") as socket:
        assert (await socket.receive()).data == 4001
    async with http.ws_connect(f"{server.url}/websocket?sender_id=ann") as socket:
        await socket.receive()
        await socket.send_str("x" * (2**20 + 1))
        assert (await socket.receive()).type != aiohttp.WSMsgType.TEXT


async def test_a_websockets_messages_are_taken_in_order_up_to_a_limit(start, http):
    server = await start("[websocket]")
    async with http.ws_connect(f"{server.url}/websocket?sender_id=ann") as socket:
        for n in range(129):
            await socket.send_json(message("/greet" if n else "/slow", message_id=n))
        refused = (await until(socket.receive_json, *ENDS))[-1]
        assert (refused["status"], refused["message_id"]) == (429, 128)
        server.gate.set()
        for n in range(128):
            assert (await until(socket.receive_json, *ENDS))[-1]["message_id"] == str(n)
