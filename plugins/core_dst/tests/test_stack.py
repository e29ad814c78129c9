"""Leaving what waits and coming back: side questions, reminders, pauses and a changed model."""

import asyncio
import random
from datetime import datetime
from types import SimpleNamespace

import pytest

from bothost import Action, events, hookimpl, stack
from bothost.errors import Refusal
from bothost.jsonio import dumps, loads
from bothost.testing import MemoryStore, open_bot

BOT = """
intents: [order, greet, game, EXTERNAL_scanned]
entities: [item]
slots:
  item:
    type: text
    influence_conversation: false
    mappings:
    - {type: from_entity, entity: item}
    - {type: from_text, not_intent: [order, game], conditions: [active_loop: order_form]}
forms: {order_form: {required_slots: [item]}}
responses:
  utter_ask_item: Which item?
  utter_ordered: "One {item}."
  utter_greet: Hello.
  utter_default: Pardon?
workflows: {flow: flow.yml}
rules:
- {rule: order, steps: [intent: order, action: order_form, active_loop: order_form]}
- rule: ordered
  condition: [active_loop: order_form]
  steps: [action: order_form, active_loop: null, action: utter_ordered]
- {rule: game, steps: [intent: game, action: flow]}
"""
GREET_RULE = "- {rule: greet, steps: [intent: greet, action: utter_greet]}\n"
GREET_STORY = "stories: [{story: greet, steps: [intent: greet, action: utter_greet]}]\n"
FLOW = "steps: [{form: Game, id: f, fields: {a: First?, b: Second?}}, say: '{{f.a}} {{f.b}}']"


def bot_with(text=BOT + GREET_RULE, flow=FLOW, **options):
    return open_bot({"bot.yml": text, "flow.yml": flow}, **options)


async def trigger(bot, intent, **entities):
    async with bot.bot.conversation("user") as turn:
        await turn.respond(turn.model.tracker.trigger(turn, intent, entities))
    return [reply.text for reply in turn.replies]


async def append(bot, *new_events):
    async with bot.bot.conversation("user") as turn:
        tracker = turn.model.tracker
        await tracker.append(turn, list(map(tracker.accept, new_events)), set_timers=True)


async def set_paused(bot, paused):
    async with bot.bot.conversation("user") as turn:
        await turn.model.tracker.set_paused(turn, paused)


def reminder(time):
    return {"event": "reminder", "intent": "greet", "date_time": time.isoformat()}


async def until(bot, condition):
    for _ in range(400):
        if any(map(condition, await bot.events())):
            return
        await asyncio.sleep(0.05)
    pytest.fail("The event never came.")


@pytest.mark.parametrize("greeting", [GREET_RULE, GREET_STORY], ids=["rule", "story"])
async def test_a_triggered_intent_is_said_and_the_question_is_asked_again(greeting):
    async with bot_with(BOT + greeting) as bot:
        await bot.expect("/order", "Which item?")
        assert await trigger(bot, "greet", item="soup") == ["Hello.", "Which item?"]
        await bot.expect("/game", "Game\n\nFirst?")
        await bot.expect("one", "Second?")
        assert await trigger(bot, "greet") == ["Hello.", "Second?"]
        await bot.expect("two", "one two", "Which item?")
        await bot.expect("tea", "One tea.")
        assert (await bot.state()).stack == ()


async def test_a_mapping_that_names_a_triggered_intent_takes_it_as_the_answer():
    text = BOT.replace("entity: item}", "entity: item, intent: EXTERNAL_scanned}")
    async with bot_with(text) as bot:
        await bot.expect("/order", "Which item?")
        assert await trigger(bot, "EXTERNAL_scanned", item="tea") == ["One tea."]


async def test_a_triggered_intent_can_start_a_form_with_its_entities():
    async with bot_with() as bot:
        assert await trigger(bot, "order", item="tea") == ["One tea."]


async def test_a_triggered_intent_is_said_once_in_the_two_stage_fallback():
    rule = "- {rule: unclear, steps: [intent: nlu_fallback, action: action_two_stage_fallback,\n"
    rule += "   active_loop: action_two_stage_fallback]}"
    async with bot_with(BOT + GREET_RULE + rule) as bot:
        await bot.say("/nlu_fallback")
        assert await trigger(bot, "greet") == ["Hello."]
        await bot.expect("/order", "Which item?")


async def test_a_user_cannot_pose_as_a_reminder():
    async with bot_with() as bot:
        await bot.expect("/order", "Which item?")
        await bot.expect("tea", "One tea.", metadata={"is_external": True})


async def test_a_reminder_that_falls_due_in_a_pause_appears_on_resume():
    async with bot_with() as bot:
        await bot.expect("/order", "Which item?")
        await set_paused(bot, True)
        await append(bot, reminder(datetime.min), reminder(datetime.max))
        await until(bot, lambda event: event.get("held"))
        await bot.expect("/game")
        await set_paused(bot, False)
        await until(bot, lambda event: event.get("text") == "Hello.")
        said = [event["text"] for event in await bot.events() if event["event"] == "bot"]
        assert said == ["Which item?", "Hello.", "Which item?"]
        await bot.expect("tea", "One tea.")


@pytest.mark.parametrize(
    ("old", "new", "conversation"),
    [
        ("item", "dish", [("tea", "Which dish?"), ("tea", "One tea.")]),
        ("order_form", "meal_form", [("tea", "Pardon?"), ("/order", "Which item?")]),
    ],
    ids=["slot", "form"],
)
async def test_a_conversation_outlives_a_rename(old, new, conversation):
    store = MemoryStore()
    text = BOT.replace("ns: [active_loop: order_form]", "ns: [{active_loop: order_form, ASKED}]")
    text = text.replace("ASKED", "requested_slot: item")
    async with bot_with(text, store=store) as bot:
        await bot.expect("/order", "Which item?")
    async with bot_with(text.replace(old, new), store=store) as bot:
        for message, reply in conversation:
            await bot.expect(message, reply)


async def test_a_form_goes_on_when_the_workflow_over_it_is_gone():
    store = MemoryStore()
    async with bot_with(store=store) as bot:
        await bot.say("/order")
        await bot.expect("/game", "Game\n\nFirst?")
    renamed = BOT.replace("{flow:", "{play:").replace("action: flow", "action: play")
    async with bot_with(renamed, store=store) as bot:
        await bot.expect("one", "Which item?")
        await bot.expect("tea", "One tea.")


class Quiz(Action):
    async def run(self, turn):
        if not (frame := stack.find(turn.state, self.name)):
            return [stack.push("quiz", self.name, tries=0), events.bot("2 + 2?")]
        if not stack.has_answer(turn.state, self.name):
            return [events.bot("Again: 2 + 2?")]
        if turn.state.latest_message["text"] != "4":
            return [stack.update(self.name, tries=frame.data["tries"] + 1), events.bot("No.")]
        return [*stack.finish(turn.state, self.name), events.bot(f"{frame.data['tries']} wrong.")]


async def test_a_plugin_adds_a_kind_of_frame():
    plugin = SimpleNamespace(register_actions=hookimpl(lambda: {"quiz": Quiz}))
    text = BOT.replace("action: flow", "action: ask") + GREET_RULE + "actions: {ask: {type: quiz}}"
    async with bot_with(text, extra={"quiz": plugin}) as bot:
        await bot.say("/order")
        await bot.expect("/game", "2 + 2?")
        await bot.expect("5", "No.")
        assert await trigger(bot, "greet") == ["Hello.", "Again: 2 + 2?"]
        await bot.expect("4", "1 wrong.", "Which item?")


async def test_a_frame_that_finishes_needs_no_rule_to_follow_it():
    plugin = SimpleNamespace(register_actions=hookimpl(lambda: {"quiz": Quiz}))
    text = """
intents: [game, greet]
actions: [quiz]
responses: {utter_default: Pardon?, utter_greet: Hello.}
policies: [name: RulePolicy]
rules:
- {rule: game, steps: [intent: game, action: quiz]}
"""
    async with open_bot({"bot.yml": text + GREET_RULE}, extra={"quiz": plugin}) as bot:
        await bot.expect("/game", "2 + 2?")
        assert await trigger(bot, "greet") == ["Hello.", "Again: 2 + 2?"]
        await bot.expect("4", "0 wrong.")
        assert not (await bot.state()).stack


async def test_a_malformed_stack_event_is_refused():
    async with bot_with() as bot:
        with pytest.raises(Refusal, match="missing required field"):
            await append(bot, {"event": "stack.push", "name": "flow"})


async def test_the_stack_stays_small_and_survives_a_snapshot():
    rng = random.Random(0)
    async with bot_with() as bot:
        tracker, domain = bot.bot.model.tracker, bot.bot.model.context.domain
        state = tracker.initial()
        for position in range(2000):
            name = rng.choice("abc")
            frame = stack.find(state, name)
            steps = [
                [events.active_loop(rng.choice([name, None]))],
                [events.action(rng.choice([name, events.LISTEN]))],
                [stack.push(stack.CONFIRMATION, "ask")],
                [stack.side_question()],
                stack.cancel(state, domain, name),
                stack.suspend(state, domain) if state.active_loop else [],
                stack.resume(frame) if frame else [stack.push(stack.WORKFLOW, name, at=position)],
            ]
            for event in rng.choice(steps):
                state = tracker.advance(state, event, position)
            assert len(state.stack) <= 8
            assert state.active_loop == [None, *stack.loops(state)][-1]
            if position % 100 == 0:
                assert tracker.restore(loads(dumps(tracker.snapshot(state)))).stack == state.stack
