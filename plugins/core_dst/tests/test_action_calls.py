"""What a custom action is shown, which is kept ready and must still be exactly the log."""

import json
import random
from contextlib import AsyncExitStack

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bothost.testing import MemoryStore, open_bot
from bothost_core_dst.actions import sessions

BOT = """
intents: [look, hello, order]
slots:
  size: text
forms:
  order_form: [size]
actions: [action_look, validate_order_form]
responses: {utter_hello: Hello, utter_ask_size: "Size?", utter_ordered: "{size}"}
rules:
- {rule: look, steps: [intent: look, action: action_look]}
- {rule: hello, steps: [intent: hello, action: utter_hello]}
- {rule: order, steps: [intent: order, action: order_form, active_loop: order_form]}
- rule: ordered
  condition: [active_loop: order_form]
  steps: [action: order_form, active_loop: null, action: utter_ordered]
"""
ACTIONS = """
import json
from rasa_sdk import Action, FormValidationAction

class Look(Action):
    def name(self):
        return "action_look"

    def run(self, dispatcher, tracker, domain):
        assert domain["forms"]["order_form"]["required_slots"].pop() == "size"
        assert type(tracker.events) is list and tracker == tracker.copy()
        dispatcher.utter_message(json.dumps([e["timestamp"] for e in tracker.events]))
        tracker.events[-1].clear()

class Validate(FormValidationAction):
    def name(self):
        return "validate_order_form"

    def validate_size(self, value, dispatcher, tracker, domain):
        return {"size": value.upper()}

    async def next_requested_slot(self, dispatcher, tracker, domain):
        if tracker.get_slot("size"):
            texts = [e["text"] for e in tracker.events if e["event"] == "user"]
            dispatcher.utter_message(f"{texts} {tracker.events[-1]['value']}")
"""
IN_PROCESS = {"bot.yml": BOT + "action_endpoint: {actions_module: actions}", "actions.py": ACTIONS}


@pytest.fixture
async def remote():
    async def look(request):
        seen = [e["timestamp"] for e in (await request.json())["tracker"]["events"]]
        return web.json_response({"responses": [{"text": json.dumps(seen)}]})

    app = web.Application()
    app.router.add_post("/", look)
    async with TestServer(app, host="127.0.0.1") as server:
        yield {"bot.yml": BOT + f"action_endpoint: {{url: '{server.make_url('/')}'}}"}


@pytest.mark.parametrize(("is_remote", "room"), [(True, 2**20), (False, 2**20), (True, 5_000)])
async def test_an_action_sees_its_session_whoever_wrote_it(remote, is_remote, room, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_BYTES", room)
    rng, store = random.Random(0), MemoryStore()
    async with AsyncExitStack() as stack:
        files = remote if is_remote else IN_PROCESS
        workers = [await stack.enter_async_context(open_bot(files, store=store)) for _ in range(2)]
        for _ in range(250):
            [bot] = rng.choices(workers, [4, 1])
            [step] = rng.choices(["/look", "/hello", "/restart", "edit"], [15, 15, 1, 1])
            if step == "edit":  # as PUT does: a log of the same length takes its place
                log = await bot.events()
                await store.delete("user")
                async with bot.bot.conversation("user") as turn:
                    await turn.record(*({**e, "timestamp": e["timestamp"] + 1} for e in log))
            elif (replies := await bot.say(step)) and step == "/look":
                log = await bot.events()
                start = max(n for n, e in enumerate(log) if e["event"] == "session_started")
                assert json.loads(replies[0]) == [e["timestamp"] for e in log[start:-3]]


async def test_a_validator_that_looks_back_sees_earlier_turns_and_its_own_slots():
    async with open_bot(IN_PROCESS) as bot:
        await bot.say("/order")
        assert await bot.say("small") == ["['/order', 'small'] SMALL", "SMALL"]
