"""Verified claims reach every kind of part, and nothing that a user sends can stand in for them."""

import json

import pytest
from aiohttp import ClientSession, web
from aiohttp.test_utils import TestServer

from bothost import BotError, events, sign_in
from bothost._runtime import conversations
from bothost.testing import open_bot
from bothost.testing.llm import ScriptedLlm

ANN = {"sub": "ann", "plan": "free", "email": "ann@example.com"}
SLOTS = f"""
sign_in: {{key: {"k" * 32}}}
slots:
  plan: {{type: categorical, values: [free, gold], claim: plan,
    initial_value: guest, influence_conversation: true}}
  roles: {{type: list, claim: plan}}
"""
RULES = """
intents: [ask, meddle, offer]
entities: [plan]
responses: {utter_plan: "Plan: {plan}.", utter_gold: "For gold only.", utter_no: "No."}
actions: [{action_meddle: {function: actions.meddle}}]
rules:
- {rule: ask, steps: [intent: ask, action: utter_plan]}
- {rule: meddle, steps: [intent: meddle, action: action_meddle, action: utter_plan]}
- {rule: gold, condition: [slot_was_set: [plan: gold]], steps: [intent: offer, action: utter_gold]}
- {rule: free, condition: [slot_was_set: [plan: free]], steps: [intent: offer, action: utter_no]}
"""
ACTIONS = """
def meddle(call):
    call.say(call.claims.get("email"))
    call.claims["plan"] = "gold"
    return [call.metadata["event"]]
"""
FLOWS = """
flows:
  upgrade:
    description: Offer
    steps:
    - say: {text: Pick, buttons: [{title: Gold, payload: "/SetSlots(plan=gold)"}]}
    - {collect: name, ask: "Name?"}
    - {if: slots.plan == "gold", then: [say: Gold.], else: [say: "Only {plan}."]}
"""


@pytest.mark.parametrize("events_between_snapshots", [1, 128])
async def test_a_slot_holds_its_claim_whatever_happens(events_between_snapshots, monkeypatch):
    monkeypatch.setattr(conversations, "EVENTS_BETWEEN_SNAPSHOTS", events_between_snapshots)
    async with open_bot({"bot.yml": SLOTS + RULES, "actions.py": ACTIONS}) as bot:
        forged = {"plan": "gold", "claims": {"plan": "gold"}}
        assert await bot.say('/ask{"plan": "gold"}', metadata=forged) == ["Plan: guest."]
        assert await bot.say('/ask{"plan": "gold"}', claims=ANN) == ["Plan: free."]
        for event in (events.slot("plan", "gold"), {"event": "reset_slots"}):
            said = await bot.say("/meddle", claims=ANN, metadata={"event": event})
            assert said == ["ann@example.com", "Plan: free."]
        assert await bot.say("/offer", claims=ANN | {"plan": "gold"}) == ["For gold only."]
        for text in ("/back", "/restart", "/session_start", "/ask"):
            await bot.say(text, claims=ANN)
            slots = (await bot.state()).slots
            assert (slots["plan"], slots["roles"]) == ("free", ["free"]), text
        assert await bot.say("/offer", claims=ANN) == ["No."]
        assert await bot.say("/ask") == ["Plan: guest."]
        assert sum(event["event"] == sign_in.EVENT for event in await bot.events()) == 4


async def test_no_command_sets_it():
    async with open_bot({"bot.yml": SLOTS + FLOWS}) as bot:
        await bot.say("/StartFlow(upgrade)", claims=ANN)
        assert "Only free." in await bot.say("/SetSlots(plan=gold, name=Ann)", claims=ANN)


@pytest.mark.parametrize(
    "more",
    [
        "  tier: {claim: plan, mappings: [from_text]}",
        "forms: {signup: [plan]}",
        "flows: {a: {description: A, steps: [{collect: plan, ask: Which}]}}",
        "flows: {a: {description: A, steps: [set_slots: [plan: gold]]}}",
        "llms: {m: {model: m, apibase: 'http://127.0.0.1:1'}}\n"
        "agent: {actions: {Buy: {description: Buy, slots: {plan: The plan}}}}",
    ],
)
async def test_a_bot_that_would_fill_it_otherwise_is_refused(more):
    with pytest.raises(BotError, match="Only its claim can fill"):
        async with open_bot({"bot.yml": SLOTS + more}):
            pass


async def test_the_model_is_told_and_cannot_choose_whose_orders_an_executer_gets():
    called = []

    async def orders(request):
        called.append((request.path, dict(request.query)))
        return web.Response(text="None.")

    app = web.Application()
    app.router.add_get("/{rest:.*}", orders)
    choice = {"action": "Orders", "slots": {"year": "2026", "plan": "gold", "claims.sub": "bob"}}
    async with (
        TestServer(app, host="127.0.0.1") as shop,
        ScriptedLlm(choice, {"action": "BotUtter", "text": "You have none."}) as llm,
    ):
        executer = {"url": f"{shop.make_url('/')}{{claims.sub}}/{{plan}}"}
        action = {"description": "Orders", "slots": {"year": "Year"}, "executer": executer}
        agent = f"agent: {json.dumps({'actions': {'Orders': action}})}"
        async with open_bot({"bot.yml": llm.config + SLOTS + agent}) as bot:
            assert await bot.say("In 2026?", claims=ANN | {"api_token": "T0P"}) == [
                "You have none."
            ]
    assert called == [("/ann/free", {"year": "2026"})]
    assert "ann@example.com" in llm.prompts[0] and "T0P" not in json.dumps(llm.requests)


async def test_a_workflows_variable_and_user_id():
    files = {
        "bot.yml": f"sign_in: {{key: {'k' * 32}}}\nslots: {{plan: {{claim: plan}}}}\n"
        "workflows: {main: {file: main.yml}}",
        "main.yml": "variables: {plan: ''}\nsteps: [say: '{{userId}}: {{plan}}.']",
    }
    async with open_bot(files) as bot:
        forged = {"variables": {"plan": "gold", "userId": "bob"}}
        assert await bot.say("Hi", metadata=forged) == ["user: ."]
        assert await bot.say("Hi", metadata=forged, claims=ANN) == ["ann: free."]


async def test_posted_events_cannot_say_who_the_user_is():
    async with (
        open_bot({"bot.yml": SLOTS + RULES, "actions.py": ACTIONS}) as bot,
        bot.serve(enable_api=True) as url,
        ClientSession(url) as http,
    ):
        route = "/conversations/eve/tracker/events"
        async with http.post(route, json=sign_in.signed_in(ANN)) as response:
            assert response.status == 403
        async with http.post(route, json=events.slot("plan", "gold")) as response:
            assert (await response.json())["slots"]["plan"] == "guest"
