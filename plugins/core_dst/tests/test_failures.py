"""Actions that fail, and other places where Rasa goes wrong."""

import asyncio
import json
import socket

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bothost import BotError, events
from bothost.testing import open_bot

APOLOGY = "Sorry, something went wrong on my side. Please try again."
DOMAIN = """
intents: [hello, pay, slow_pay, order, tell, pause, hang, quit, stray]
entities: [size]
slots:
  size: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: size}]}
  reserved: {type: bool, influence_conversation: false, mappings: [{type: custom}]}
forms:
  order_form: {required_slots: [size]}
actions: [action_reserve, action_pay, action_pause, action_hang, action_quit, validate_order_form]
responses:
  utter_hello: [{text: Hello}]
  utter_sent: [{text: Sent}]
  utter_ask_size: [{text: "Size?"}]
  utter_ordered: [{text: "Ordered {size}"}]
  utter_default: [{text: "Eh?"}]
"""
RULES = """
rules:
- {rule: hello, steps: [intent: hello, action: utter_hello]}
- {rule: pay, steps: [intent: pay, action: action_pay, action: utter_sent]}
- rule: reserve and pay
  steps: [intent: slow_pay, action: action_reserve, action: action_pay, action: utter_sent]
- {rule: pause, steps: [intent: pause, action: action_pause]}
- {rule: hang, steps: [intent: hang, action: action_hang]}
- {rule: quit, steps: [intent: quit, action: action_quit]}
- {rule: order, steps: [intent: order, action: order_form, active_loop: order_form]}
- rule: ordered
  condition: [active_loop: order_form]
  steps: [action: order_form, active_loop: null, action: utter_ordered]
"""
ACTIONS = """
import sqlite3, sys, time
from decimal import Decimal
from rasa_sdk import Action, FormValidationAction
from rasa_sdk.events import ConversationPaused, SlotSet

def action(name, run):
    return type(name, (Action,), {"name": lambda _: name, "run": lambda _, d, t, domain: run()})

DATABASE = sqlite3.connect(":memory:")  # it works only in the thread that opened it

def reserve():
    [[price]] = DATABASE.execute("select '1.5'")
    return [SlotSet("reserved", [Decimal(price), float("nan")])]

ACTIONS = [
    action("action_reserve", reserve),
    action("action_pay", lambda: 1 / 0),
    action("action_pause", lambda: [ConversationPaused()]),
    action("action_hang", lambda: time.sleep(30)),
    action("action_quit", sys.exit),
]

class Validate(FormValidationAction):
    def name(self):
        return "validate_order_form"

    def validate_size(self, value, dispatcher, tracker, domain):
        return {"size": {"s": "small"}[value]}
"""
SHOP = {
    "config.yml": "pipeline: []\npolicies: [name: RulePolicy]",
    "domain.yml": DOMAIN,
    "data/rules.yml": RULES,
    "actions.py": ACTIONS,
    "endpoints.yml": "action_endpoint: {actions_module: actions, timeout: 2}",
}


@pytest.fixture
async def shop():
    async with open_bot(SHOP) as bot:
        yield bot


@pytest.mark.parametrize("message", ["/pay", "/quit"])
async def test_a_failed_action_ends_its_rule(shop, caplog, message):
    assert await shop.say(message) == [APOLOGY]
    assert f"action_{message[1:]} failed" in caplog.text
    assert "action_pay" not in await shop.actions()
    assert await shop.say("/hello") == ["Hello"]


async def test_what_ran_before_a_failure_is_kept_and_the_rest_never_runs(shop, caplog):
    assert await shop.say("/slow_pay") == [APOLOGY]
    assert "division by zero" in caplog.text
    assert await shop.say("/stray") == ["Eh?"]  # its rewind must not resume the payment
    assert (await shop.state()).slots["reserved"] == [1.5, None]


async def test_a_failed_validator_accepts_nothing(shop):
    await shop.say("/order")
    assert await shop.say('/tell{"size": "odd"}') == [APOLOGY]
    state = await shop.state()
    assert (state.slots["size"], state.active_loop) == (None, "order_form")
    assert await shop.say('/tell{"size": "s"}') == ["Ordered small"]


async def test_a_failure_keeps_slots_that_were_set_between_turns(shop):
    await shop.say("/hello")
    async with shop.bot.conversation("user") as turn:
        await turn.record(events.slot("size", "given"))
    await shop.say('/pay{"size": "other"}')
    assert (await shop.state()).slots["size"] == "given"


async def test_a_hanging_action_times_out_and_holds_up_nobody(shop, caplog):
    hanging = asyncio.create_task(shop.say("/hang", "first"))
    assert await shop.say("/hello", "second") == ["Hello"]
    assert not hanging.done()
    assert await hanging == [APOLOGY]
    assert await shop.say("/order", "second") == ["Size?"]
    assert "timeout of 2 s" in caplog.text


async def test_the_apology_is_a_response():
    domain = DOMAIN + "  utter_internal_error: [{text: Oje}]"
    async with open_bot({**SHOP, "domain.yml": domain}) as bot:
        assert await bot.say("/pay") == ["Oje"]


async def test_an_unreachable_server_is_named_without_its_token(caplog):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/webhook"
        endpoints = f"action_endpoint: {{url: '{url}', token: hush}}"
        async with open_bot({**SHOP, "endpoints.yml": endpoints}) as bot:
            assert await bot.say("/pay") == [APOLOGY]
    assert url.split("/")[2] in caplog.text
    assert "hush" not in caplog.text


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (200, "<html>", "malformed"),
        (500, "oops", "answered 500"),
        (400, "bad request", "answered 400"),
        (200, json.dumps({"events": [{"event": "slots"}]}), "no event of type 'slots'"),
        (200, json.dumps({"events": [{"event": "slot"}]}), "'slot' event is malformed"),
        (200, json.dumps({"responses": [{"text": "a", "buttons": 3}]}), "'bot' event is malformed"),
    ],
)
async def test_a_bad_answer_is_a_failure(caplog, status, body, cause):
    async def answer(request):
        assert request.query["token"] == "hush"
        return web.Response(status=status, text=body)

    app = web.Application()
    app.router.add_post("/", answer)
    async with TestServer(app) as server:
        endpoints = f"action_endpoint: {{url: '{server.make_url('/')}', token: hush}}"
        async with open_bot({**SHOP, "endpoints.yml": endpoints}) as bot:
            assert await bot.say("/pay") == [APOLOGY]
            assert await bot.say("/hello") == ["Hello"]
    assert cause in caplog.text


async def test_actions_that_cannot_be_imported_stop_the_bot_with_the_cause():
    with pytest.raises(BotError, match=r"'actions' cannot be imported.*no_such_library"):
        async with open_bot({**SHOP, "actions.py": "import no_such_library"}):
            pass


async def test_restart_ends_a_pause(shop):
    await shop.say("/pause")
    assert await shop.say("/hello") == []
    await shop.say("/restart")
    assert (await shop.actions()).count("action_pause") == 1
    assert await shop.say("/hello") == ["Hello"]


async def test_messages_are_answered_after_the_action_limit():
    bot_file = f"""
intents: [list, hello, stray]
responses:
  utter_hello: [text: Hello]
  utter_default: [text: "Eh?"]
{"".join(f"  utter_{n}: [text: line {n}]{chr(10)}" for n in range(12))}
rules:
- {{rule: hello, steps: [intent: hello, action: utter_hello]}}
- {{rule: list, steps: [intent: list, {", ".join(f"action: utter_{n}" for n in range(12))}]}}
policies: [name: RulePolicy]
"""
    async with open_bot({"bot.yml": bot_file}) as bot:
        for message, expected in [("/hello", ["Hello"]), ("/stray", ["Eh?"]), ("/restart", [])]:
            assert len(await bot.say("/list")) == 10
            assert await bot.say(message) == expected
        assert (await bot.actions())[-3:-1] == ["action_restart", "action_session_start"]


@pytest.mark.parametrize(
    ("template", "value", "expected"),
    [
        ("a {} b", "v", "a {} b"),
        ("a { b {x}", "v", "a { b v"),
        ("got {x}", "list0[1]", "got list0[1]"),
        ("{{x}} is {x}", "v", "{x} is v"),
        ("{x}", "{x} {requested_slot}", "{x} {requested_slot}"),
        ("{x.__class__}", "v", "{x.__class__}"),
        ('/show{{"x": "{x}"}}', 'a", "b": "c', r'/show{"x": "a\", \"b\": \"c"}'),
    ],
)
async def test_braces_and_values_stay_text(template, value, expected):
    bot_file = {
        "intents": ["show"],
        "slots": {"x": {"type": "any", "initial_value": value, "mappings": []}},
        "responses": {"utter_it": [{"text": template}]},
        "rules": [{"rule": "show", "steps": [{"intent": "show"}, {"action": "utter_it"}]}],
    }
    async with open_bot({"bot.yml": json.dumps(bot_file)}) as bot:
        assert await bot.say("/show") == [expected]
