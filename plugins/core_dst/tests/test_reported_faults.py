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


TRIP = {
    "config.yml": "pipeline: []",
    "domain.yml": """
intents: [travel, inform, greet]
entities: [city]
slots:
  origin: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: city}]}
  target: {type: text, influence_conversation: false, mappings: [{type: from_entity, entity: city}]}
forms: {trip_form: {required_slots: [origin, target]}}
responses:
  utter_ask_origin: [{text: "From where?"}]
  utter_ask_target: [{text: "To where?"}]
  utter_trip: [{text: "{origin} to {target}."}]
""",
    "data/rules.yml": """
rules:
- {rule: start, steps: [intent: travel, action: trip_form, active_loop: trip_form]}
- {rule: end, condition: [active_loop: trip_form],
   steps: [action: trip_form, active_loop: null, action: utter_trip]}
""",
}
PARDON = "responses: {utter_default: 'Pardon?'}\n"


async def test_one_entity_does_not_fill_two_slots():
    texts = '/travel{"city": "Bath"}', '/inform{"city": "Bath"}', '/inform{"city": "Hull"}'
    async with open_bot(TRIP) as bot:
        replies = [await bot.say(text) for text in texts]
    assert replies == [["From where?"], ["To where?"], ["Bath to Hull."]]


@pytest.mark.parametrize(
    ("bot_file", "replies"),
    [
        ("", ["From where?"]),
        (PARDON, ["Pardon?"]),  # as recorded on Rasa
        (PARDON + "forms: {trip_form: {repairs: true}}", ["Pardon?", "From where?"]),
    ],
)
async def test_a_form_asks_again_after_the_fallback(bot_file, replies):
    async with open_bot(TRIP | {"bot.yml": bot_file}) as bot:
        await bot.say("/travel")
        assert await bot.say("/greet") == replies
        assert await bot.say('/inform{"city": "Bath"}') == ["To where?"]


async def test_a_from_text_mapping_that_takes_every_message_is_reported():
    domain = TRIP["domain.yml"].replace("from_entity, entity: city", "from_text")
    async with open_bot(TRIP | {"domain.yml": domain}) as bot:
        warnings = str(bot.project.problems.of("warning"))
    assert "Every message fills 'origin'" in warnings and "'conditions'" in warnings


GUESSING = """
intents: [weather, affirm]
entities: [city]
slots: {city: text}
responses: {utter_weather: "Sunny in {city}.", utter_ask_rephrase: Say it another way.}
rules:
- {rule: weather, steps: [intent: weather, action: utter_weather]}
- rule: fallback
  steps: [intent: nlu_fallback, action: action_two_stage_fallback,
          active_loop: action_two_stage_fallback]
"""


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        ("/weather", "Sunny in Hull."),
        ('/weather{"city": "York"}', "Sunny in York."),
        ("yes, that's right", "Sunny in Hull."),
        ("no", "Say it another way."),
    ],
)
async def test_a_confirmed_guess_keeps_its_entities(answer, reply):
    ranking = [{"name": "nlu_fallback", "confidence": 0.9}, {"name": "weather", "confidence": 0.5}]
    entities = [{"entity": "city", "value": "Hull"}]
    unclear = {
        "text": "Hull",
        "intent": ranking[0],
        "intent_ranking": ranking,
        "entities": entities,
    }
    async with open_bot({"bot.yml": GUESSING}) as bot:
        assert await bot.say("Hull", parse_data=unclear) == ["Did you mean 'weather'?"]
        assert await bot.say(answer) == [reply]
