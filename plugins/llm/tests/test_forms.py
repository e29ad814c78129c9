import random
from pathlib import Path

import pytest

from bothost import Incoming
from bothost.testing import open_bot
from bothost.testing.llm import Answer, ScriptedLlm
from bothost_channels.openai_wire import TextListener

BOOKING = """
agent:
  actions:
    Book:
      description: Book a table.
      slots: {day: The day, guests: How many}
      validate: {guests: {type: integer, max: 8, message: Too many.}}
      executer: {mock: true, output: [Booked.]}
    Weather:
      description: Tell the weather.
      slots: {day: The day}
      executer: {mock: true, output: [Sunny.]}
"""
RASA_FORM = """
intents: [book, greet]
slots: {day: text, guests: float}
forms:
  booking:
    required_slots: [day, guests]
    validate: {guests: {type: integer, max: 8, message: Too many.}}
responses:
  utter_ask_day: [{text: "Day?"}]
  utter_ask_guests: [{text: "Guests?"}]
  utter_done: [{text: "{guests} on {day}."}]
rules:
- {rule: start, steps: [{intent: book}, {action: booking}, {active_loop: booking}]}
- rule: submit
  condition: [{active_loop: booking}]
  steps: [{action: booking}, {active_loop: null}, {action: utter_done}]
agent: {actions: {booking: {fill_slots: true}}}
"""


def form(name, text="", **slots):
    return {"action": name, "slots": slots, "text": text}


def reply(text, action="BotUtter"):
    return {"action": action, "text": text}


async def results(bot):
    return [
        (e["action"], e["slots"]) for e in await bot.events() if "metadata" in e and "slots" in e
    ]


async def test_a_streamed_question_does_not_overtake_the_reason_for_it(agent):
    text_listener = TextListener(lambda text: None)
    async with agent(BOOKING, form("Book", day="Mon", guests=12), "Guests?") as (bot, _):
        await bot.bot.handle(Incoming("user", "12 on Monday", "test"), text_listener)
    assert text_listener.text == "Too many.\n\nGuests?"


async def test_three_turns_take_three_calls_and_nothing_carries_over(agent):
    script = form("Book", "Day?"), form("Book", "Guests?", day="Mon")
    async with agent(BOOKING, *script, reply("Done."), form("Book", "Day?")) as (bot, llm):
        said = [await bot.say(text) for text in ("A table", "Monday", "Two")]
        assert (said, len(llm.requests)) == ([["Day?"], ["Guests?"], ["Done."]], 3)
        assert 'Book({"day": "Mon", "guests": 2}):Booked.' in llm.prompts[-1]
        assert await bot.say("Another") == ["Day?"]


async def test_a_correction_and_a_refused_value(agent):
    script = form("Book", "Guests?", day="Mon"), form("Book", day="Tue", guests=20), "How many?"
    async with agent(BOOKING, *script, form("Book", day=None, guests=8), reply("Ok.")) as (bot, _):
        await bot.say("A table on Monday")
        assert await bot.say("No, Tuesday, for 20") == ["Too many.", "How many?"]
        await bot.say("Seven adults and a child")
        assert await results(bot) == [("Book", {"day": "Tue", "guests": 8})]


async def test_a_form_that_is_still_asking_is_not_shown_as_done(agent):
    async with agent(BOOKING, form("Book"), "Which day?") as (bot, llm):
        assert await bot.say("A table") == ["Which day?"]
    assert "UserUtter:A table\n\n" in llm.prompts[1]


async def test_a_form_resumes_after_a_side_question_and_after_another_form(agent):
    script = [form("Book", "Guests?", day="Mon"), reply("We have parking.")]
    script += [form("Weather", day="Sun"), reply("Sunny."), reply("Ok.")]
    async with agent(BOOKING, *script) as (bot, _):
        await bot.say("A table on Monday")
        assert await bot.say("Can I park?") == ["We have parking.", "Guests?"]
        assert await bot.say("Weather on Sunday?") == ["Sunny.", "Guests?"]
        assert await bot.say("Two") == ["Ok."]
        assert (await results(bot))[1] == ("Book", {"day": "Mon", "guests": 2})


async def test_cancelling_ends_the_form_and_empties_it(agent):
    script = form("Book", "Guests?", day="Mon"), reply("Cancelled.", "CancelForm"), reply("Hi.")
    async with agent(BOOKING, *script) as (bot, _):
        await bot.say("A table on Monday")
        assert await bot.say("Never mind") == ["Cancelled."]
        assert await bot.say("Hello") == ["Hi."]
        state = await bot.state()
        assert (state.active_loop, state.slots["day"], await results(bot)) == (None, None, [])


async def test_a_failure_after_the_executer_does_not_run_it_again(agent):
    script = form("Book", "Guests?", day="Mon"), Answer(status=400)
    async with agent(BOOKING, *script, reply("It is booked.")) as (bot, llm):
        await bot.say("A table on Monday")
        assert "Sorry" in (await bot.say("Two"))[0]
        await bot.say("Two!")
        assert len(await results(bot)) == 1 and ":Booked." in llm.prompts[-1]


async def test_a_rasa_form_takes_several_values_and_keeps_its_rules(agent):
    script = reply("We have parking."), form("booking", day="Tue", guests="4")
    async with agent(RASA_FORM, *script) as (bot, llm):
        assert await bot.say("/book") == ["Day?"]
        assert await bot.say("Can I park?") == ["We have parking.", "Day?"]
        assert (await bot.state()).slots["day"] is None
        assert await bot.say("Tuesday, four of us") == ["4 on Tue."]
    assert '"guests": "Guests? (a number)"' in llm.prompts[0]


async def test_a_rule_starts_a_rasa_form_with_the_values_of_its_message(agent):
    text = "A table on Friday"
    parsed = {"text": text, "intent": {"name": "book", "confidence": 1}, "entities": []}
    async with agent(RASA_FORM, {"slots": {"day": "Fri"}}) as (bot, _):
        assert await bot.say(text, parse_data=parsed) == ["Guests?"]


async def test_a_rasa_form_works_as_before_while_the_model_is_down(agent):
    async with agent(RASA_FORM, respond=lambda _: Answer(status=500)) as (bot, _):
        said = [await bot.say(text) for text in ("/book", "Monday", "3")]
    assert said == [["Day?"], ["Guests?"], ["3 on Monday."]]


async def test_a_rule_answers_inside_a_form_without_the_model(agent):
    more = "responses: {utter_hi: [{text: Hi.}]}\nintents: [greet]\n"
    more += "rules: [{rule: r, steps: [{intent: greet}, {action: utter_hi}]}]"
    parsed = {"text": "hi", "intent": {"name": "greet", "confidence": 0.99}, "entities": []}
    async with agent(BOOKING + more, form("Book", "Day?")) as (bot, _):
        await bot.say("A table")
        assert await bot.say("hi", parse_data=parsed) == ["Hi.", "Day?"]


def understood(intent, confidence):
    parsed = {"intent": {"name": intent, "confidence": confidence}, "entities": []}
    return {"parse_data": {"text": "words", **parsed}}


STORY = """
policies: [MemoizationPolicy, RulePolicy, TEDPolicy]
intents: [book, greet, inform]
responses: {utter_hi: Hi., utter_done: Done., utter_ask_day: "Day?"}
slots: {day: {type: any, mappings: []}}
forms: {booking: {required_slots: [day]}}
rules:
- {rule: greet, steps: [intent: greet, action: utter_hi]}
- {rule: start, steps: [intent: book, action: booking, active_loop: booking]}
stories:
- {story: other, steps: [intent: inform, action: utter_hi]}
- story: book
  steps: [intent: book, action: booking, active_loop: booking, active_loop: , action: utter_done]
agent: {actions: {booking: {fill_slots: true}}}
"""


@pytest.mark.parametrize("heard", [("inform", 0.99), ("greet", 0.5), ("book", 0.99)])
async def test_only_a_sure_rule_takes_an_answer_from_a_form_and_its_story_goes_on(agent, heard):
    async with agent(STORY, form("booking", day="Mon")) as (bot, _):
        assert await bot.say("/book") == ["Day?"]
        assert await bot.say("words", **understood(*heard)) == ["Done."]


async def test_the_example_books_only_after_a_yes(monkeypatch):
    booking = form("BookTable", day="Friday", guests=2)
    async with ScriptedLlm(booking, "Not booked.", booking, reply("See you.")) as llm:
        for name, value in {"LLM_URL": llm.url, "LLM_MODEL": "m", "LLM_KEY": "k"}.items():
            monkeypatch.setenv(name, value)
        async with open_bot(Path(__file__).parents[3] / "examples/agent") as bot:
            assert await bot.say("staff") == ["You can reach our staff on 555 0100."]
            for answer, outcome in [("no", "Not booked."), ("yes", "See you.")]:
                assert await bot.say("Two on Friday") == ["Book a table for 2 on Friday?"]
                assert await results(bot) == []
                assert await bot.say(answer) == [outcome]
    assert "Booked for 2 on Friday." in llm.prompts[-1]


@pytest.mark.parametrize("bot_file", [BOOKING + "      confirm: true\n", RASA_FORM])
async def test_whatever_the_model_says_every_turn_ends_in_a_reply(agent, bot_file):
    chance = random.Random(4)
    actions = ["Book", "Weather", "booking", "BotUtter", "CancelForm", "Selector", None]
    values = ["Mon", "Tue", "", None, 2, 99, "nan", True, [], ["a"], {"a": 1}]

    def respond(_):
        slots = {name: chance.choice(values) for name in ("day", "guests") if chance.random() < 0.6}
        said = {"action": chance.choice(actions), "slots": slots, "text": chance.choice(values)}
        return chance.choice([said] * 6 + ["Prose.", "", Answer(status=400), {"slots": 1}])

    async with agent(bot_file, respond=respond) as (bot, _):
        for number in range(200):
            text = chance.choice(["yes", "no", "3", "something", "/book"])
            assert await bot.say(text, f"user{number // 20}")
            assert (await bot.state(f"user{number // 20}")).latest_action == "action_listen"
            assert "core_dst.failure" not in (await bot.state(f"user{number // 20}")).notes
