"""A conversation that a release stored in the middle of an agent's work carries on.

`formats/conversations-0.1.json` never changes. Version 0.1 wrote it, by running this file.
"""

import asyncio
import json
from pathlib import Path

import pytest

from bothost.store import Commit
from bothost.testing import open_bot
from bothost.testing.llm import ScriptedLlm

STORED = Path(__file__).with_name("formats") / "conversations-0.1.json"
BOT = """
session_config: {session_expiration_time: 0}
responses: {utter_hours: Nine to five.}
agent:
  actions:
    utter_hours: {description: Tell the hours., confirm: "Sure?"}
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


def chosen(action, text="", **slots):
    return {"action": action, "slots": slots, "text": text}


# A turn is a message, the model's answers, and the bot's replies.
BEGIN = "A table on Monday", [chosen("Book", "Guests?", day="Mon")], ["Guests?"]
WEATHER = "The weather?", [chosen("Weather", "Day?")], ["Day?"]
FORECAST = [chosen("Weather", day="Sun"), chosen("BotUtter", "Sunny."), "Guests?"]
SUNDAY = "Sunday", FORECAST, ["Sunny.", "Guests?"]
TWO = "Two", [chosen("Book", guests=2)], ["2 on Mon?"]
YES = "yes", [chosen("BotUtter", "Booked.")], ["Booked."]
NO = "no", ["As you wish."], ["As you wish."]
HOURS = "Hours?", [chosen("utter_hours")], ["Sure?"]
PARKING = "Parking?", [chosen("BotUtter", "Yes.")], ["Yes.", "Guests?"]
HELLO = "yes", [chosen("BotUtter", "Hello.")], ["Hello."]
CONVERSATIONS = {
    "in a form": ([BEGIN], [TWO, YES]),
    "after a side question": ([BEGIN, PARKING], [TWO, YES, HELLO]),
    "in a second form": ([BEGIN, WEATHER], [SUNDAY, TWO, YES, HELLO]),
    "back in the first form": ([BEGIN, WEATHER, SUNDAY], [TWO, YES, HELLO]),
    "agreeing": ([BEGIN, TWO], [YES, HELLO]),
    "declining": ([BEGIN, TWO], [NO, HELLO]),
    "after a confirmation": ([BEGIN, TWO, NO], [HELLO]),
    "confirming an action": ([HOURS], [("yes", [], ["Nine to five."]), HELLO]),
    "confirming in a form": ([BEGIN, HOURS], [("yes", [], ["Nine to five.", "Guests?"]), TWO]),
    "declining in a form": ([BEGIN, HOURS], [("no", ["Fine."], ["Fine.", "Guests?"]), TWO]),
}


async def hold(turns, stored=()):
    async with ScriptedLlm() as llm, open_bot({"bot.yml": llm.config + BOT}) as bot:
        if stored:
            await bot.bot.store.commit(Commit("user", 0, stored))
        for text, answers, replies in turns:
            llm.script.extend(answers)
            await bot.expect(text, *replies)
            assert not llm.script
        return await bot.events()


@pytest.mark.parametrize("name", CONVERSATIONS)
async def test_a_stored_conversation_carries_on_as_a_new_one_does(name):
    before, after = CONVERSATIONS[name]
    await hold([*before, *after])
    await hold(after, json.loads(STORED.read_text())[name])


if __name__ == "__main__":
    logs = {name: asyncio.run(hold(before)) for name, (before, _) in CONVERSATIONS.items()}
    STORED.write_text(json.dumps(logs, separators=(",", ":")) + "\n")
