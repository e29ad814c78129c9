"""Channels that were written for Rasa, served as they are."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
import socketio
from aiohttp import ClientSession, web
from aiohttp.test_utils import RawTestServer

from bothost import BotError, events
from bothost.testing import MemoryStore, open_bot

BOT = """
intents: [hello, slow, order]
entities: [drink]
slots: {drink: {type: text, influence_conversation: false}}
responses:
  utter_hello:
  - {text: Hello from the kiosk, channel: pusher}
  - text: Hello
  utter_menu:
  - {text: Which?, buttons: [{title: Tea, payload: /order}], image: tea.png}
  utter_order: [text: "One {drink}"]
actions: {action_slow: {function: slow.wait}}
rules:
- {rule: hello, steps: [intent: hello, action: utter_hello, action: utter_menu]}
- {rule: slow, steps: [intent: slow, action: utter_hello, action: action_slow]}
- {rule: order, steps: [intent: order, action: utter_order]}
"""
SLOW = """
import asyncio
async def wait(call):
    await asyncio.sleep(0.2)
    return "Done"
"""
KIOSK = """
import asyncio, time
import rasa.utils.endpoints
from rasa.core.channels.channel import CollectingOutputChannel, InputChannel, UserMessage
from sanic import Blueprint, response

class Kiosk(InputChannel):
    def name(self):
        return "kiosk"

    def blueprint(self, on_new_message):
        routes = Blueprint("kiosk", __name__)

        @routes.listener("after_server_start")
        async def started(app, loop):
            self.state = "up"

        @routes.route("/")
        @routes.route("/health/<number:int>")
        async def health(request, number=0):
            time.sleep(rasa.utils.endpoints.float_arg(request, "block", 0))
            return response.json([self.state, number], headers={"X-Kiosk": "1"})

        @routes.route("/webhook", methods=["POST"])
        async def receive(request):
            body, output = request.json, CollectingOutputChannel()
            await on_new_message(UserMessage(
                body.get("text"), output, body.get("user"), message_id=body.get("id"),
                metadata={"headers": request.headers},
            ))
            return response.json(output.messages)

        @routes.route("/count")
        async def count(request):
            async def write(stream):
                await stream.write("1")
                await stream.write("2")
            return response.stream(write)

        @routes.route("/early")
        async def early(request):
            await (await request.respond()).send("taken", end_stream=True)
            await asyncio.sleep(0.5)
            self.state = "done"

        @routes.websocket("/echo")
        async def echo(request, socket):
            while text := await socket.recv():
                await socket.send(text.upper())

        return routes
"""
PUSHER = """
import asyncio
from rasa.core.channels import InputChannel, OutputChannel, UserMessage
from rasa.utils.endpoints import EndpointConfig
from sanic import Blueprint, response

class Output(OutputChannel):
    def __init__(self, url):
        self.endpoint = EndpointConfig(url)

    @classmethod
    def name(cls):
        return "pusher"

    async def send_text_message(self, recipient_id, text, **kwargs):
        await self.endpoint.request(json=[recipient_id, text])

class Forgetful(InputChannel):
    @classmethod
    def from_credentials(cls, credentials):
        channel = cls()
        channel.url = credentials["url"]
        return channel

    def url_prefix(self):
        return "/push"

    def blueprint(self, on_new_message):
        asyncio.run(asyncio.sleep(0))  # as those do that register their webhook
        routes = Blueprint("pusher")

        @routes.post("/")
        async def receive(request):
            await on_new_message(UserMessage(request.json["text"], Output(self.url), "ann"))
            return response.text("ok")

        return routes

class Pusher(Forgetful):
    def get_output_channel(self):
        return Output(self.url)
"""
SUBCLASSES = """
from rasa.core.channels.callback import CallbackInput
from rasa.core.channels.channel import InputChannel, UserMessage
from rasa.core.channels.rest import RestInput
from rasa.core.channels.socketio import SocketBlueprint, SocketIOInput, SocketIOOutput
from socketio import AsyncServer

class Rest(RestInput):
    def get_metadata(self, request):
        return {"token": request.token}

class Callback(CallbackInput):
    pass

class Socket(SocketIOInput):
    pass

class OwnSocket(InputChannel):
    def blueprint(self, on_new_message):
        sio = AsyncServer(async_mode="sanic", cors_allowed_origins=[])

        @sio.on("session_request")
        async def join(sid, data):
            sio.enter_room(sid, data["session_id"])
            await sio.emit("session_confirm", data["session_id"], room=sid)

        @sio.on("user_uttered")
        async def receive(sid, data):
            output = SocketIOOutput(sio, "bot_uttered")
            await on_new_message(UserMessage(data["message"], output, data["session_id"]))

        return SocketBlueprint(sio, "/socket.io", "own", __name__)
"""
MENU = ["Which?", "1: Tea (/order)", "Image: tea.png"]


@asynccontextmanager
async def served(code, credentials, store=None, **options):
    files = {"bot.yml": BOT, "slow.py": SLOW, "addons/own.py": code, "credentials.yml": credentials}
    async with (
        open_bot(files, store=store) as bot,
        bot.serve(**options) as url,
        ClientSession(url) as http,
    ):
        http.address = url
        yield bot, http


@asynccontextmanager
async def platform(*statuses):
    """Yields its address, and a queue of what it accepted. It first answers with `statuses`."""
    accepted, failures = asyncio.Queue(), list(statuses)

    async def handle(request):
        if failures:
            return web.Response(status=failures.pop(0))
        accepted.put_nowait(await request.json())
        return web.Response()

    async with RawTestServer(handle, host="127.0.0.1") as server:
        yield server.make_url("/"), accepted


async def take(queue, count):
    return [await asyncio.wait_for(queue.get(), 10) for _ in range(count)]


async def push(bot, conversation_id, text):
    async with bot.bot.conversation(conversation_id) as turn:
        await turn.record(events.bot(text))
        assert bot.bot.push(turn)


async def test_a_blueprint_is_served_under_the_channels_name():
    async with served(KIOSK, "addons.own.Kiosk:") as (bot, http):
        message = {"user": 7, "text": "/hello", "id": "first"}
        for _ in range(2):
            answer = await http.post("/webhooks/kiosk/webhook", json=message)
            assert await answer.json() == [
                {"recipient_id": "7", "text": "Hello"},
                {
                    "recipient_id": "7",
                    "text": "Which?",
                    "buttons": [{"title": "Tea", "payload": "/order"}],
                },
                {"recipient_id": "7", "image": "tea.png"},
            ]
        [said] = [event for event in await bot.events("7") if event["event"] == "user"]
        assert said["input_channel"] == "kiosk"
        assert said["metadata"]["headers"]["content-type"] == "application/json"

        for path, number in [("", 0), ("/", 0), ("/health/3", 3)]:
            answer = await http.get(f"/webhooks/kiosk{path}")
            assert (await answer.json(), answer.headers["X-Kiosk"]) == (["up", number], "1")
        assert await (await http.get("/webhooks/kiosk/count")).text() == "12"
        assert (await http.get("/webhooks/kiosk/webhook")).status == 405
        socket = await http.ws_connect("/webhooks/kiosk/echo")
        await socket.send_str("hi")
        assert await socket.receive_str() == "HI"


async def test_it_has_the_guards_of_any_channel():
    async with served(KIOSK, "addons.own.Kiosk:") as (bot, http):

        async def status(text="/hello", user="ann", **options):
            body = {"text": text, "user": user}
            return (await http.post("/webhooks/kiosk/webhook", json=body, **options)).status

        assert await status(headers={"Origin": "http://other.example"}) == 403
        assert await status("x" * 30_000) == await status("x" * 2**20) == 413
        assert await status(None) == await status(user="") == await status("\ud800") == 400
        assert not await bot.events("ann")
        assert bot.bot.refusals[400] == 3


@pytest.mark.parametrize(("setting", "drink"), [("", None), ("{trusts_payloads: true}", "tea")])
async def test_typed_values_count_only_if_the_owner_says_so(setting, drink, caplog):
    async with served(KIOSK, f"addons.own.Kiosk: {setting}") as (bot, http):
        await http.post("/webhooks/kiosk/webhook", json={"text": '/order{"drink": "tea"}'})
        assert (await bot.state("default")).slots["drink"] == drink
        assert ("trusts_payloads: true" in caplog.text) == (not drink)


async def test_a_copy_of_the_rest_channel_takes_payloads_as_that_does():
    async with served(KIOSK.replace('"kiosk"', '"rest"'), "addons.own.Kiosk:") as (bot, http):
        await http.post("/webhooks/rest/webhook", json={"text": '/order{"drink": "tea"}'})
        assert (await bot.state("default")).slots["drink"] == "tea"


async def test_an_early_answer_does_not_wait_for_its_handler():
    async with served(KIOSK, "addons.own.Kiosk:") as (_, http):
        assert await (await http.get("/webhooks/kiosk/early")).text() == "taken"
        async with ClientSession(http.address) as other:
            assert await (await other.get("/webhooks/kiosk/")).json() == ["up", 0]


async def test_a_handler_that_blocks_holds_up_no_other_channel():
    async with served(KIOSK, "addons.own.Kiosk:") as (_, http):
        blocked = asyncio.create_task(http.get("/webhooks/kiosk?block=0.5").__aenter__())
        await asyncio.sleep(0.05)
        assert (await http.post("/webhooks/rest/webhook", json={"message": "/hello"})).ok
        assert not blocked.done()
        assert (await blocked).ok


@pytest.mark.parametrize("name", ["Pusher", "Forgetful"])
async def test_replies_and_pushes_wait_for_a_platform_that_is_down(name):
    async with (
        platform(503) as (url, accepted),
        served(PUSHER, f"addons.own.{name}: {{url: '{url}'}}") as (bot, http),
    ):
        assert (await http.post("/push", json={"text": "/hello"})).ok
        await push(bot, "ann", "Still there?")
        texts = ["Hello from the kiosk", *MENU, "Still there?"]
        assert await take(accepted, 5) == [["ann", text] for text in texts]


async def test_replies_that_wait_are_sent_after_a_restart():
    store = MemoryStore()
    async with platform(503) as (url, accepted):
        credentials = f"addons.own.Pusher: {{url: '{url}'}}"
        async with served(PUSHER, credentials, store) as (_, http):
            await http.post("/push", json={"text": "/hello"})
        assert accepted.empty()
        async with served(PUSHER, credentials, store):
            assert [text for _, text in await take(accepted, 4)][1:] == MENU


async def test_a_failure_is_logged_without_the_token(caplog):
    code = PUSHER.replace("await self.endpoint.request", "raise ValueError('/bot1:abcdef')  # ")
    async with served(code, "addons.own.Pusher: {url: u, access_token: '1:abcdef'}") as (_, http):
        await http.post("/push", json={"text": "/hello"})
    assert "ValueError: /bot***" in caplog.text
    assert "abcdef" not in caplog.text


async def test_a_reply_that_the_platform_refuses_holds_up_no_other(caplog):
    async with (
        platform(400) as (url, accepted),
        served(PUSHER, f"addons.own.Pusher: {{url: '{url}'}}") as (_, http),
    ):
        await http.post("/push", json={"text": "/hello"})
        assert [text for _, text in await take(accepted, 3)] == MENU
        assert "addons/own.py, line" in caplog.text


async def test_the_handler_goes_on_once_the_replies_are_sent():
    async with (
        platform() as (url, accepted),
        served(PUSHER, f"addons.own.Pusher: {{url: '{url}'}}") as (_, http),
    ):
        await http.post("/push", json={"text": "/hello"})
        assert accepted.qsize() == 4


async def test_the_api_begins_a_conversation_on_it():
    async with (
        platform() as (url, accepted),
        served(PUSHER, f"addons.own.Pusher: {{url: '{url}'}}", enable_api=True) as (_, http),
    ):
        path = "/conversations/bob/trigger_intent?output_channel=Pusher"
        assert (await http.post(path, json={"name": "order", "entities": {"drink": "tea"}})).ok
        assert await take(accepted, 1) == [["bob", "One tea"]]


async def test_a_subclass_of_the_rest_channel_takes_its_place_and_streams():
    async with served(SUBCLASSES, "addons.own.Rest:") as (bot, http):
        body, token = {"sender": "ann", "message": "/slow"}, {"Authorization": "Bearer t"}
        answer = await http.post("/webhooks/rest/webhook?stream=true", json=body, headers=token)
        assert json.loads(await answer.content.readline())["text"] == "Hello"
        assert not await bot.events("ann")
        assert json.loads(await answer.content.read())["text"] == "Done"
        [said] = [event for event in await bot.events("ann") if event["event"] == "user"]
        assert said["metadata"] == {"token": "t"}

        answer = await http.post("/webhooks/rest/webhook?stream=true", json={})
        assert json.loads(await answer.read())["status"] == 400
        assert (await http.post("/webhooks/rest/webhook", data="[")).status == 400


async def test_a_subclass_of_the_callback_channel():
    async with (
        platform() as (url, accepted),
        served(SUBCLASSES, f"addons.own.Callback: {{url: '{url}'}}") as (_, http),
    ):
        await http.post("/webhooks/callback/webhook", json={"sender": "a", "message": "/hello"})
        assert await take(accepted, 1) == [{"recipient_id": "a", "text": "Hello"}]


@pytest.mark.parametrize("transports", [["polling"], ["websocket"], None])
@pytest.mark.parametrize("name", ["Socket", "OwnSocket"])
async def test_socket_io(name, transports):
    client, heard = socketio.AsyncClient(reconnection=False), asyncio.Queue()
    client.on("session_confirm", heard.put)
    client.on("bot_uttered", heard.put)
    async with served(SUBCLASSES, f"addons.own.{name}: {{session_persistence: true}}") as (
        bot,
        http,
    ):
        await client.connect(http.address, transports=transports)
        await client.emit("session_request", {"session_id": "ann"})
        assert await take(heard, 1) == ["ann"]
        await client.emit("user_uttered", {"session_id": "ann", "message": "/hello"})
        hello, menu, _ = await take(heard, 3)
        assert (hello, menu["quick_replies"][0]["title"]) == ({"text": "Hello"}, "Tea")
        await push(bot, "ann", "Still there?")
        assert await take(heard, 1) == [{"text": "Still there?"}]
    # The server has stopped without waiting for the client.
    await client.disconnect()


async def test_a_sockets_turn_is_finished_before_the_server_stops():
    client, heard = socketio.AsyncClient(reconnection=False), asyncio.Queue()
    client.on("bot_uttered", heard.put)
    async with served(SUBCLASSES, "addons.own.OwnSocket:") as (bot, http):
        await client.connect(http.address)
        await client.call("session_request", {"session_id": "ann"})
        await client.emit("user_uttered", {"session_id": "ann", "message": "/slow"})
        assert await take(heard, 1) == [{"text": "Hello"}]
    assert "action_slow" in await bot.actions("ann")
    await client.disconnect()


@pytest.mark.parametrize(
    ("code", "credentials", "message"),
    [
        (KIOSK, "addons.own.Kiosc:", "Did you mean 'Kiosk'?"),
        (KIOSK, "addons.other.Kiosk:", "No module named 'addons.other'"),
        (KIOSK, "addons.own.Blueprint:", "should be a subclass of InputChannel"),
        ("\nimport absent", "addons.own.Kiosk:", "'absent' (addons/own.py, line 2)"),
        (PUSHER, "addons.own.Pusher: {a: b}", "KeyError: 'url' (addons/own.py, line 22)"),
        (SUBCLASSES, "rest:\naddons.own.Rest:", "Two channels are named 'rest'"),
    ],
)
async def test_a_mistake_is_named(code, credentials, message):
    with pytest.raises(BotError) as caught:
        async with served(code, credentials):
            pass
    assert message in str(caught.value)
