"""A conversation that a released version stored in the middle of something must carry on.

The files in `formats` never change. When the events or snapshots do, add a new one beside them:

    python tests/test_stored_dialogues.py 0.2
"""

import asyncio
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from bothost.jsonio import dumps, loads
from bothost.store import Commit
from bothost.testing import open_bot
from bothost.testing.llm import ScriptedLlm

FORMATS = Path(__file__).with_name("formats")
FORMS = {
    "bot.yml": """
intents: [book, drink, joke, affirm]
entities: [day]
slots: {day: any}
forms: {booking: {required_slots: [day], ignored_intents: [drink, joke]}}
responses: {utter_ask_day: Which day?, utter_booked: "{day} it is.", utter_joke: Give up?}
workflows: {flow: flow.yml}
knowledge: {shop: {sources: [docs/]}}
pipeline: []
policies: [RulePolicy, MemoizationPolicy]
rules:
- {rule: book, steps: [intent: book, action: booking, active_loop: booking]}
- {rule: drink, steps: [intent: drink, action: flow]}
- rule: booked
  condition: [active_loop: booking]
  steps: [action: booking, active_loop: null, action: utter_booked]
stories:
- story: joke
  steps: [intent: book, action: booking, active_loop: booking,
          intent: joke, action: utter_joke, intent: affirm, action: booking]
""",
    "flow.yml": """
steps:
- {form: Your drink, id: d, fields: {cups: {label: Cups?, type: number}, size: Size?}}
- {choose: Milk?, options: {Yes: [say: "{{d.cups}} {{d.size}} with milk."]}}
""",
    "docs/shop.md": "# Hours\n\nThe shop opens at nine.",
}
AGENT = """
agent:
  actions:
    Book:
      description: Book a table.
      slots: {day: The day, guests: How many}
      confirm: "{guests} on {day}?"
      executer: {mock: true, output: [Booked.]}
    Weather:
      description: Tell the weather.
      slots: {day: The day}
      executer: {mock: true, output: [Sunny.]}
"""


def chooses(action, text="", **slots):
    return {"action": action, "slots": slots, "text": text}


# Each step is a message, the replies, and what the model answers meanwhile.
BOOK = [("/book", ["Which day?"])]
BOOKED = [("Friday", ["Friday it is."])]
DRINK = [("/drink", ["Your drink\n\nCups?"]), ("2", ["Size?"]), ("large", ["Milk?"])]
HOURS = "The shop opens at nine.\n\nSource: Hours"
TABLE = [("A table on Monday", ["Guests?"], chooses("Book", "Guests?", day="Mon"))]
WEATHER = [
    ("And the weather?", ["When?"], chooses("Weather", "When?")),
    ("Sunday", ["Sun.", "Guests?"], chooses("Weather", day="Sun"), chooses("BotUtter", "Sun.")),
]
CONFIRM = [
    ("Two", ["2 on Mon?"], chooses("Book", guests=2)),
    ("yes", ["Done."], chooses("BotUtter", "Done.")),
]
DIALOGUES = {
    "form": BOOK + BOOKED,
    "rejected form": [*BOOK, ("/joke", ["Give up?"]), ("/affirm", ["Which day?"]), *BOOKED],
    "side question": [*BOOK, ("When does the shop open?", [HOURS, "Which day?"]), *BOOKED],
    "workflow": [*DRINK, ("Yes", ["2 large with milk."]), *DRINK],
    "workflow over form": [*BOOK, *DRINK, ("Yes", ["2 large with milk.", "Which day?"]), *BOOKED],
    "cancelled workflow": [*BOOK, *DRINK[:2], ("/cancel", ["Cancelled.", "Which day?"]), *BOOKED],
    "agent form": TABLE + CONFIRM,
    "agent suspended form": TABLE + WEATHER + CONFIRM,
}


@asynccontextmanager
async def player(name):
    async with ScriptedLlm() as llm:
        files = {"bot.yml": llm.config + AGENT} if name.startswith("agent") else FORMS
        async with open_bot(files) as bot:

            async def play(steps, conversation_id):
                for text, replies, *script in steps:
                    llm.script.extend(script)
                    # A model may word a question that is asked again.
                    llm.respond = lambda request, last=replies[-1]: last
                    assert await bot.say(text, conversation_id) == replies
                    assert not llm.script

            yield bot, play


@pytest.mark.parametrize("name", DIALOGUES)
@pytest.mark.parametrize("path", sorted(FORMATS.glob("dialogues-*")), ids=lambda path: path.stem)
async def test_it_carries_on_from_any_turn(path, name):
    [stored] = [row for row in map(loads, path.read_bytes().splitlines()) if row["name"] == name]
    async with player(name) as (bot, play):
        bot.bot.model.tracker.settings.session_expiration_time = 0
        for turns, (version, snapshot) in enumerate(stored["turns"], 1):
            log, conversation_id = stored["events"][:version], f"after {turns}"
            await bot.bot.store.commit(Commit(conversation_id, 0, log, "test", snapshot=snapshot))
            await play(DIALOGUES[name][turns:], conversation_id)


async def test_a_reminder_leaves_an_agents_form_and_its_confirmation_open():
    greeting = "intents: [hi]\nresponses: {utter_hi: Hi.}\n"
    greeting += "rules: [{rule: hi, steps: [intent: hi, action: utter_hi]}]"
    steps = TABLE + CONFIRM
    async with (
        ScriptedLlm(*(answer for *_, answer in steps)) as llm,
        open_bot({"bot.yml": llm.config + AGENT + greeting}) as bot,
    ):
        for text, replies, _ in steps[:-1]:
            assert await bot.say(text) == replies
            async with bot.bot.conversation("user") as turn:
                await turn.respond(turn.model.tracker.trigger(turn, "hi", None))
            assert [reply.text for reply in turn.replies] == ["Hi.", *replies]
        assert await bot.say("yes") == ["Done."]
        assert "Booked." in llm.prompts[-1]


async def write_dialogues(version):
    rows = []
    for name, steps in DIALOGUES.items():
        async with player(name) as (bot, play):
            turns = []
            for step in steps[:-1]:
                await play([step], "user")
                log = await bot.events()
                turns.append((len(log), bot.bot.model.tracker.snapshot(await bot.state())))
            rows.append(dumps({"name": name, "events": log, "turns": turns}) + b"\n")
            await play(steps[-1:], "user")
    return FORMATS / f"dialogues-{version}.jsonl", b"".join(rows)


if __name__ == "__main__":
    Path.write_bytes(*asyncio.run(write_dialogues(*sys.argv[1:])))
