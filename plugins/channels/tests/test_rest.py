import asyncio
import io
import json
from types import SimpleNamespace
from unittest.mock import AsyncMock

import aiohttp
import pytest

from bothost import events
from bothost.errors import StoreUnavailable
from bothost.testing import open_bot
from bothost.testing.contracts import ChannelContract

WEBHOOK = "/webhooks/rest/webhook"
STEPS = {"sender": "user", "message": "/steps"}
BOT = """
intents: [greet, steps]
responses:
  utter_greet: [{text: Hello.}, {text: "Hello, REST.\\n\\nWelcome.", channel: collector}]
  utter_one: [{text: One.}]
  utter_two: [{text: Two.}]
rules:
- {rule: greet, steps: [{intent: greet}, {action: utter_greet}]}
- {rule: steps, steps: [{intent: steps}, {action: utter_one}, {action: utter_two}]}
pipeline: [{name: RegexMessageHandler}]
policies: [{name: RulePolicy}]
"""


class TestContract(ChannelContract):
    part = "rest"

    async def exchange(self, http, user, text):
        async with http.post(WEBHOOK, json={"sender": user, "message": text}) as response:
            return [item["text"] for item in await response.json()] if response.ok else None


class TestStreamingContract(ChannelContract):
    part = "rest"

    async def exchange(self, http, user, text):
        body = {"sender": user, "message": text}
        async with http.post(f"{WEBHOOK}?stream=true", json=body) as response:
            lines = [json.loads(line) async for line in response.content]
        return None if any("error" in line for line in lines) else [x["text"] for x in lines]


@pytest.fixture
async def bot():
    async with open_bot({"bot.yml": BOT}) as bot:
        yield bot


@pytest.fixture
async def http(bot):
    async with bot.serve() as url, aiohttp.ClientSession(url) as http:
        yield http


@pytest.fixture
def gate(bot):
    """Holds a turn between its first reply and its second."""
    gate = asyncio.Event()

    async def run(turn):
        await gate.wait()
        return [events.bot("Two.")]

    bot.bot.model.actions["utter_two"] = SimpleNamespace(run=run)
    return gate


async def post(http, query="", **body):
    async with http.post(WEBHOOK + query, json=body) as response:
        return await response.text() if query else await response.json()


@pytest.mark.parametrize(("sender", "name"), [("Ann", "Ann"), (0, "0")])
async def test_replies_are_chosen_for_the_collector_and_split(http, sender, name):
    assert await post(http, sender=sender, message="/greet") == [
        {"recipient_id": name, "text": "Hello, REST."},
        {"recipient_id": name, "text": "Welcome."},
    ]


async def test_clients_that_name_no_sender_share_no_conversation(bot, http):
    bodies = [{}, {"sender": None}, {"sender_id": "ann"}, {"Sender": "bo"}]
    ids = {(await post(http, message="/greet", **body))[0]["recipient_id"] for body in bodies}
    assert len(ids) == len(bodies)
    assert ids == {found.conversation_id for found in await bot.bot.store.conversations()}


async def test_images_do_not_count_as_metadata(http):
    assert await post(http, message="/greet", metadata={"images": ["data:," + "a" * 900_000]})


async def test_metadata_reaches_the_log_and_the_text_is_stripped(bot, http):
    await post(http, sender="user", message=" hello\n", metadata={"page": [1]})
    [heard] = [event for event in await bot.events() if event["event"] == "user"]
    assert (heard["text"], heard["metadata"]) == ("hello", {"page": [1]})


@pytest.mark.parametrize("query", ["", "?stream=True"])
async def test_a_resent_message_gets_the_first_answer_and_runs_nothing(bot, http, query):
    first = await post(http, query, sender="user", message="/steps", message_id="m")
    log = await bot.events()
    assert await post(http, query, sender="user", message="/steps", message_id="m") == first
    assert "Two." in str(first)
    assert await bot.events() == log


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        ("message=hi", 400, "not valid JSON"),
        ('["hi"]', 400, "JSON object"),
        ('{"text": "hi"}', 400, "'message' is missing"),
        ('{"message": 5}', 400, "'message' should be a string"),
        ('{"message": "\\ud800"}', 400, "not valid JSON"),
        ('{"message": "hi", "sender": true}', 400, "'sender' should be"),
        ('{"message": "hi", "sender": ""}', 400, "1 to 255"),
        ('{"message": "hi", "message_id": []}', 400, "'message_id' should be"),
        ('{"message": "hi", "metadata": "x"}', 400, "'metadata' should be"),
        pytest.param(json.dumps({"message": "a" * 20_001}), 413, "20,000", id="long text"),
        ('{"message": "hi", "sender": ".."}', 400, "cannot be '.' or '..'"),
        *(
            pytest.param(
                json.dumps({"message": "hi", "metadata": {key: [{}] * 40_000}}),
                413,
                "metadata is larger than 100,000",
                id=f"large {key}",
            )
            for key in ("notes", "images")
        ),
        pytest.param(" " * (2**20 + 1), 413, "1,048,576", id="large body"),
    ],
)
async def test_a_malformed_request_is_refused_with_the_reason(bot, http, body, status, reason):
    async with http.post(WEBHOOK, data=io.StringIO(body)) as response:
        assert response.status == status
        assert reason in (await response.json())["error"]
    assert await bot.bot.store.conversations() == []


async def test_another_channels_conversation_is_closed(bot, http):
    await bot.say("/greet")
    before = await bot.events()
    for query in ("", "?stream=true"):
        body = {"sender": "user", "message": "/greet", "input_channel": "test"}
        async with http.post(WEBHOOK + query, json=body) as response:
            assert response.status == 200
            await response.read()
    assert await bot.events() == before


async def test_a_stream_sends_replies_as_they_come_and_ends_after_the_commit(bot, http, gate):
    async with http.post(f"{WEBHOOK}?stream=true", json=STEPS) as response:
        assert json.loads(await response.content.readline())["text"] == "One."
        assert await bot.events() == []
        gate.set()
        assert [json.loads(line)["text"] async for line in response.content] == ["Two."]
    assert "utter_two" in await bot.actions()


@pytest.mark.parametrize(
    ("error", "last"),
    [
        (StoreUnavailable("Down."), {"error": "Down.", "status": 503}),
        (KeyError("private"), {"error": "The turn failed.", "status": 500}),
    ],
)
async def test_a_stream_that_fails_ends_with_an_error(bot, http, error, last):
    bot.bot.store.commit = AsyncMock(side_effect=error)
    lines = (await post(http, "?stream=true", message="/steps")).splitlines()
    assert json.loads(lines[-1]) == last


async def test_a_turn_is_finished_when_its_client_leaves(bot, http, gate, caplog):
    async with http.post(f"{WEBHOOK}?stream=true", json=STEPS) as response:
        await response.content.readline()
        response.close()
    async with http.get("/webhooks/rest/") as response:
        assert await response.json() == {"status": "ok"}
    gate.set()
    await post(http, sender="user", message="/greet")
    assert "utter_two" in await bot.actions()
    assert caplog.text == ""
