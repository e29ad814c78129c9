"""A bot in another language shows no built-in text in English, wherever that would come from."""

import json
import re
from types import SimpleNamespace

import pytest
from aiohttp import ClientSession

from bothost import Action, hookimpl
from bothost.language import PLACEHOLDER, Language
from bothost.services.retrieval import Knowledge, Passage
from bothost.testing import open_bot
from bothost.testing.llm import Answer, ScriptedLlm

# The bots' own texts are single capitals or digits, so any word that is shown is built in.
DIALOGUE = """
intents: [a, b, x]
actions: [broken]
slots: {n: {type: any, mappings: [{type: from_text, conditions: [active_loop: f]}]}}
forms: {f: {required_slots: [n], validate: {n: {max: 9}}}}
responses: {utter_ask_n: N}
rules:
- {rule: a, steps: [intent: a, action: broken]}
- {rule: b, steps: [intent: b, action: f, active_loop: f]}
- {rule: x, steps: [intent: x, action: action_default_ask_affirmation]}
"""
FIELDS = [
    {"key": "N", "type": "numberInput", "required": True, "min": 2, "max": 5},
    {"key": "S", "type": "switch"},
    {"key": "T", "type": "input", "maxLength": 2, "defaultValue": "D"},
    {"key": "C", "type": "select", "list": [{"value": "A"}, {"value": "B"}]},
    {"key": "F", "type": "fileSelect", "maxFiles": 1},
]
YES = {"zh": "好的", "de": "Ja, gerne"}
SKIP = {"zh": "跳过", "de": "Bitte überspringen"}


class Broken(Action):
    async def run(self, turn):
        raise ValueError


class OnePage(Knowledge):
    async def sync(self, progress=None):
        pass

    async def search(self, query, limit=5, **options):
        return [Passage("T", "S", 1.0, {"page": 3}, 1.0)] if "known" in query else []


PLUGIN = SimpleNamespace(
    register_actions=hookimpl(lambda: {"broken": Broken}),
    register_knowledge=hookimpl(lambda: {"one_page": OnePage}),
)


def export(kind, after=None, welcome="", **inputs):
    def node(name, kind, inputs):
        listed = [{"key": key, "value": value} for key, value in inputs.items()]
        return {"nodeId": name, "flowNodeType": kind, "inputs": listed}

    nodes = [node("start", "workflowStart", {}), node("n", kind, inputs)]
    edges = [{"source": "start", "target": "n", "sourceHandle": "start-source-right"}]
    if after:
        nodes.append(node("m", *after))
        edges.append({"source": "n", "target": "m", "sourceHandle": "n-source-right"})
    return json.dumps({"nodes": nodes, "edges": edges, "chatConfig": {"welcomeText": welcome}})


def workflow(flow, settings=""):
    return {"bot.yml": f"workflows: {{w: {{file: w.json, {settings}}}}}", "w.json": flow}


async def shown(files, *texts, code=None):
    if code:
        files = files | {"bot.yml": f"language: {code}\n{files['bot.yml']}"}
    async with open_bot(files, extra={"mine": PLUGIN}) as bot:
        replies = [reply for text in texts for reply in await bot.send(text)]
    titles = [button["title"] for reply in replies for button in reply.buttons or ()]
    return "\n".join([reply.text or "" for reply in replies] + titles)


def assert_only_own_words(code, text, keys):
    """The text has each of these messages, and no word that the language's table lacks."""
    messages = Language(code).messages
    for key in keys.split():
        parts = PLACEHOLDER.split(messages[key])[::2]
        assert re.search(".+".join(map(re.escape, parts)), text), key
    words = re.compile("[a-z]{2,}")
    own = words.findall(PLACEHOLDER.sub("", " ".join(messages.values())).lower())
    assert set(words.findall(text.lower().replace("/cancel", ""))) <= set(own)


@pytest.fixture(params=["zh", "de"])
def code(request):
    return request.param


async def test_rules_and_forms(code):
    text = await shown({"bot.yml": DIALOGUE}, "/a", "/x", "/b", "10", code=code)
    assert_only_own_words(code, text, "internal_error did_you_mean yes no invalid_answer")


async def test_knowledge(code):
    files = {"bot.yml": "knowledge: {k: {type: one_page}}"}
    text = await shown(files, "What is known here?", "What is the time?", code=code)
    assert_only_own_words(code, text, "source page unknown_answer")


async def test_an_agent(code):
    section = "agent: {actions: {utter_r: {description: R, confirm: true}}}\n"
    script = [{"action": "utter_r"}]
    async with ScriptedLlm(*script, respond=lambda _: Answer("down", status=400)) as llm:
        files = {"bot.yml": f"{llm.config}{section}responses: {{utter_r: '42'}}"}
        text = await shown(files, "R", YES[code], "R", code=code)
    assert "42" in text
    assert_only_own_words(code, text, "confirm confirm_yes confirm_no cannot_answer")


async def test_a_workflows_form(code):
    files = workflow(export("formInput", userInputForms=FIELDS))
    answers = [
        "-",
        "x",
        "1",
        "9",
        "3",
        "x",
        YES[code],
        "XXX",
        "-",
        "Z",
        SKIP[code],
        "x",
        "data:1 data:2",
    ]
    text = await shown(files, "hi", *answers, "/cancel", code=code)
    keys = "required not_a_number too_small too_large not_yes_or_no too_long not_a_choice"
    keys += " not_a_file too_many_files skip_for_default skip_optional yes no cancelled"
    assert_only_own_words(code, text, keys)


async def test_a_workflows_choice_and_failures(code):
    choice = export("userSelect", userSelectOptions=[{"key": "a", "value": "A"}])
    failing = export("code", code="function main() { throw 1 }")
    long = export("answerNode", ("answerNode", {"text": "2"}), text="1")
    texts = [
        await shown(workflow(choice), "hi", "Z", code=code),
        await shown(workflow(failing), "hi", code=code),
        await shown(workflow(long, "max_steps: 1"), "hi", code=code),
    ]
    keys = "choose choose_or_cancel workflow_failed workflow_too_long"
    assert_only_own_words(code, "\n".join(texts), keys)


async def test_the_web_chats_refusals(code):
    settings = f"language: {code}\nchannels: {{web: {{}}}}\nlimits: {{messages_per_minute: 1}}"
    token, errors = {"Authorization": f"Bearer {'a' * 32}"}, []
    async with (
        open_bot({"bot.yml": settings}) as bot,
        bot.serve() as url,
        ClientSession(url, headers=token) as http,
    ):
        for text in ("x" * 20_001, "hi", "hi"):
            async with http.post("/webhooks/web/messages", json={"text": text}) as response:
                errors += [] if response.ok else [(await response.json())["error"]]
    assert_only_own_words(code, "\n".join(errors), "message_too_long busy")


async def test_a_chinese_export_that_names_no_language_speaks_chinese():
    flow = export("formInput", welcome="你好", userInputForms=FIELDS[:2])
    text = await shown(workflow(flow), "hi", "x", "3", "x")
    assert_only_own_words("zh", text, "not_a_number not_yes_or_no")


@pytest.mark.parametrize(("stated", "code"), [("", "zh"), ("language: de", "de")])
async def test_a_chinese_cota_agent_speaks_chinese_unless_it_is_told_otherwise(stated, code):
    async with ScriptedLlm() as llm:
        files = {"agent.yml": "system: {description: 你是客服。}", "bot.yml": llm.config + stated}
        assert_only_own_words(code, await shown(files, "hi"), "cannot_answer")
