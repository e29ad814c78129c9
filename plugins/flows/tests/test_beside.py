"""Flows beside a form, a workflow or a confirmation that is waiting."""

import random

import pytest

from bothost.testing import ScriptedLlm

SHOP = """
flows:
  repair:
    description: Book a repair
    nlu_trigger: [intent: repair]
    steps:
      - {collect: day, ask: "Which day?", choices: [Monday, Friday]}
      - say: Come on {day}.
  sell:
    description: Sell a bike
    steps: [action: offer, say: Sold.]
workflows:
  offer: {file: offer.yml}
pipeline: [name: KeywordIntentClassifier]
nlu:
  - {intent: repair, examples: "- mend it"}
  - {intent: join, examples: "- sign up"}
slots: {age: any, city: any}
forms:
  join: {required_slots: [age, city], validate: {age: {type: integer}}}
responses: {utter_ask_age: "Age?", utter_ask_city: "City?", utter_joined: "{age}, {city}."}
rules:
  - {rule: start, steps: [intent: join, action: join, active_loop: join]}
  - rule: end
    condition: [active_loop: join]
    steps: [action: join, active_loop: null, action: utter_joined]
"""
FORM = "{form: '', id: bike, fields: {price: {label: 'Price?', type: number}}}"
FAILURE = """{js: "function main() { throw new Error('no') }"}"""
MORE = "Is there anything else I can do for you?"


def shop(steps=FORM, more=""):
    return {"bot.yml": SHOP + more, "offer.yml": f"steps: [{steps}]"}


@pytest.mark.parametrize("start", ["mend it", "/repair", "/StartFlow(repair)"])
@pytest.mark.parametrize("end", ["Friday", "/cancel"])
async def test_a_flow_interrupts_a_form(chat, start, end):
    bot = await chat(shop())
    await bot.say("sign up")
    assert await bot.say(start) == ["Which day?"]
    assert (await bot.say(end))[1:] == ["Age?"]
    assert await bot.say("30") == ["City?"]
    assert await bot.say("mend it") == ["30, mend it."]  # free text is the answer
    assert await bot.stack() == []


@pytest.mark.parametrize("end", ["Friday", "/cancel"])
async def test_a_flow_interrupts_the_workflow_of_another(chat, end):
    bot = await chat(shop())
    [question] = await bot.say("/StartFlow(sell)")
    assert (await bot.say("/StartFlow(sell)"))[-1].endswith(question)
    assert await bot.say("mend it") == ["Which day?"]
    assert (await bot.say(end))[1:] == [question]
    assert (await bot.say("5"))[0] == "Sold."
    assert await bot.stack() == []


async def test_the_documents_answer_while_a_workflow_waits(chat):
    docs = {"docs/a.md": "The warranty on frames lasts ten years."}
    bot = await chat(shop(more="knowledge: {shop: {sources: [docs/]}}") | docs)
    [question] = await bot.say("/StartFlow(sell)")
    answer, again = await bot.say("How long is the warranty on frames?")
    assert "ten years" in answer and again == question
    assert (await bot.say("5"))[0] == "Sold."


async def test_a_flow_interrupts_a_confirmation(chat):
    agent = "agent: {actions: {utter_joined: {description: Join., confirm: 'Sure?'}}}\n"
    async with ScriptedLlm({"action": "utter_joined"}) as llm:
        files = shop(more=f"{llm.config}{agent}policies: [name: RulePolicy, name: LLMSelector]")
        bot = await chat(files)
        assert await bot.do(text="let me in") == ["Sure?"]
        assert await bot.say("mend it") == ["Which day?"]
        assert await bot.say("Friday") == ["Come on Friday.", "Sure?"]
        llm.respond = lambda _: {"action": "WaitForUser"}
        assert await bot.say("yes") == ["None, None."]


@pytest.mark.parametrize("answers", [[], ["5"]])
async def test_a_workflow_that_fails_ends_its_flow(chat, answers):
    bot = await chat(shop(", ".join([FORM] * len(answers) + [FAILURE])))
    for text in ["/StartFlow(sell)", *answers]:
        assert "Sold." not in await bot.say(text)
    assert await bot.stack() == []
    assert await bot.say("mend it") == ["Which day?"]
    assert await bot.say("Friday") == ["Come on Friday.", MORE]


@pytest.mark.parametrize("end", ["never mind", "5"])
async def test_the_flow_that_it_had_interrupted_goes_on(chat, end):
    bot = await chat(shop(f"{FORM}, {FAILURE}"))
    await bot.say("mend it")
    await bot.say("/StartFlow(sell)")
    assert (await bot.say(end))[1:] == ["Which day?"]
    assert await bot.say("Friday") == ["Come on Friday.", MORE]


async def test_the_bot_always_asks_for_what_it_waits_for(chat):
    bot = await chat(shop())
    texts = ["sign up", "mend it", "/StartFlow(sell)", "Friday", "5", "/cancel", "go back", "hm"]
    for seed in range(30):
        choose, who, sent = random.Random(seed), str(seed), []
        for _ in range(15):
            sent.append(choose.choice(texts))
            said = await bot.say(sent[-1], who)
            state = await bot.handle.state(who)
            assert "core_dst.failure" not in state.notes, sent
            if state.stack:
                assert said and said[-1].endswith("?") and said[-1] != MORE, sent
                assert not state.stack[-1].suspended, sent
