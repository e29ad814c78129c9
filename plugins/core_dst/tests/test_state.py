"""The linked, snapshotted state must agree with a plain replay of the surviving events."""

import random
from itertools import islice

import pytest

from bothost import events
from bothost.jsonio import dumps, loads
from bothost.testing import MemoryStore, open_bot
from bothost.turn import fold

BOT = {
    "bot.yml": """
intents: [a, b]
slots:
  colour: {type: categorical, values: [red, blue], mappings: []}
  count: {type: float, initial_value: 0, mappings: []}
  free: {type: any, mappings: []}
forms:
  form: {required_slots: [free]}
responses:
  utter_x: [{text: x}]
policies: [{name: MemoizationPolicy, max_history: 4}]
"""
}
HORIZON = 4


def random_events(rng):
    def user():
        intent = rng.choice("ab")
        return events.user(intent, {"intent": {"name": intent}, "entities": [], "text": intent})

    def slot():
        return events.slot(rng.choice(["colour", "count", "free"]), rng.choice(["red", 1, None]))

    weighted = [
        (30, lambda: [events.action("action_listen"), user()]),
        (25, lambda: [events.action("utter_x", hidden=rng.random() < 0.5)]),
        (15, lambda: [events.action("form")]),
        (15, lambda: [slot()]),
        (4, lambda: [events.active_loop(rng.choice(["form", None]))]),
        (5, lambda: [events.rewind()]),
        (4, lambda: [{"event": "undo"}]),
        (1, lambda: [events.rewind()] * 8),
        (2, lambda: [{"event": rng.choice(["reset_slots", "pause", "resume"])}]),
        (0.2, lambda: [{"event": rng.choice(["restart", "session_started"])}]),
    ]
    [make] = rng.choices([make for _, make in weighted], [weight for weight, _ in weighted])
    return make()


def surviving(log):
    """The events that still count, worked out the slow way."""
    kept = []

    def drop_through(kind):
        while kept and kept.pop()["event"] != kind:
            pass

    for event in log:
        kind = event["event"]
        if kind in ("restart", "session_started"):
            kept.clear()
        elif kind == "rewind":
            drop_through("user")
            drop_through("action")
        elif kind == "undo":
            drop_through("action")
        elif kind == "action" and event["name"] == "form" and (at := uneventful_since(kept)):
            kept[at:] = [e for e in kept[at:] if e["event"] not in ("action", "user")]
        else:
            kept.append(event)
    return kept


def uneventful_since(kept):
    answered = False
    for at in range(len(kept), 0, -1):
        event = kept[at - 1]
        if event == events.active_loop(None) or (event["event"] == "user" and answered):
            return None
        if event["event"] == "action":
            if event["name"] == "form":
                return at
            answered = True
    return None


def replay(log):
    slots, loop, paused, action, intent, past = {}, None, False, None, None, []
    for event in surviving(log):
        match event["event"]:
            case "action":
                past.append((action, intent, loop))
                action = event["name"]
            case "user":
                intent = event["text"]
            case "slot":
                slots[event["name"]] = event["value"]
            case "reset_slots":
                slots = {}
            case "active_loop":
                loop = event["name"]
            case "pause" | "resume":
                paused = event["event"] == "pause"
    slots = {"colour": None, "count": 0, "free": None, **slots}
    return slots, paused, [(action, intent, loop), *reversed(past)][:HORIZON]


def observe(state):
    slots = {name: state.slots[name] for name in ("colour", "count", "free")}
    past = [(s.action, s.intent, s.loop) for s in islice(state.situations(), HORIZON)]
    return slots, state.paused, past


def story_view(state):
    retold = [list(islice(past, HORIZON)) for past in state.truncated_stories(HORIZON)]
    return list(islice(state.story_situations(), HORIZON)), retold


@pytest.mark.parametrize("seed", range(6))
async def test_state_agrees_with_a_full_replay(seed):
    rng, log, store = random.Random(seed), [], MemoryStore()
    for _ in range(3):  # each round starts from what the last one stored
        async with open_bot(BOT, store=store) as bot:
            tracker = bot.bot.model.tracker
            for _ in range(120):
                batch = random_events(rng)
                log += batch
                async with bot.bot.conversation("user") as turn:
                    await turn.record(*batch)
                state = await bot.state()
                assert observe(state) == replay(log)
            assert story_view(state) == story_view(fold(tracker, tracker.initial(), log))


async def test_a_snapshot_does_not_grow_with_the_conversation():
    async with open_bot(BOT) as bot:
        sizes = []
        for _ in range(2):
            for _ in range(200):
                await bot.say("/a")
            sizes.append(len(dumps(bot.bot.model.tracker.snapshot(await bot.state()))))
        assert sizes[1] < sizes[0] * 1.1
        stored = await bot.bot.store.load("user")
        assert len(stored.events) < 200 < stored.snapshot_version


async def test_a_snapshot_of_another_domain_is_not_trusted():
    other = {"bot.yml": BOT["bot.yml"].replace("[red, blue]", "[green]")}
    async with open_bot(BOT) as old, open_bot(other) as new:
        snapshot = loads(dumps(old.bot.model.tracker.snapshot(await old.state())))
        assert old.bot.model.tracker.restore(snapshot) is not None
        assert new.bot.model.tracker.restore(snapshot) is None
