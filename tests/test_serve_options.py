"""`bothost serve` with `--reload`, `--cors` and `--json-logs`."""

import asyncio
import json

import aiohttp
import pytest

from bothost.testing import write_files

BOT = """
intents: [hello, broken]
actions: [action_missing]
responses: {utter_hello: Hello}
rules:
- {rule: hello, steps: [intent: hello, action: utter_hello]}
- {rule: broken, steps: [intent: broken, action: action_missing]}
"""
WEBHOOK = "/webhooks/rest/webhook"


@pytest.fixture(scope="module")
def server(tmp_path_factory, serve):
    folder = write_files(tmp_path_factory.mktemp("bot"), {"bot.yml": BOT})
    with serve(folder, "--reload", "--json-logs", "--cors", "https://shop.example/") as server:
        server.folder = folder
        yield server


@pytest.fixture
async def http(server):
    async with aiohttp.ClientSession(server.url) as session:
        yield session


async def say(http, message):
    async with http.post(WEBHOOK, json={"sender": "ann", "message": message}) as response:
        return (await response.json())[0]["text"]


async def test_an_edit_goes_live_and_a_bad_one_does_not(server, http):
    async with asyncio.timeout(60):
        write_files(server.folder, {"bot.yml": BOT.replace("Hello", "Howdy") + "rest:"})
        while (reply := await say(http, "/hello")) != "Howdy":
            assert reply == "Hello"
        assert "Restart to apply" in server.output()
        write_files(
            server.folder, {"bot.yml": BOT + "- {rule: bad, steps: [intent: hello, action: none]}"}
        )
        while "The previous model stays" not in server.output():
            assert await say(http, "/hello") == "Howdy"
    assert await say(http, "/hello") == "Howdy"


@pytest.mark.parametrize(
    ("origin", "allowed"), [("https://shop.example", True), ("https://other.example", False)]
)
async def test_only_listed_origins_may_read_answers(http, origin, allowed):
    headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
    for response in [
        await http.options(WEBHOOK, headers=headers),
        await http.post(WEBHOOK, headers=headers),
    ]:
        assert response.headers.get("Access-Control-Allow-Origin") == (origin if allowed else None)


async def test_a_json_log_line_names_its_conversation(server, http):
    await say(http, "/broken")
    line = json.loads(server.output().splitlines()[-1])
    assert (line["level"], line["conversation_id"]) == ("ERROR", "ann")
    assert "action_missing failed" in line["message"]
