"""`POST /model/train`."""

import aiohttp
import pytest

from bothost.testing import open_bot

RUNNING = "pipeline: [{name: DucklingEntityExtractor, url: 'http://127.0.0.1:1'}]\n"
POSTED = """
version: "3.1"
policies: [name: RulePolicy]
intents: [greet]
actions: [action_other]
responses: {utter_greet: [text: Trained]}
rules: [{rule: greet, steps: [intent: greet, action: utter_greet]}]
"""


@pytest.fixture
async def bot():
    async with open_bot({"bot.yml": RUNNING}) as bot, bot.serve(True, "secret") as url:
        headers = {"Authorization": "Bearer secret"}
        async with aiohttp.ClientSession(url, headers=headers) as bot.http:
            yield bot


async def test_a_posted_bot_is_trained_and_can_then_be_served(bot, tmp_path, monkeypatch):
    monkeypatch.setenv("BOTHOST_STATE", str(tmp_path))
    body = RUNNING + POSTED + "# a comment\n" * 100_000
    async with bot.http.post("/model/train", data=body) as answer:
        assert answer.status == 200, await answer.text()
        assert (await answer.read())[:2] == b"PK"
    assert not list(tmp_path.iterdir())
    assert await bot.say("/greet") == []
    model_file = f"models/{answer.headers['filename']}"
    async with bot.http.put("/model", json={"model_file": model_file}) as answer:
        assert answer.status == 204, await answer.text()
    await bot.expect("/greet", "Trained", conversation_id="other")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "should hold a bot"),
        ("a: [b", "posted.yml:"),
        (POSTED.replace("action: utter_greet", "action: action_lost"), "'action_lost'"),
        ("plugins: [own.py]", "The key 'plugins'"),
        ("imports: [..]", "The key 'imports'"),
        ("importers: [name: own.Importer]", "The key 'importers'"),
        ("pipeline: [own.Component]", "The class 'own.Component'"),
        ("policies: [name: own.Policy]", "The class 'own.Policy'"),
        ("pipeline: [{name: SpacyNLP, model: own}]", "'model' of SpacyNLP"),
        ("pipeline: [{name: JiebaTokenizer, dictionary_path: ../a}]", "'dictionary_path'"),
        ("pipeline: [{name: DucklingEntityExtractor, url: 'http://127.0.0.1:2'}]", "'url'"),
        ("pipeline: [{name: Encoder, key: '${A_KEY}'}]", "'key' of Encoder"),
        ("actions: [action_a: {function: 'own:run'}]", "the action 'action_a'"),
        ("actions: {action_a: {type: llm_execute}}", "the action 'action_a'"),
        ("slots: {a: {type: own.Slot}}", "the slot 'a'"),
    ],
)
async def test_a_mistake_or_a_reach_outside_the_request_is_refused(bot, body, cause):
    async with bot.http.post("/model/train", data=body) as answer:
        assert answer.status == 400
        assert cause in (await answer.json())["message"]
