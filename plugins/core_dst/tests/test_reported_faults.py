"""Faults that people have reported in other products. The bots are model-written."""

import pytest

from bothost.testing import open_bot

CARDS = """
intents: [cards]
entities: [ticket]
slots: {ticket: text}
responses:
  utter_cards:
  - elements:
    - title: Ticket {ticket}
      subtitle: about {ticket}
      buttons: [{title: "Open {ticket}", payload: '/cards{{"ticket": "{ticket}"}}'}]
rules: [{rule: cards, steps: [intent: cards, action: utter_cards]}]
"""
CUSTOMERS = """
intents: [greet, leave]
slots: {customer: {type: text, mappings: [type: custom]}}
actions: [action_session_start, action_leave]
responses: {utter_greet: "Hello {customer}."}
rules:
- {rule: greet, steps: [intent: greet, action: utter_greet]}
- {rule: leave, steps: [intent: leave, action: action_leave]}
"""
ACTIONS = """
from rasa_sdk import Action
from rasa_sdk.events import ActionExecuted, Restarted, SessionStarted, SlotSet

class Start(Action):
    def name(self):
        return "action_session_start"

    def run(self, dispatcher, tracker, domain):
        customer = (tracker.get_slot("session_started_metadata") or {}).get("customer", "stranger")
        return [SessionStarted(), SlotSet("customer", customer), ActionExecuted("action_listen")]

class Leave(Action):
    def name(self):
        return "action_leave"

    def run(self, dispatcher, tracker, domain):
        return [Restarted()]
"""


async def test_slots_are_filled_in_a_responses_cards():
    async with open_bot({"bot.yml": CARDS}) as bot:
        [reply] = await bot.send('/cards{"ticket": "T7"}')
    button = {"title": "Open T7", "payload": '/cards{"ticket": "T7"}'}
    assert reply.elements == [{"title": "Ticket T7", "subtitle": "about T7", "buttons": [button]}]


@pytest.mark.parametrize("text", ["/restart", "/session_start", "/leave"])
async def test_a_new_session_gets_the_metadata_of_the_message_that_began_it(text):
    files = {"bot.yml": CUSTOMERS, "customers.py": ACTIONS}
    async with open_bot(files, actions="customers") as bot:
        await bot.expect("/greet", "Hello Ada.", metadata={"customer": "Ada"})
        await bot.send(text, metadata={"customer": "Bo"})
        await bot.expect("/greet", "Hello Bo.")
