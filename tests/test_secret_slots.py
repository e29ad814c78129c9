"""The value of a secret slot goes to the store and to actions, and nowhere else."""

import json
import re
from types import SimpleNamespace

import pytest
from aiohttp import ClientSession, web
from aiohttp.test_utils import TestServer

from bothost import hookimpl
from bothost._runtime import conversations
from bothost.services.retrieval import Knowledge
from bothost.testing import MemoryStore, open_bot
from bothost.testing.llm import ScriptedLlm

CARD, REFUSED = "4539 1488 0343 6467", "5555 6666 7777"
BANK = """
intents: [pay, forget, audit]
slots:
  card: {type: text, secret: true}
forms: {payment: [card]}
actions: [validate_payment, action_forget, action_audit]
responses: {utter_ask_card: "Card?", utter_paid: "Paid with {card}."}
rules:
- {rule: start, steps: [intent: pay, action: payment, active_loop: payment]}
- rule: submit
  condition: [active_loop: payment]
  steps: [action: payment, active_loop: null, action: utter_paid]
- {rule: forget, steps: [intent: forget, action: action_forget]}
- {rule: audit, steps: [intent: audit, action: action_audit]}
action_endpoint: {actions_module: actions}
agent: {}
"""
ACTIONS = """
import logging
from rasa_sdk import Action, FormValidationAction
from rasa_sdk.events import SlotSet

class Validate(FormValidationAction):
    def name(self):
        return "validate_payment"

    def validate_card(self, value, dispatcher, tracker, domain):
        digits = value.replace(" ", "")
        logging.getLogger("bank").warning("Checking %s, which ends in %s", digits, digits[-4:])
        return {"card": digits if len(digits) == 16 else None}

class Forget(Action):
    def name(self):
        return "action_forget"

    def run(self, dispatcher, tracker, domain):
        return [SlotSet("card", None)]

class Audit(Action):
    def name(self):
        return "action_audit"

    def run(self, dispatcher, tracker, domain):
        said = [e["text"].replace(" ", "-") for e in tracker.events if e["event"] == "user"]
        raise ValueError(said)
"""
TRANSFER = """
slots:
  pin: {type: text, secret: true, mappings: []}
agent:
  actions:
    Transfer:
      description: Move money.
      slots: {pin: The PIN, amount: How much}
      executer: {mock: true, output: [Sent.]}
"""


def reply(request):
    return {"action": "BotUtter", "text": "Fine."}


def leaks(text):
    return re.findall("|".join(f"{CARD} {REFUSED}".split()), text)


@pytest.mark.parametrize("snapshot", ["none", "own", "without secrets"])
async def test_refused_and_cleared_values_reach_no_model_and_no_log(snapshot, caplog, monkeypatch):
    store = MemoryStore()
    if snapshot != "none":
        monkeypatch.setattr(conversations, "EVENTS_BETWEEN_SNAPSHOTS", 1)
    async with ScriptedLlm(respond=reply) as llm:
        files = {"bot.yml": llm.config + BANK, "actions.py": ACTIONS}
        async with open_bot(files, store=store) as bot:
            said = [await bot.say(text) for text in ("/pay", REFUSED, CARD, "/forget")]
            assert said[1:3] == [["Card?"], ["Paid with 4539148803436467."]]
        if snapshot == "without secrets":
            del (await store.load("user")).snapshot["bothost.secrets"]
        async with open_bot(files, store=store) as bot:
            assert await bot.say("Did order 12345 go through?") == ["Fine."]
            await bot.say("/audit")
    assert "Paid with ***." in llm.prompts[-1] and "order 12345" in llm.prompts[-1]
    assert "Checking ***, which ends in ***" in caplog.text and "ValueError" in caplog.text
    assert not leaks(json.dumps(llm.requests) + re.sub(r"127\.0\.0\.1:\d+", "", caplog.text))


@pytest.mark.parametrize("is_stored", [True, False])
async def test_a_resent_transcript_reaches_no_model(is_stored):
    async with (
        ScriptedLlm(respond=reply) as llm,
        open_bot({"bot.yml": llm.config + BANK, "actions.py": ACTIONS}) as bot,
        bot.serve() as url,
        ClientSession(raise_for_status=True) as http,
    ):
        messages = []
        for text in ("/pay", CARD, "Thanks"):
            if text == "Thanks" and not is_stored:
                messages[0]["content"] = "I want to pay"
            messages.append({"role": "user", "content": text})
            answer = await http.post(f"{url}/v1/chat/completions", json={"messages": messages})
            messages.append((await answer.json())["choices"][0]["message"])
    assert messages[-1]["content"] == "Fine."
    assert ("Paid with ***." in llm.prompts[-1]) == is_stored
    assert not leaks(json.dumps(llm.requests))


async def test_another_conversation_is_not_masked():
    async with (
        ScriptedLlm(respond=reply) as llm,
        open_bot({"bot.yml": llm.config + BANK, "actions.py": ACTIONS}) as bot,
    ):
        await bot.say("/pay")
        await bot.say(CARD)
        await bot.say("Where is order 6467?", "other")
    assert "order 6467" in llm.prompts[-1]


@pytest.mark.parametrize("pin", ["1230", "12", "Choose the next action"])
async def test_an_llm_form_takes_the_answer_itself(pin):
    script = [
        {"action": "Transfer", "slots": {}, "text": "PIN?"},
        "Amount?",
        {"action": "Transfer", "slots": {"pin": "***", "amount": "50"}},
    ]
    async with (
        ScriptedLlm(*script, respond=reply) as llm,
        open_bot({"bot.yml": llm.config + TRANSFER}) as bot,
    ):
        said = [await bot.say(text) for text in ("Send money", pin, "50 at 12:30")]
        [result] = [e for e in await bot.events() if e.get("text") == "Sent."]
    assert said == [["PIN?"], ["Amount?"], ["Fine."]]
    assert result["slots"] == {"pin": pin, "amount": "50"}
    assert 'Transfer({"pin": "***", "amount": "50"})' in llm.prompts[-1]
    assert "50 at 12:30" in llm.prompts[-1] and "Choose the next action in" in llm.prompts[-1]
    assert not any(re.search(rf"(?m)\b{pin}$", prompt) for prompt in llm.prompts)


async def test_an_llm_form_can_be_cancelled_at_its_secret():
    chosen = {"action": "Transfer", "slots": {}, "text": "PIN?"}
    async with ScriptedLlm(chosen) as llm, open_bot({"bot.yml": llm.config + TRANSFER}) as bot:
        assert [await bot.say("Send money"), await bot.say("cancel")] == [["PIN?"], ["Cancelled."]]


async def test_a_workflow_hides_a_value_before_its_slot_is_set():
    flow = """
steps:
  - {form: Pay, id: ask, fields: {card: Card}}
  - chat: "Thank the owner of {{ask.card}}."
"""
    entry = "workflows: {pay: {file: pay.yml, slots: {card: ask.card}}}\n"
    rest = """
intents: [pay]
slots: {card: {type: text, secret: true, mappings: []}}
rules: [{rule: pay, steps: [intent: pay, action: pay]}]
"""
    async with (
        ScriptedLlm(respond=lambda request: "Thanks.") as llm,
        open_bot({"bot.yml": llm.config + entry + rest, "pay.yml": flow}) as bot,
    ):
        said = [await bot.say(text) for text in ("/pay", CARD, "/pay", REFUSED)]
    assert said[1] == said[3] == ["Thanks."]
    assert "Thank the owner of ***." in llm.prompts[0]
    assert not leaks(json.dumps(llm.requests))


@pytest.mark.parametrize(
    "answers", [[CARD, "It was stolen"], [json.dumps({"code": CARD, "why": "It was stolen"})]]
)
@pytest.mark.parametrize("value", ["{{ask.code}}", "No. {{ask.code}}"])
async def test_a_workflow_hides_an_answer_before_its_variable_is_set(answers, value):
    flow = """
steps:
  - {form: Block, id: ask, fields: {code: Card, why: Why}}
  - chat: "Confirm {{ask.code}}: {{ask.why}}."
  - set: {card: "VALUE"}
""".replace("VALUE", value)
    rest = """
workflows: {block: {file: block.yml}}
intents: [block]
slots: {card: {type: text, secret: true, mappings: []}}
rules: [{rule: block, steps: [intent: block, action: block]}]
"""
    async with (
        ScriptedLlm(respond=lambda request: "Done.") as llm,
        open_bot({"bot.yml": llm.config + rest, "block.yml": flow}) as bot,
    ):
        for text in ("/block", *answers):
            await bot.say(text)
    assert "Confirm ***: It was stolen." in llm.prompts[-1]
    assert not leaks(json.dumps(llm.requests))


async def test_embedding_endpoints_are_sent_no_secret(monkeypatch):
    from bothost_llm.models.embeddings import OpenAiEmbedder

    sent, embed = [], OpenAiEmbedder.embed
    monkeypatch.setattr(OpenAiEmbedder, "embed", lambda e, t: sent.extend(t) or embed(e, t))
    async with ScriptedLlm(respond=lambda request: "Fees are low [1].") as llm:
        settings = f"""
  vectors: {{type: openai-embeddings, model: m, apibase: '{llm.url}'}}
pipeline:
- {{name: Encoder, model: m, apibase: '{llm.url}'}}
- name: DIETClassifier
- {{name: FallbackClassifier, threshold: 0.99}}
knowledge: {{help: {{sources: [help.md]}}}}
"""
        settings += """nlu:
- {intent: pay, examples: "- pay now\\n- pay my bill"}
- {intent: forget, examples: "- forget it\\n- wipe"}
"""
        files = {
            "bot.yml": llm.config + settings[1:] + BANK.replace("agent: {}", ""),
            "actions.py": ACTIONS,
        }
        async with open_bot({**files, "help.md": "The fees of a card are low."}) as bot:
            for text in ("/pay", f"Is {REFUSED} a card?", CARD, f"What are the fees of {CARD}?"):
                await bot.say(text)
    assert "What are the fees of ***?" in sent
    assert not leaks(json.dumps([sent, llm.requests]))


async def test_long_answers_push_no_value_out():
    async with (
        ScriptedLlm(respond=reply) as llm,
        open_bot({"bot.yml": llm.config + BANK, "actions.py": ACTIONS}) as bot,
    ):
        for text in ("/pay", REFUSED, "x" * 19_000, "y" * 19_000, CARD, f"Why not {REFUSED}?"):
            await bot.say(text)
    assert "Why not ***?" in llm.prompts[-1]


async def test_a_duckling_server_is_sent_no_secret():
    sent = []

    async def parse(request):
        sent.append((await request.post())["text"])
        return web.json_response([])

    app = web.Application()
    app.router.add_post("/parse", parse)
    async with TestServer(app) as server:
        bot_file = f"""
pipeline: [{{name: DucklingEntityExtractor, url: "{server.make_url("")}", dimensions: [number]}}]
intents: [pay]
entities: [number]
slots: {{pin: {{type: any, secret: true, mappings: [{{type: from_entity, entity: number}}]}}}}
forms: {{payment: [pin]}}
responses: {{utter_ask_pin: "PIN?"}}
rules: [{{rule: start, steps: [intent: pay, action: payment, active_loop: payment]}}]
"""
        async with open_bot({"bot.yml": bot_file}) as bot:
            for text in ("Hello", "/pay", "It is 7391", "Was 7391 right?"):
                await bot.say(text)
            assert any(event.get("value") == 7391 for event in await bot.events())
    assert sent == ["Hello"]


async def test_a_plugins_knowledge_base_is_sent_no_secret():
    queries = []

    class Remote(Knowledge):
        async def sync(self, progress=None):
            pass

        async def search(self, query, limit=5, **options):
            queries.append(query)
            return []

    plugin = SimpleNamespace(register_knowledge=hookimpl(lambda: {"remote": Remote}))
    bot_file = BANK.replace("agent: {}", "knowledge: {help: {type: remote}}")
    files = {"bot.yml": bot_file, "actions.py": ACTIONS}
    async with open_bot(files, extra={"remote": plugin}) as bot:
        for text in ("/pay", f"Is {REFUSED} a card?", CARD, f"What are the fees of {CARD}?"):
            await bot.say(text)
    assert "What are the fees of ***?" in queries and not leaks(str(queries))
