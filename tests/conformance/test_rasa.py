"""Replay conversations that were recorded on Rasa 3.6.21, against real server processes."""

import json
import shutil
import sys
import urllib.request
from contextlib import ExitStack
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import pytest

HERE = Path(__file__).parent
TOKEN = "conformance"

_spec = spec_from_file_location("conformance_replay", HERE / "replay.py")
replay = sys.modules[_spec.name] = module_from_spec(_spec)
_spec.loader.exec_module(replay)


def recorded(path):
    return json.loads((HERE / path).read_text(encoding="utf-8"))


def case(bot, *values, name):
    """The group keeps a bot's cases on one worker, so that its servers start once."""
    return pytest.param(bot, *values, id=f"{bot}: {name}", marks=pytest.mark.xdist_group(bot))


CONVERSATIONS = [
    case(path.parent.name, conversation["turns"], name=conversation["name"])
    for path in sorted(HERE.glob("rasa/*/expected.json"))
    for conversation in recorded(path)["conversations"]
]


@pytest.fixture(scope="module")
def server(request, tmp_path_factory, serve, serve_actions):
    folder = tmp_path_factory.mktemp("conformance") / request.param
    shutil.copytree(HERE / "rasa" / request.param, folder)
    with ExitStack() as stack:
        if (folder / "actions").exists():
            actions = stack.enter_context(serve_actions(folder))
            (folder / "endpoints.yml").write_text(f"action_endpoint: {{url: '{actions.url}'}}")
        yield stack.enter_context(serve(folder, "--auth-token", TOKEN))


def test_the_corpus_is_complete():
    assert len(CONVERSATIONS) == 112


@pytest.mark.parametrize(("server", "turns"), CONVERSATIONS, indirect=["server"], scope="module")
def test_conversation(server, turns):
    if mismatches := replay.check(replay.Client(server.url, TOKEN), turns):
        pytest.fail("\n".join([*mismatches, server.output()]), pytrace=False)


@pytest.mark.parametrize("server", [case("message_parsing", name="parse")], indirect=True)
def test_a_parse_is_as_recorded(server):
    expected = recorded("rasa-wire/parse.json")
    body = json.dumps({"text": expected["text"]}).encode()
    with urllib.request.urlopen(f"{server.url}/model/parse?token={TOKEN}", body) as response:
        assert json.load(response) == expected


@pytest.mark.parametrize("server", [case("form_validation", name="tracker")], indirect=True)
def test_a_tracker_has_the_recorded_shape(server):
    def shape(tracker):
        events = [(e["event"], e.get("name"), e.get("value")) for e in tracker["events"]]
        return set(tracker), tracker["slots"], tracker["active_loop"].get("name"), events

    expected = recorded("rasa-wire/tracker.json")
    client = replay.Client(server.url, TOKEN)
    for event in expected["events"]:
        if event["event"] == "user":
            client.send("shape", event["text"])
    assert shape(client.tracker("shape")) == shape(expected)
