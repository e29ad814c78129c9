"""What a custom action is shown, which is kept ready and must still be exactly the log."""

import json
import random
import textwrap
from contextlib import AsyncExitStack
from unittest.mock import AsyncMock

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bothost import hookimpl
from bothost.errors import StoreUnavailable
from bothost.testing import MemoryStore, open_bot
from bothost_core_dst.actions import sessions
from bothost_core_dst.tracker import DialogueTracker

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
            rare = ["/restart", "/session_start", "edit", "fail", "swap"]
            [step] = rng.choices(["/look", "/hello", *rare], [40, 40, 1, 1, 1, 8, 2])
            if step == "fail":
                with monkeypatch.context() as patch, pytest.raises(StoreUnavailable):
                    patch.setattr(store, "commit", AsyncMock(side_effect=StoreUnavailable("Down")))
                    await bot.say(rng.choice(["/look", "/restart"]))
            elif step == "swap":
                await bot.bot.swap(bot.bot.model.successor(bot.bot.model.path))
            elif step == "edit":  # as PUT does: a log of the same length takes its place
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


async def say_in_process(body, texts=("/look", "/look")):
    """The replies to each text, from an action that has this body."""
    actions = textwrap.dedent("""
    import copy, dataclasses, json, pickle, pydantic
    from rasa_sdk import Action, Tracker
    from rasa_sdk.events import SlotSet

    class Look(Action):
        def name(self):
            return "action_look"

        def run(self, dispatcher, tracker, domain):
            say = dispatcher.utter_message
    """) + textwrap.indent(textwrap.dedent(body), " " * 8)
    async with open_bot({**IN_PROCESS, "actions.py": actions}) as bot:
        return [await bot.say(text) for text in texts]


@pytest.mark.parametrize(
    "events",
    [
        "json.loads(json.dumps(tracker.__dict__))['events']",
        "vars(tracker)['events']",
        "vars(pickle.loads(pickle.dumps(tracker)))['events']",
        "vars(copy.deepcopy(tracker))['events']",
        "(copy.copy(tracker).events.reverse(), tracker.events[::-1])[1]",
        "(setattr(tracker, 'events', [{'event': 'user', 'text': '/look'}] * 2), tracker.events)[1]",
        "tracker.current_state()['events']",
    ],
)
async def test_the_tracker_is_the_sdks_however_it_is_read(events):
    body = f"say(str([e['text'] for e in {events} if e['event'] == 'user']))"
    assert (await say_in_process(body))[1] == ["['/look', '/look']"]


@pytest.mark.parametrize(
    "domain",
    [
        "json.loads(json.dumps(domain))",
        "pickle.loads(pickle.dumps(domain))",
        "copy.deepcopy(domain)",
        "domain.copy()",
        "{**domain}",
        "({} | domain)",
        "dict(domain.items())",
        "eval(str(domain))",
        "{'forms': domain.pop('absent', domain.pop('forms'))}",
        "(domain == json.loads(json.dumps(domain.copy())) and domain)",
    ],
)
async def test_the_domain_is_a_dict_however_it_is_read(domain):
    body = f"say(str({domain}.get('forms')['order_form']['required_slots']))"
    assert await say_in_process(body, ["/look"]) == [["['size']"]]


async def test_an_action_may_send_the_domain():
    (said,) = await say_in_process("say(response='utter_ordered', size=domain)", ["/look"])
    assert "'required_slots': ['size']" in said[0]


@pytest.mark.parametrize(
    ("kept", "slots"),
    [("domain", "self.kept['forms']['order_form']['required_slots']"), ("slots", "self.kept")],
)
async def test_what_an_action_keeps_of_the_domain_is_its_own(kept, slots):
    body = f"""
    slots = domain["forms"]["order_form"]["required_slots"]
    if hasattr(self, "kept"):
        slots.append("added for one user")
    else:
        self.kept = {kept}
    say(str({slots}))
    """
    assert await say_in_process(body) == [["['size']"]] * 2


async def test_a_domain_that_an_action_changed_to_the_same_json_is_not_reused():
    body = """
    form = domain["forms"]["order_form"]
    say(str(form["required_slots"]))
    form["required_slots"] = tuple(form["required_slots"])
    """
    assert await say_in_process(body) == [["['size']"]] * 2


@pytest.mark.parametrize(
    "kind",
    ["dataclasses.make_dataclass('Size', ['cm'])", "pydantic.create_model('Size', cm=(int, 0))"],
)
async def test_an_action_may_return_what_the_sdks_server_can_send(kind):
    body = f"say(response='utter_ordered', size={kind}(cm=30))"
    assert await say_in_process(body, ["/look"]) == [["{'cm': 30}"]]


class Discreet(DialogueTracker):
    async def describe(self, turn, *args, **kwargs):
        return {**await super().describe(turn, *args, **kwargs), "events": []}

    @staticmethod
    @hookimpl
    def register_trackers():
        return {"discreet": Discreet}


async def test_an_action_is_shown_what_the_bots_tracker_describes(remote):
    files = {"bot.yml": remote["bot.yml"] + "\ntracker: discreet"}
    async with open_bot(files, extra={"trackers": Discreet}) as bot:
        assert await bot.say("/look") == ["[]"]
