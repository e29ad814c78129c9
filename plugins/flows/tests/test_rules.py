"""Flows beside rules, forms and reminders."""

BOT = """
intents: [hours, survey, book, EXTERNAL_ping]
slots: {score: text}
forms: {survey_form: [score]}
responses: {utter_hours: Noon to ten., utter_ask_score: "Score?", utter_ping: Ping.}
policies: [name: RulePolicy]
rules:
  - {rule: hours, steps: [intent: hours, action: utter_hours]}
  - {rule: ping, steps: [intent: EXTERNAL_ping, action: utter_ping]}
  - {rule: survey, steps: [intent: survey, action: survey_form, active_loop: survey_form]}
flows:
  book:
    description: Book
    nlu_trigger: [intent: book]
    run_pattern_completed: false
    steps:
      - {collect: name, ask: "Name?"}
      - action: survey_form
      - say: Booked for {name}, {score}.
      - action: action_reset_routing
  alert:
    description: Sent by the back end
    nlu_trigger: [intent: EXTERNAL_alert]
    steps: [say: Your parcel is here.]
"""
ROUTER = """
pipeline:
  - name: IntentBasedRouter
    nlu_entry: {sticky: [EXTERNAL_ping], non_sticky: [hours]}
"""


async def test_a_rule_answers_and_the_flow_asks_again(chat):
    bot = await chat(BOT)
    assert await bot.say("/hours") == ["Noon to ten."]
    await bot.say("/book")
    assert await bot.say("/hours") == ["Noon to ten.", "Name?"]
    async with bot.handle.bot.conversation("user") as turn:
        await turn.respond(turn.model.tracker.trigger(turn, "EXTERNAL_ping", None))
        assert [reply.text for reply in turn.replies] == ["Ping.", "Name?"]
    assert await bot.say("Al") == ["Score?"]
    assert await bot.say("good") == ["Booked for Al, good."]


async def test_only_its_intent_starts_a_flow_that_is_meant_for_the_system(chat):
    bot = await chat(BOT)
    assert "Your parcel is here." not in await bot.say("/StartFlow(alert)")
    await bot.say("/book")
    async with bot.handle.bot.conversation("user") as turn:
        await turn.respond(turn.model.tracker.trigger(turn, "EXTERNAL_alert", None))
        said = [reply.text for reply in turn.replies]
    assert said == ["Your parcel is here.", 'Let\'s get back to "book".', "Name?"]


async def test_the_router_sticks_to_its_choice(chat):
    bot = await chat(BOT + ROUTER)
    assert await bot.say("/hours") == ["Noon to ten."]
    assert await bot.say("/book") == ["Name?"]
    assert (await bot.slots())["route_session_to_calm"] is True
    await bot.say("Al")
    await bot.say("good")
    assert "route_session_to_calm" not in await bot.slots()
    await bot.say("/EXTERNAL_ping")
    assert "Name?" not in await bot.say("/book")


async def test_a_rule_answers_though_understanding_has_failed(chat):
    bot = await chat(BOT)
    failed = {"intent": {"name": "hours"}, "entities": [], "commands": [{"command": "error"}]}
    assert await bot.say("when?", parse_data=failed) == ["Noon to ten."]


async def test_a_workflow_is_a_step(chat):
    flow = "flows: {f: {description: x, steps: [action: pick, say: Next.]}}"
    steps = "steps: [{choose: 'Which?', options: {Tea: [say: Brewing.], Milk: [say: Pouring.]}}]"
    bot = await chat({"bot.yml": f"{flow}\nworkflows: {{pick: pick.yml}}", "pick.yml": steps})
    assert await bot.do("start f") == ["Which?"]
    assert await bot.say("Tea") == ["Brewing.", "Next."]


async def test_cancelling_a_form_ends_the_flow_that_it_is_a_step_of(chat):
    bot = await chat(BOT)
    await bot.say("/book")
    await bot.say("Al")
    assert await bot.say("cancel") == ["Cancelled."]
    assert await bot.say("/book") == ["Name?"]
