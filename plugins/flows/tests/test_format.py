"""Steps, slots, responses and patterns, as a Rasa Pro project writes them."""

from pathlib import Path

import pytest

ACTIONS = """
from rasa_sdk import Action, ValidationAction
from rasa_sdk.events import FollowupAction, SlotSet

class Stack(Action):
    def name(self): return "action_stack"
    def run(self, dispatcher, tracker, domain):
        dispatcher.utter_message(text=" ".join(f["flow_id"] for f in tracker.stack))
        return [SlotSet("level", "gold"), FollowupAction("utter_extra")]

class Ask(Action):
    def name(self): return "action_ask_card"
    def run(self, dispatcher, tracker, domain):
        buttons = [{"title": "Visa", "payload": "/SetSlots(card=41)"}]
        dispatcher.utter_message(text="Card?", buttons=buttons)
        return []

class Validate(Action):
    def name(self): return "validate_date"
    def run(self, dispatcher, tracker, domain):
        if tracker.slots_to_validate()["date"] == "13/13":
            dispatcher.utter_message(text="No such day.")
            return [SlotSet("date", None)]
        return []
"""
PROJECT = {
    "config.yml": """
language: en
additional_languages: [de]
pipeline: [name: NLUCommandAdapter]
policies: [name: FlowPolicy]
""",
    "endpoints.yml": "action_endpoint: {actions_module: actions}",
    "actions.py": ACTIONS,
    "domain.yml": r"""
entities: [size]
actions: [action_stack, action_ask_card, validate_date]
slots:
  card: {type: text, mappings: [type: controlled]}
  level: {type: text, mappings: [type: controlled]}
  size:
    type: categorical
    values: [Small, Large]
    mappings:
      - {type: from_entity, entity: size, conditions: [active_flow: order]}
      - type: from_llm
  count: {type: float, initial_value: 1}
  date:
    type: text
    validation:
      refill_utter: utter_date_again
      rejections:
        - if: not slots.{{context.validate}} matches "^\d\d/\d\d$"
          utter: utter_bad_date
responses:
  utter_ask_size:
    - text: Size?
      translation: {de: Größe?}
      buttons:
        - {title: Small, payload: /SetSlots(size=small), translation: {de: {title: Klein}}}
        - {title: Deutsch, payload: /SetSlots(language=de)}
  utter_ask_count: [text: How many?]
  utter_ask_date: [text: Day?]
  utter_date_again: [text: "Day, as DD/MM?"]
  utter_bad_date: [text: Not a day.]
  utter_extra: [text: Extra.]
  utter_hello: [text: Hello.]
  utter_done:
    - text: "{{ count }} {{ size | upper }} on {{ slots.date }}"
      condition: slots.size = "Large" and slots.count < 5
      metadata: {template: jinja}
    - text: "{count} {size} with {card}"
  utter_can_do_something_else: [text: More?]
""",
    "data/flows.yml": """
flows:
  order:
    description: Order
    translation: {de: {name: Bestellung}}
    nlu_trigger: [intent: {name: order, confidence_threshold: 0.5}]
    persisted_slots: [date]
    steps:
      - collect: size
      - collect: count
      - collect: date
        next:
          - if: slots.size = "Small"
            then:
              - call: pick_card
                next: done
          - else: done
      - id: done
        action: utter_done
  pick_card:
    if: False
    description: Pick a card
    steps:
      - collect: card
      - action: action_stack
  greet:
    description: Greet
    steps:
      - action: utter_hello
      - link: order
  pattern_session_start:
    description: Open
    nlu_trigger: [intent: session_start]
    steps:
      - action: utter_hello
""",
}
TWO = """
flows:
  first:
    description: One
    steps: [{collect: a, ask: "A?", KEY}, say: "Got {a}."]
    run_pattern_completed: false
  second:
    description: Two
    steps: [{collect: b, ask: "B?"}]
    run_pattern_completed: false
"""


@pytest.fixture
async def shop(chat):
    return await chat(PROJECT)


async def test_a_project_runs(shop):
    assert await shop.say("/session_start") == ["Hello."]
    assert await shop.say("/StartFlow(greet)") == ["Hello.", "Size?"]
    assert await shop.say("small") == ["Day?"]
    assert await shop.do("date=soon") == ["Not a day.", "Day, as DD/MM?"]
    assert await shop.do("date=13/13") == ["No such day.", "Day?"]
    assert await shop.do("date=01/02") == ["Card?"]
    assert (await shop.do("card=99"))[-1] == "Card?"
    assert await shop.say("visa") == ["order pick_card", "Extra.", "1 Small with 41", "More?"]
    assert await shop.slots() == {"count": 1, "date": "01/02", "language": "en", "level": "gold"}


async def test_intents_and_entities_are_commands(shop):
    await shop.say('/order@0.4{"size": "large"}')
    assert (await shop.stack(), (await shop.slots()).get("size")) == ([], None)
    assert await shop.say('/order{"size": "large"}') == ["Day?"]
    # Only with allow_nlu_correction could an LLM overrule the entity.
    await shop.do("size=Small")
    assert await shop.do("date=01/02", "count=2") == [
        "OK, I have changed that to 2.",
        "2 LARGE on 01/02",
        "More?",
    ]


async def test_cancelling_a_called_flow_cancels_its_parent(shop):
    await shop.do("start order", "size=small", "date=01/02")
    assert await shop.do("cancel flow") == ['OK, I have stopped "order".']
    events = await shop.handle.events()
    assert [e["flow"] for e in events if e["event"] == "flows.cancelled"] == ["pick_card", "order"]


async def test_the_language_slot_chooses_translations(shop):
    await shop.say("/order")
    [reply] = await shop.handle.send("/SetSlots(language=de)")
    assert (reply.text, reply.buttons[0]) == (
        "Größe?",
        {"title": "Klein", "payload": "/SetSlots(size=small)"},
    )
    assert await shop.say("/cancel") == ["Gut, ich habe „Bestellung“ abgebrochen."]


async def test_blocked_digressions_wait(chat):
    bot = await chat(TWO.replace("KEY", "block_digressions: [second]"))
    await bot.do("start first")
    assert await bot.do("start second") == ['Let\'s finish this first, and then do "second".', "A?"]
    assert await bot.do("a=1") == ["Got 1.", "B?"]


@pytest.mark.parametrize(("answer", "question"), [("Yes", "B?"), ("No", "A?")])
async def test_digressions_can_be_confirmed(chat, answer, question):
    bot = await chat(TWO.replace("KEY", "ask_confirm_digressions: true"))
    await bot.do("start first")
    assert await bot.do("start second") == ['Shall we switch to "second" now?']
    assert await bot.say(answer) == [question]


async def test_a_forced_slot_takes_the_message(chat):
    bot = await chat(TWO.replace("KEY", "force_slot_filling: true"))
    await bot.do("start first")
    assert await bot.do("start second", text="two please") == ["Got two please."]


@pytest.mark.parametrize(("answer", "stack"), [("Yes", ["first"]), ("No", [])])
async def test_wording_the_question_makes_the_bot_ask_before_it_goes_back(chat, answer, stack):
    asks = "responses: {utter_ask_continue_interrupted_flow_confirmation: "
    bot = await chat(TWO.replace(", KEY", "") + asks + "'On with {context.previous_flow_name}?'}")
    await bot.do("start first")
    await bot.do("start second")
    assert await bot.do("b=1") == ["On with first?"]
    await bot.say(answer)
    assert await bot.stack() == stack


@pytest.mark.parametrize(("answer", "said"), [("Yes", ["Gone."]), ("No", ["A?"])])
async def test_a_pattern_may_ask_before_it_acts(chat, answer, said):
    pattern = """
  pattern_cancel_flow:
    steps:
      - {collect: really, ask: "Stop {context.canceled_name}?", type: boolean}
      - {if: slots.really, then: [action: action_cancel_flow, say: Gone.]}
"""
    bot = await chat(TWO.replace(", KEY", "") + pattern)
    await bot.do("start first")
    assert await bot.do("cancel flow") == ["Stop first?"]
    assert await bot.say(answer) == said


async def test_a_silenced_pattern_still_does_its_work(chat):
    silent = "  pattern_cancel_flow: {steps: [{noop: true, next: END}]}"
    bot = await chat(TWO.replace(", KEY", "") + silent)
    await bot.do("start first")
    assert (await bot.do("cancel flow"), await bot.stack()) == ([], [])


RETURNS = """
actions:
  fetch: {function: code.fetch}
  pay: {function: code.pay}
flows:
  refund:
    description: Refund
    steps:
      - action: fetch
      - {collect: item, ask: "Which?", choices: items}
      - action: pay
      - say: Paid {item}.
      - action: pay
  complain:
    description: Complain
    steps:
      - {collect: what, ask: "What?"}
      - handoff: A colleague is coming.
      - say: Never said.
""".replace("code.", "shop_code.")
CODE = """
FAULTS = []

def fetch(call):
    call.set_slot("items", [{"id": 7, "name": "Lamp"}, "Desk, {item} (2%)"])

def pay(call):
    if call.metadata.get("fail") == len(FAULTS):
        FAULTS.clear()
        raise OSError
    FAULTS[:] = [] if FAULTS else [1]
"""
SORRY = "Sorry, something went wrong on my side. Please try again."


@pytest.fixture
async def returns(chat):
    return await chat({"bot.yml": RETURNS, "shop_code.py": CODE})


@pytest.mark.parametrize(("button", "value"), [(0, "7"), (1, "Desk, {item} (2%)")])
async def test_choices_come_from_a_slot(returns, button, value):
    [question] = await returns.handle.send("/StartFlow(refund)")
    assert [b["title"] for b in question.buttons] == ["Lamp", "Desk, {item} (2%)"]
    assert (await returns.do("item=Sofa"))[0] == "This should be one of Lamp, Desk, {item} (2%)."
    assert (await returns.say(question.buttons[button]["payload"]))[0] == f"Paid {value}."


async def test_a_failure_before_anything_is_done_asks_again(returns):
    await returns.do("start refund")
    assert await returns.say("Lamp", metadata={"fail": 0}) == [SORRY, "Which?"]
    assert (await returns.say("Lamp"))[0] == "Paid 7."


async def test_a_later_failure_ends_the_flow_so_that_nothing_runs_twice(returns):
    await returns.do("start refund")
    assert await returns.say("Lamp", metadata={"fail": 1}) == ["Paid 7.", SORRY]
    assert (await returns.stack(), (await returns.slots()).get("item")) == ([], None)


async def test_a_handoff_leaves_the_slots_for_the_person_and_no_longer(returns):
    await returns.do("start complain")
    assert await returns.do("what=Late") == ["A colleague is coming."]
    assert (await returns.do("start refund"), await returns.slots()) == ([], {"what": "Late"})
    async with returns.handle.bot.conversation("user") as turn:
        await turn.model.tracker.set_paused(turn, False)
    assert await returns.do("start complain") == ["What?"]


async def test_a_request_for_a_person_uses_the_bots_handoff(chat):
    bot = await chat(
        TWO.replace(", KEY", "") + "responses: {utter_handoff: {text: Hold on., handoff: true}}"
    )
    await bot.do("start first")
    assert await bot.do("human handoff") == ["Hold on."]
    assert (await bot.handle.state()).paused


async def test_the_example_of_the_docs(chat):
    page = (Path(__file__).parents[3] / "docs" / "flows.md").read_text()
    bot = await chat(page.split("```yaml\n")[1].split("```")[0])
    assert await bot.do("start book_table") == ["For how many guests?"]
    assert await bot.say("4") == ["Under which name?"]
    assert await bot.say("Ann") == ["A table for 4, under Ann?"]
    assert (await bot.say("yes"))[0] == "Booked. See you soon, Ann!"
    assert await bot.do("start book_table", "guests=30") == [
        "For a party of that size, a colleague will help you."
    ]


async def test_the_opening_pattern_goes_on_after_it_starts_a_session(chat):
    opening = "  pattern_session_start: {steps: [action: action_session_start, say: Hi.]}"
    bot = await chat(TWO.replace(", KEY", "") + opening)
    await bot.do("start first")
    assert (await bot.say("/session_start"), await bot.stack()) == (["Hi."], [])
    assert await bot.do("start second") == ["B?"]


async def test_correcting_a_shared_slot_leaves_the_interrupted_flow_alone(chat):
    steps = "[{collect: a, ask: 'A?'}, say: 'Got {a}.', {collect: b, ask: 'B?'}]"
    bot = await chat(f"flows: {{one: &f {{description: x, steps: {steps}}}, two: *f}}")
    await bot.do("start one", "a=1")
    await bot.do("start two")
    assert await bot.do("a=2") == ["OK, I have changed that to 2.", "Got 2.", "B?"]
    assert await bot.do("b=3") == ['Let\'s get back to "one".', "B?"]
    assert await bot.slots() == {"a": "1"}


async def test_a_secret_is_not_said_back(chat):
    bot = await chat("""
flows:
  unlock:
    description: Unlock
    steps:
      - {collect: pin, ask: "PIN?", secret: true, pattern: '[0-9]+', message: "Not {value}."}
      - {collect: card, ask: "Card?"}
""")
    await bot.do("start unlock")
    assert await bot.do("pin=hunter2") == ["Not ***.", "PIN?"]
    await bot.do("pin=1234")
    assert await bot.do("pin=***") == await bot.do("cannot handle")
    assert await bot.do("pin=4321") == ["OK, I have changed that.", "Card?"]


async def test_a_pattern_that_asks_gives_way_to_a_new_request(chat):
    survey = "  pattern_completed: {steps: [link: pattern_customer_satisfaction]}"
    bot = await chat(TWO.replace(", KEY", "").replace("false", "true") + survey)
    assert await bot.do("start second", "b=1") == ["Are you satisfied with my help?"]
    assert await bot.do("start second") == ["B?"]
    await bot.do("b=1")
    assert await bot.say("yes") == ["Thank you for telling me."]


async def test_a_choice_from_a_slot_is_shown_and_corrected_by_its_title(chat):
    bot = await chat("""
flows:
  refund:
    description: Refund
    steps:
      - set_slots: [items: [{id: 7, name: Blue kettle}, {id: 8, name: Blue lamp}]]
      - {collect: item, ask: "Which?", choices: items}
      - {collect: sure, ask: "Refund {item_title} ({item})?", type: boolean}
""")
    await bot.do("start refund")
    assert await bot.say("blue") == ["This should be one of Blue kettle, Blue lamp.", "Which?"]
    assert await bot.say("the lamp") == ["Refund Blue lamp (8)?"]
    assert await bot.say("actually the blue kettle") == [
        "OK, I have changed that to Blue kettle.",
        "Refund Blue kettle (7)?",
    ]
    await bot.say("yes")
    assert await bot.slots() == {}


async def test_a_code_in_lower_case_and_a_no_to_an_optional_question(chat):
    bot = await chat(r"""
flows:
  refund:
    description: Refund
    steps:
      - {collect: order, ask: "Order?", pattern: 'A\d{4}'}
      - {collect: email, ask: "Address?", type: email, optional: true}
      - {collect: pin, ask: "PIN for {order} ({email})?", pattern: '[A-Z]\d', secret: true}
""")
    await bot.do("start refund")
    assert await bot.say("a1002") == ["Address?"]
    assert await bot.say("no thanks") == ["PIN for A1002 ()?"]
    assert (await bot.say("x1"))[-1] == "PIN for A1002 ()?"
