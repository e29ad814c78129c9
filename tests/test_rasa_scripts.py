"""`bothost run` and `bothost run actions`, as a Rasa project's two containers start them."""

import re
import socket
import time
from contextlib import suppress

import aiohttp
import jwt
import pytest

from bothost.testing import write_files

SECRET = "a secret of thirty-two characters"
PROJECT = {
    "config.yml": "pipeline: []\npolicies: [name: RulePolicy]",
    "domain.yml": "intents: [greet]\nactions: [action_greet]",
    "data/rules.yml": "rules: [{rule: greet, steps: [intent: greet, action: action_greet]}]",
    "actions/actions.py": """
from rasa.shared.utils.io import read_file
from rasa_sdk import Action

class Greet(Action):
    def name(self):
        return "action_greet"

    def run(self, dispatcher, tracker, domain):
        dispatcher.utter_message(read_file("greeting.txt"))
""",
    "greeting.txt": "Hello",
    "actions/__init__.py": "",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory, start_module):
    folder = write_files(tmp_path_factory.mktemp("bot"), PROJECT)
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        host, port = placeholder.getsockname()
    write_files(
        folder, {"endpoints.yml": f"action_endpoint: {{url: 'http://{host}:{port}/webhook'}}"}
    )

    def is_up(output):
        with suppress(ConnectionError), socket.create_connection((host, port)):
            return True

    def find_url(output):
        return (match := re.search(r"Listening on (\S+)\n", output)) and match[1]

    line = (
        "bothost run -m models -i 127.0.0.1 -p 0 --enable-api --cors * --debug --log-file out.log"
    )
    with (
        start_module(
            ["bothost", "run", "actions", "-p", port, "--debug"], folder, is_up, SANIC_HOST=host
        ),
        start_module(
            [*line.split(), "-t", "token", "--jwt-secret", SECRET], folder, find_url
        ) as server,
    ):
        server.folder = folder
        yield server


@pytest.fixture
async def http(server):
    async with aiohttp.ClientSession(server.url) as session:
        yield session


async def test_a_turn_reaches_the_actions_and_the_log(server, http):
    async with http.post("/webhooks/rest/webhook", json={"sender": "a", "message": "/greet"}) as r:
        assert [reply["text"] for reply in await r.json()] == ["Hello"], server.output()
    assert "action action_greet" in (server.folder / "out.log").read_text()


async def test_the_root_answers_without_a_web_chat(http):
    async with http.get("/", headers={"Host": "bot.example"}) as answer:
        assert answer.status == 200


def signed(role, key=SECRET, method="HS256", **claims):
    return jwt.encode({"user": {"username": "ann", "role": role}, **claims}, key, method)


@pytest.mark.parametrize(
    ("token", "path", "status"),
    [
        (lambda: "token", "/status", 200),
        (lambda: "", "/status", 401),
        (lambda: signed("admin"), "/status", 200),
        (lambda: signed("admin"), "/conversations", 200),
        (lambda: signed("admin", exp=time.time() - 60), "/status", 401),
        (lambda: signed("admin", SECRET[::-1]), "/status", 401),
        (lambda: signed("admin", None, "none"), "/status", 401),
        (lambda: signed("user"), "/conversations/ann/tracker", 200),
        (lambda: signed("user"), "/conversations/bob/tracker", 403),
        (lambda: signed("user"), "/conversations/ann/export", 403),
        (lambda: signed("user"), "/status", 403),
        (lambda: signed("user", user={"role": "user"}), "/status", 403),
        (lambda: signed("guest"), "/conversations/ann/tracker", 403),
    ],
)
async def test_a_jwt_opens_what_its_role_allows(http, token, path, status):
    async with http.get(path, headers={"Authorization": f"Bearer {token()}"}) as answer:
        assert answer.status == status
