"""Whatever waits understands the same repairs with no model. The talks are model-written."""

import json
from datetime import date, timedelta

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bothost.testing import open_bot
from bothost.testing.llm import ScriptedLlm

HANDOFF = "  utter_handoff: [{text: A colleague takes over., handoff: true}]\n"
NO_PERSON = "Sorry, I can't put you through to a person here."
QUESTIONS = """
responses:
  utter_ask_count: How many?
  utter_ask_price: Price?
  utter_ask_problem: What is going wrong?
  utter_done: "{count} at {price}: {problem}"
"""
CHECKS = "{count: {type: integer, max: 9}, price: {type: number}}"
FORM = f"""
intents: [start]
slots: {{count: any, price: any, problem: any}}
forms: {{task: {{required_slots: [count, price, problem], validate: {CHECKS}}}}}
rules:
- {{rule: start, steps: [intent: start, action: task, active_loop: task]}}
- {{rule: end, condition: [active_loop: task],
   steps: [action: task, active_loop: null, action: utter_done]}}
"""
WORKFLOW = """
intents: [start]
slots: {count: any, price: any, problem: any}
workflows: {task: {file: steps.yml, slots: {count: a.count, price: a.price, problem: b.problem}}}
rules: [{rule: start, steps: [intent: start, action: task, action: utter_done]}]
"""
STEPS = """
steps:
- {form: "", id: a, fields: {count: {label: "How many?", type: number, max: 9},
                             price: {label: "Price?", type: number}}}
- {form: "", id: b, fields: {problem: "What is going wrong?"}}
"""


@pytest.fixture(params=["form", "LLM form", "workflow"])
async def task(request):
    """Gives a function that holds a conversation and returns each turn's replies as one text."""
    async with ScriptedLlm() as llm:
        bot_file = {
            "form": FORM,
            "LLM form": f"{FORM}{llm.config}agent: {{actions: {{task: {{fill_slots: true}}}}}}",
            "workflow": WORKFLOW,
        }[request.param]

        async def talk(*texts, responses="", calls=0):
            files = {"bot.yml": bot_file + QUESTIONS + responses, "steps.yml": STEPS}
            async with open_bot(files) as bot:
                assert await bot.say("/start") == ["How many?"]
                replies = [" ".join(await bot.say(text)) for text in texts]
                talk.state = await bot.state()
            assert calls or not llm.requests
            return replies

        yield talk


@pytest.mark.parametrize("text", ["never mind, cancel", "/cancel", "算了"])
async def test_cancel(task, text):
    replies = await task("2", text, "/start", "2", "5", text)
    assert replies[1:3] == ["Cancelled.", "How many?"] and replies[-1] == "Cancelled."
    assert not task.state.stack


async def test_values_in_words_corrections_and_going_back(task):
    texts = "go back", "two", "go back", "four", "actually make it three", "$800", "go back", "$9"
    assert await task(*texts, "no, make it 10 dollars") == [
        "There is no earlier question to go back to. How many?",
        "Price?",
        "How many?",
        "Price?",
        "OK, I have changed that to 3. Price?",
        "What is going wrong?",
        "Price?",
        "What is going wrong?",
        "OK, I have changed that to 10. What is going wrong?",
    ]


async def test_free_text_stays_an_answer(task):
    text = "I want to cancel my subscription"
    assert (await task("three", "$800", text, calls=1))[-1] == f"3 at 800: {text}"


async def test_a_correction_is_checked(task):
    reply = (await task("2", "make it twelve"))[-1]
    assert reply.endswith("How many?") and "changed" not in reply


async def test_a_required_answer_cannot_be_skipped(task):
    assert (await task("2", "5", "skip"))[-1].endswith("What is going wrong?")


async def test_a_request_for_a_person(task):
    assert await task("get me a human", "2") == [f"{NO_PERSON} How many?", "Price?"]
    replies = await task("2", "5", "get me a human", "hello?", responses=HANDOFF)
    assert replies[2:] == ["A colleague takes over.", ""]
    assert task.state.paused and not task.state.stack and task.state.slots["problem"] is None


async def test_a_date_and_an_optional_slot():
    checks = "{count: {type: date}, price: {type: number, optional: true}}"
    async with open_bot({"bot.yml": FORM.replace(CHECKS, checks) + QUESTIONS}) as bot:
        await bot.say("/start")
        assert await bot.say("next week") == ["Sorry, I can't use that answer.", "How many?"]
        replies = [await bot.say(text) for text in ("tomorrow morning", "skip", "rust")]
    assert replies[-1] == [f"{date.today() + timedelta(days=1)} at : rust"]


async def test_a_bots_own_rule_for_stopping_goes_first():
    stop = (
        "- {rule: stop, steps: [intent: stop, action: action_deactivate_loop, action: utter_bye]}"
    )
    form = FORM.replace("[start]", "[start, stop]")
    form = form.replace("validate:", "ignored_intents: [stop], validate:")
    async with open_bot({"bot.yml": f"{form}{stop}{QUESTIONS}  utter_bye: Bye."}) as bot:
        await bot.say("/start")
        assert await bot.say("/stop") == ["Bye."]


@pytest.mark.parametrize(
    ("bot_file", "reply"),
    [
        ("", "Hello never mind."),
        ("forms: {task: {description: Greet.}}", "Hello never mind."),
        ("forms: {task: {repairs: true}}", "Cancelled."),
    ],
)
async def test_a_rasa_form_has_repairs_only_if_it_is_asked_to(bot_file, reply):
    domain = """
intents: [start]
slots: {name: {type: text, mappings: [{type: from_text, conditions: [active_loop: task]}],
               influence_conversation: false}}
forms: {task: {required_slots: [name]}}
responses: {utter_ask_name: [text: Name?], utter_done: [text: "Hello {name}."]}
""".replace("[active_loop: task]", "[{active_loop: task, requested_slot: name}]")
    files = {"domain.yml": domain.replace("Name?", "'Name?'"), "config.yml": "pipeline: []"}
    files |= {"data/rules.yml": FORM[FORM.index("rules:") :], "bot.yml": bot_file}
    async with open_bot(files) as bot:
        await bot.say("/start")
        assert await bot.say("never mind") == [reply]


def workflow(steps):
    return open_bot({"bot.yml": "workflows: {task: steps.yml}", "steps.yml": steps})


async def test_yes_please_is_a_choice():
    steps = "steps: [{choose: Deal, options: {Accept: [say: Good.], Decline: [say: Pity.]}}]"
    async with workflow(steps) as bot:
        replies = [await bot.say(text) for text in ("hi", "yes please", "hi", "no thanks")]
    assert replies[1::2] == [["Good."], ["Pity."]]


async def test_a_workflow_does_not_go_back_over_a_step_that_changed_something():
    steps = STEPS.replace('- {form: "", id: b', '- set: {n: 1}\n- {form: "", id: b')
    async with workflow(steps) as bot:
        replies = [await bot.say(text) for text in ("hi", "2", "5", "go back")]
    assert replies[-1] == ["There is no earlier question to go back to.", "What is going wrong?"]


async def test_a_step_hands_over():
    async with workflow("steps: [handoff: Wait for Sam., say: Never said.]") as bot:
        assert [await bot.say("hi"), await bot.say("hello?")] == [["Wait for Sam."], []]
        assert (await bot.state()).paused


@pytest.mark.parametrize(
    ("step", "output"),
    [
        ('{choose: Which, options: "{{o.items}}", option_label: what}', "choice"),
        ('{choose: Which, options: {"{{o.items}}": []}, option_label: what}', "choice"),
        ('{form: Which, fields: {item: {options: "{{o.items}}", option_label: what}}}', "item"),
    ],
)
async def test_choices_come_from_an_api(step, output):
    items = [{"id": 1, "what": "Lamp"}, {"id": 2, "what": "{{start.text}}"}, {"what": "Lamp"}]

    async def order(request):
        return web.json_response({"items": items})

    app = web.Application()
    app.router.add_get("/", order)
    async with TestServer(app) as server:
        steps = f"""
steps:
- {{http: "{server.make_url("/")}", id: o, outputs: {{items: $.items}}}}
- {step[:-1]}, id: pick}}
- say: "{{{{pick.{output}}}}}"
"""
        async with workflow(steps) as bot:
            (question,) = await bot.send("hi")
            assert [b["title"] for b in question.buttons] == ["Lamp", "{{start.text}}", "Lamp (3)"]
            assert json.loads(*await bot.say("the lamp please")) == items[0]
