import asyncio
import json
from types import SimpleNamespace

import pytest
from openai import AsyncOpenAI

from bothost import BotError, Incoming
from bothost.testing.llm import KEY, Answer

SORRY = ["Sorry, I can't answer that right now."]
RULES = """
intents: [greet, bye]
responses:
  utter_hello: [{text: Hello.}]
  utter_hours: [{text: Nine to five.}]
rules:
- {rule: greet, steps: [{intent: greet}, {action: utter_hello}]}
"""
UNCLEAR = {"parse_data": {"text": "eh", "intent": {"name": "nlu_fallback"}, "entities": []}}
LOOK_UP = """
agent:
  actions:
    LookUp: {description: Look it up., executer: {mock: true, output: [found, lost]}}
"""


def reply(text):
    return {"thought": "A private thought.", "action": "BotUtter", "text": text}


async def test_a_model_takes_only_what_rules_cannot_answer(agent):
    async with agent(RULES, reply("Blue."), reply("Pardon?")) as (bot, llm):
        assert await bot.say("/greet") == ["Hello."]
        assert not llm.requests
        assert await bot.say("What colour is the sky?") == ["Blue."]
        assert await bot.say("eh", **UNCLEAR) == ["Pardon?"]
        log = await bot.events()
    assert "utter_hello:Hello." in llm.prompts[0]
    assert [e["thought"] for e in log if e["event"] == "llm.choice"] == ["A private thought."] * 2
    assert [e["event"] for e in log].count("llm.usage") == 2
    assert KEY not in str(log)


async def test_a_rasa_project_gains_a_model_and_keeps_its_fallback(agent):
    files = {
        "domain.yml": "intents: [greet]\nresponses: {utter_eh: [{text: 'Eh?'}]}",
        "config.yml": "pipeline: []",
        "data/rules.yml": "rules: [{rule: r, steps: [{intent: nlu_fallback}, {action: utter_eh}]}]",
    }
    async with agent("", reply("Blue."), Answer(status=400), files=files) as (bot, _):
        assert await bot.say("eh", **UNCLEAR) == ["Blue."]
        assert await bot.say("eh", **UNCLEAR) == ["Eh?"]


async def test_the_agent_can_be_switched_off(agent):
    async with agent(RULES + "agent: false") as (bot, _):
        assert await bot.say("What colour is the sky?") == []


async def test_described_responses_and_functions_can_be_chosen(agent):
    bot_file = f"""{RULES}
slots: {{balance: any, pin: {{type: any, initial_value: "4711"}}}}
actions:
- action_balance: {{function: "own_code:balance", description: Fetch the balance.}}
agent: {{actions: {{utter_hours: {{description: Tell the hours.}}}}}}
"""
    code = "from bothost import events\ndef balance(turn):\n    return [events.slot('balance', 90)]"
    script = {"action": "UTTER_HOURS"}, {"action": "action_balance"}, reply("You have 90.")
    files = {"own_code.py": code}
    async with agent(bot_file, *script, files=files) as (bot, llm):
        assert await bot.say("When are you open?") == ["Nine to five."]
        assert await bot.say("My balance?") == ["You have 90."]
    assert 'action_balance({"balance": 90})' in llm.prompts[-1]
    assert "utter_hello`" not in llm.prompts[0] and "4711" not in str(llm.prompts)


BAD = [
    "I think I should reply.",
    {"next": "BotUtter"},
    {"action": "Dance"},
    {"action": "UserUtter"},
    '{"thought": "A private thought.", "action": "BotUtter", "text": "Cut o',
    Answer("{}", cut_off=True),
    Answer(status=429),
    Answer(status=500),
]


@pytest.mark.parametrize("bad", BAD)
async def test_bad_output_is_asked_again_once_and_the_turn_is_kept(agent, bad):
    async with agent("", bad, reply("Fine."), bad, bad, reply("Back.")) as (bot, _):
        assert [await bot.say(text) for text in "abc"] == [["Fine."], SORRY, ["Back."]]
        assert [e["text"] for e in await bot.events() if e["event"] == "user"] == list("abc")


async def test_a_hang_delays_no_other_conversation(agent):
    async with agent("", Answer(hang=True), reply("Here.")) as (bot, llm):
        stuck = asyncio.create_task(bot.say("a", "first"))
        while not llm.requests:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        assert await bot.say("b", "second") == ["Here."]
        assert not stuck.done()
        stuck.cancel()


async def test_a_selector_that_loops_runs_the_executer_once(agent):
    async with agent(LOOK_UP, respond=lambda _: {"action": "LookUp"}) as (bot, llm):
        assert await bot.say("Find it") == SORRY
        assert [e["text"] for e in await bot.events() if e["event"] == "llm.result"] == ["found"]
    assert len(llm.requests) == 3


async def test_a_loop_with_ever_new_values_ends_at_the_step_limit(agent):
    numbers = iter(range(99))
    bot_file = LOOK_UP.replace("executer:", "slots: {n: A number}, executer:")

    def respond(_):
        return {"action": "LookUp", "slots": {"n": next(numbers)}}

    async with agent(bot_file, respond=respond) as (bot, llm):
        assert await bot.say("Find it") == SORRY
    assert len(llm.requests) == 6


async def test_an_action_waits_for_a_plain_yes(agent):
    bot_file = RULES + "agent: {actions: {utter_hours: {description: Hours, confirm: 'Sure?'}}}"
    hours = {"action": "utter_hours"}
    async with agent(bot_file, hours, hours, hours, "As you wish.", reply("To what?")) as (bot, _):
        assert await bot.say("hours") == ["Sure?"]
        assert await bot.say("yes, but what does it cost") == ["Sure?"]
        assert await bot.say("Yes, please!") == ["Nine to five."]
        assert await bot.say("hours") == ["Sure?"]
        assert await bot.say("No") == ["As you wish."]
        assert await bot.say("yes") == ["To what?"]


async def test_consent_is_asked_and_read_in_the_bots_language(agent):
    bot_file = (
        RULES + "language: de\nagent: {actions: {utter_hours: {description: H, confirm: true}}}"
    )
    async with agent(bot_file, {"action": "utter_hours"}) as (bot, _):
        [question] = await bot.send("Wann?")
        assert [button["title"] for button in question.buttons] == ["Ja", "Nein"]
        assert await bot.say("Ja, bitte") == ["Nine to five."]


async def test_a_reply_is_streamed_without_its_thought(agent):
    text = 'Say "hi" \\ 😀\nthere'
    script = Answer(json.dumps(reply(text)))
    async with agent("", script) as (bot, _):
        deltas = []
        listener = SimpleNamespace(delta=deltas.append, reply=lambda reply: None)
        await bot.bot.handle(Incoming("user", "Hi", "test"), listener)
    assert len(deltas) > 1 and "".join(deltas) == text


async def test_own_replies_never_leak_a_thought(agent):
    bot_file = "agent: {actions: {Joke: {description: A joke, prompt: 'Joke in JSON'}}}"
    joke, broken = {"action": "Joke"}, '{"thought": "Private.", "text": "Cu'
    script = joke, '```json\n{"thought": "Private.", "text": "Ha."}\n```', joke, "Plain."
    async with agent(bot_file, *script, joke, broken, broken) as (bot, _):
        assert [await bot.say("joke") for _ in range(3)] == [["Ha."], ["Plain."], SORRY]


async def test_what_a_user_says_is_not_a_template_and_pictures_are_passed_on(agent):
    text, picture = "{{ 7 * 7 }} {{task_description}} {% x", "data:image/png;base64,AAAA"
    async with agent("", reply("Hm.")) as (bot, llm):
        await bot.say(text, metadata={"images": [picture, "file:///etc/hosts"]})
    assert text in llm.prompts[0]
    assert [p["image_url"]["url"] for p in llm.requests[0]["messages"][1]["content"][1:]] == [
        picture
    ]


async def test_prompts_stop_growing(agent):
    async with agent("", respond=lambda _: reply("An answer.")) as (bot, llm):
        for number in range(40):
            await bot.say(f"Question {number:02}")
    assert len(llm.prompts[39]) == len(llm.prompts[19])
    assert "Question 30" in llm.prompts[39]


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        (
            "BotUtter: {prompt: '{{history_action}}'}",
            r"bot.yml:9: .*Did you mean 'history_actions'",
        ),
        ("Selector: {prompt: '{% if'}", r"bot.yml:9: Line 1 of the prompt"),
        ("BotUtter: {llm: mian}", r"bot.yml:9: .*Did you mean 'main'"),
        ("Go: {executer: {type: htp}}", r"bot.yml:9: .*Did you mean 'http'"),
        ("Go: {slots: [a, b]}", r"bot.yml:9: 'slots' should hold"),
    ],
)
async def test_mistakes_are_named(agent, actions, message):
    with pytest.raises(BotError, match=message):
        async with agent(f"agent:\n  actions:\n    {actions}"):
            pass


async def test_named_models_under_llm_are_a_misspelling(agent):
    with pytest.raises(BotError, match="write 'llms'"):
        async with agent("llm: {other: {model: m}}"):
            pass


async def test_a_prompt_cannot_leave_its_sandbox(agent, caplog):
    bot_file = "agent: {actions: {Selector: {prompt: '{{ action_names.__class__.__mro__ }}'}}}"
    async with agent(bot_file) as (bot, _):
        await bot.say("Hi")
    assert "unsafe" in caplog.text


async def test_a_reply_too_long_for_its_json_is_asked_for_as_text(agent):
    async with agent("", json.dumps(reply("word " * 400))[:-9], "An essay.") as (bot, _):
        assert await bot.say("Write an essay") == ["An essay."]


async def test_a_trigger_whose_answer_has_no_text_fires_once(agent):
    rules = "triggers: [{actions: [{name: UserUtter, result: map}, {name: utter_map}]}]"
    bot_file = "responses: {utter_map: [{image: map.png}]}"
    async with agent(bot_file, files={"policy/rules.yml": rules}) as (bot, _):
        assert [reply.image for reply in await bot.send("map")] == ["map.png"]


async def test_the_openai_channel_streams_the_reply_and_counts_its_tokens(agent):
    async with agent("", reply("The sky is blue.")) as (bot, _), bot.serve() as address:
        async with AsyncOpenAI(base_url=f"{address}/v1", api_key="any") as client:
            stream = await client.chat.completions.create(
                model="bot",
                messages=[{"role": "user", "content": "Sky?"}],
                stream=True,
                user="user",
                stream_options={"include_usage": True},
            )
            *chunks, last = [chunk async for chunk in stream]
        (usage,) = [event for event in await bot.events() if "totals" in event]
    pieces = [chunk.choices[0].delta.content or "" for chunk in chunks]
    assert len(pieces) > 3 and "".join(pieces) == "The sky is blue."
    assert last.usage.completion_tokens == usage["output_tokens"] > 0


async def test_the_schema_names_the_parameters(agent):
    """Gemini gives `{}` for an object with no properties: github.com/gadievron/raptor/pull/123."""
    weather = "agent: {actions: {Weather: {description: Weather., slots: {city: The city}}}}"
    async with agent(weather, reply("Hi.")) as (bot, llm):
        await bot.say("Hello")
    schema = llm.requests[0]["response_format"]["json_schema"]["schema"]
    named, free = schema["properties"]["slots"]["anyOf"]
    assert named["properties"] == {"city": {"type": "string"}} and free["additionalProperties"]
