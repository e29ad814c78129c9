"""What bot.yml adds to Rasa's files, and what takes time to show: sessions and reminders."""

import asyncio
import json
from dataclasses import replace

import pytest

from bothost import BotError, Channel, hookimpl
from bothost.testing import MemoryStore, open_bot
from bothost_core_dst.tracker import DialogueTracker, TrackerSettings


def form_bot(check):
    asked = [{"active_loop": "form", "requested_slot": "answer"}]
    bot_file = {
        "intents": ["start"],
        "slots": {
            "answer": {"type": "any", "mappings": [{"type": "from_text", "conditions": asked}]}
        },
        "forms": {"form": {"required_slots": ["answer"], "validate": {"answer": check}}},
        "responses": {
            "utter_ask_answer": [{"text": "Well?"}],
            "utter_no": [{"text": "Not {value}"}],
        },
        "rules": [
            {
                "rule": "r",
                "steps": [{"intent": "start"}, {"action": "form"}, {"active_loop": "form"}],
            },
            {
                "rule": "done",
                "condition": [{"active_loop": "form"}],
                "steps": [{"action": "form"}, {"active_loop": None}],
            },
        ],
    }
    return {"bot.yml": json.dumps(bot_file, indent=1)}


@pytest.mark.parametrize(
    ("check", "refused", "accepted", "stored"),
    [
        ({"type": "email"}, ["a@b", "a b@c.de", "@c.de"], " zoë@mail.example ", "zoë@mail.example"),
        ({"type": "integer", "min": 1, "max": 9}, ["0", "10", "2.5", "many", "inf"], "3", 3),
        ({"min": 0}, ["-1", "nan", "1-5"], "2.5", 2.5),
        ({"pattern": r"[A-Z]\d"}, ["A12", "1A"], "B7", "B7"),
        ({"pattern": r"[A-Z]\d"}, ["a12"], "b7", "B7"),
        ({"pattern": "(a|aa)+"}, ["a" * 200 + "!"], "aa", "aa"),
        ({"choices": ["Tea", 2]}, ["coffee"], "tea", "Tea"),
    ],
)
async def test_a_slot_is_validated_with_no_code(check, refused, accepted, stored):
    async with open_bot(form_bot({**check, "message": "utter_no"})) as bot:
        await bot.say("/start")
        for answer in refused:
            assert await bot.say(answer) == [f"Not {answer}", "Well?"]
        assert await bot.say(accepted) == []
        assert (await bot.state()).slots["answer"] == stored


@pytest.mark.parametrize(
    ("check", "complaint"),
    [
        ({"patern": "a"}, "Did you mean 'pattern'"),
        ({"pattern": "("}, "not a regular expression"),
        ({"min": 3, "max": 1}, "min is above max"),
        ({"type": "mail"}, "'email'"),
        ({"message": "utter_noo"}, "Did you mean 'utter_no'"),
    ],
)
async def test_a_bad_check_is_reported_with_its_line(check, complaint):
    with pytest.raises(BotError, match=rf"bot\.yml:\d+: .*{complaint}"):
        async with open_bot(form_bot(check)):
            pass


def function_bot(code, function="code.run", more=""):
    bot_file = f"""
intents: [go, ring, other]
slots:
  count: {{type: any, initial_value: 0, mappings: []}}
actions:
- action_go: {{function: {function.replace("code.", "my_code.")}}}
responses:
  utter_count: [text: "{{count}} {{unit}}"]
  utter_ring: [text: Ring]
  utter_other: [text: Other]
rules:
- {{rule: go, steps: [intent: go, action: action_go]}}
- {{rule: ring, steps: [intent: ring, action: utter_ring]}}
- {{rule: other, steps: [intent: other, action: utter_other]}}
{more}
"""
    return {"bot.yml": bot_file, "my_code.py": code}


COUNT = """def run(call):
    call.set_slot("count", call.slots["count"] + 1)
    call.respond("utter_count", unit=call.intent)
    return "Done, {count}"
"""


@pytest.mark.parametrize("prefix", ["", "async "])
async def test_an_action_can_be_a_function(prefix):
    async with open_bot(function_bot(prefix + COUNT)) as bot:
        await bot.say("/go")
        assert await bot.say("/go") == ["2 go", "Done, {count}"]


@pytest.mark.parametrize(
    ("code", "function", "complaint"),
    [
        (COUNT, "code.rum", "Did you mean 'run'"),
        (COUNT, "os.system", "no module 'os' in the bot's folder"),
        ("def run(): pass", "code.run", "should take one argument"),
        ("def run(", "code.run", "SyntaxError"),
    ],
)
async def test_a_bad_function_is_reported_with_its_line(code, function, complaint):
    with pytest.raises(BotError, match=rf"bot\.yml:6: .*{complaint}"):
        async with open_bot(function_bot(code, function)):
            pass


@pytest.mark.parametrize(("carry_over", "count"), [("true", 2), ("false", 1)])
async def test_a_session_expires(carry_over, count):
    config = f"{{session_expiration_time: 0.001, carry_over_slots_to_new_session: {carry_over}}}"
    async with open_bot(function_bot(COUNT, more=f"session_config: {config}")) as bot:
        await bot.say("/go")
        await asyncio.sleep(0.1)
        assert (await bot.say("/go"))[0] == f"{count} go"
        assert (await bot.actions()).count("action_session_start") == 2


REMIND = """
from datetime import datetime, timedelta
from rasa_sdk.events import ReminderCancelled, ReminderScheduled

def run(call):
    if call.metadata.get("cancel"):
        return [ReminderCancelled(intent_name="ring")]
    soon = datetime.now() + timedelta(seconds=0.3)
    return [ReminderScheduled("ring", soon, kill_on_user_message=call.metadata.get("kill"))]
"""


async def test_reminders_fire_once_after_a_restart_unless_ended():
    delivered = asyncio.Queue()

    class Inbox(Channel):
        async def deliver(self, conversation_id, replies):
            delivered.put_nowait((conversation_id, replies[0].text))

    class Plugin:
        @hookimpl
        def register_channels(self):
            return {"test": Inbox}

    files, store = function_bot(REMIND, more="channels: {test: {}}"), MemoryStore()
    async with open_bot(files, store=store, extra={"inbox": Plugin()}) as bot:
        for name, kill in [("killed", True), ("cancelled", False), ("kept", False)]:
            await bot.say("/go", name, metadata={"kill": kill})
            await bot.say("/other", name)
        await bot.say("/go", "cancelled", metadata={"cancel": True})
    async with open_bot(files, store=store, extra={"inbox": Plugin()}) as bot, bot.serve():
        assert await asyncio.wait_for(delivered.get(), 10) == ("kept", "Ring")
        await asyncio.sleep(0.7)
        assert delivered.empty()


@pytest.mark.parametrize("error", ["SystemExit", "asyncio.CancelledError"])
async def test_a_function_cannot_stop_the_server(error):
    async with open_bot(function_bot(f"import asyncio\nasync def run(call): raise {error}")) as bot:
        assert (await bot.say("/go"))[0].startswith("Sorry")
        assert await bot.say("/other") == ["Other"]


class ShoutingSettings(TrackerSettings):
    mark: str = "!"


class Shouting(DialogueTracker):
    settings: ShoutingSettings

    async def receive(self, turn, message):
        await super().receive(turn, replace(message, text=message.text + self.settings.mark))


class Trackers:
    @hookimpl
    def register_trackers(self):
        return {"shouting": Shouting}


@pytest.mark.parametrize(
    ("key", "heard"), [("shouting", "a!"), ("{type: shouting, mark: b}", "ab")]
)
async def test_a_bot_chooses_its_tracker(key, heard):
    files = {"bot.yml": f"tracker: {key}\nmax_actions: 3"}
    async with open_bot(files, extra={"trackers": Trackers()}) as bot:
        await bot.say("a")
        assert (await bot.state()).latest_message["text"] == heard
        assert bot.bot.model.tracker.settings.max_actions == 3


async def test_an_unknown_tracker_is_a_mistake_at_its_line():
    with pytest.raises(BotError, match=r"bot.yml:2: .*Did you mean 'dialogue'"):
        async with open_bot({"bot.yml": "intents: [a]\ntracker: dialog"}):
            pass
