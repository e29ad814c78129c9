import asyncio
import random
from datetime import UTC, datetime
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
import yaml

from bothost import BotError
from bothost.testing import open_bot
from bothost.testing.contracts.base import SAMPLE_BOT

EVENTS = "/conversations/user/tracker/events"
TEA = {"event": "slot", "name": "drink", "value": "tea"}


async def test_events_are_appended_after_a_session_start(bot):
    tracker = await bot.call(f"POST {EVENTS}", TEA)
    assert [e["event"] for e in tracker["events"]] == [
        "action",
        "session_started",
        "action",
        "slot",
    ]
    assert (await bot.state()).slots["drink"] == "tea"


@pytest.mark.parametrize("method", ["POST", "PUT"])
async def test_a_tracker_can_be_copied_to_another_conversation(bot, method):
    await bot.say('/order{"drink": "tea"}', "original")
    original = await bot.call("GET /conversations/original/tracker")
    assert await bot.call(f"{method} {EVENTS}", original["events"]) == original | {
        "sender_id": "user"
    }


async def test_putting_events_replaces_the_state(bot):
    await bot.say('/order{"drink": "coffee"}')
    assert (await bot.call(f"PUT {EVENTS}", []))["slots"]["drink"] is None
    tracker = await bot.call(f"PUT {EVENTS}", [TEA | {"timestamp": 5}])
    assert tracker["events"] == [TEA | {"timestamp": 5}]
    assert await bot.say("/greet") == ["Hello."]


@pytest.mark.parametrize(
    "bad",
    [
        7,
        {"event": "slots"},
        {"event": "slot"},
        {"event": "pause", "timestamp": "now"},
        {"event": "user", "parse_data": {"entities": [1]}},
        {"event": "reminder", "intent": "greet", "date_time": "soon"},
    ],
)
async def test_one_bad_event_stores_nothing(bot, bad):
    assert (await bot.call(f"POST {EVENTS}", [TEA, bad], 400))["message"].startswith("Event 2: ")
    assert await bot.events() == []


async def test_no_accepted_event_spoils_a_conversation(bot):
    dice = random.Random(3)
    await bot.say('/order{"drink": "tea"}', "source")
    reminder = {"event": "reminder", "intent": "greet", "date_time": "2999-01-01", "name": "a"}
    others = ["cancel_reminder", "active_loop", "followup", "loop_interrupted", "undo", "rewind"]
    seeds = [*await bot.events("source"), reminder, *({"event": e, "name": "a"} for e in others)]

    def spoil(value):
        if isinstance(value, dict | list) and value and dice.random() < 0.85:
            key = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
            copy = value.copy()
            copy[key] = spoil(value[key])
            return copy
        return dice.choice([None, 1, "", "x", [], [1], [[]], {}, {"a": {}}, True])

    for n in range(300):
        path, posted = f"/conversations/{n}", [spoil(dice.choice(seeds)), dice.choice(seeds)]
        query = {"execute_side_effects": "true"}
        async with bot.http.post(f"{path}/tracker/events", json=posted, params=query) as answer:
            assert answer.status in (200, 400), posted
        if answer.status == 200:
            await bot.call(f"GET {path}/story")
            await bot.say("/restart", str(n))
            assert await bot.say("/greet", str(n)) == ["Hello."], posted


async def test_a_posted_reminder_is_set_only_with_side_effects(bot):
    now = datetime.now(UTC).isoformat()
    reminder = {"event": "reminder", "intent": "greet", "date_time": now}
    await bot.call("POST /conversations/quiet/tracker/events", reminder)
    await bot.call(f"POST {EVENTS}", reminder, execute_side_effects="true")
    async with asyncio.timeout(5):
        while "utter_greet" not in await bot.actions():  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    assert "utter_greet" not in await bot.actions("quiet")


async def test_a_message_is_logged_then_predicted_from_and_acted_on(bot):
    parsed = {"intent": {"name": "order"}, "entities": [{"entity": "drink", "value": "tea"}]}
    message = {"text": "a cuppa", "sender": "user", "parse_data": parsed}
    tracker = await bot.call("POST /conversations/user/messages", message)
    assert (tracker["slots"]["drink"], tracker["latest_action_name"]) == ("tea", "action_listen")

    prediction = await bot.call("POST /conversations/user/predict")
    assert prediction["scores"][0] == {"action": "utter_order", "score": 1.0}
    assert prediction["policy"] == "AugmentedMemoizationPolicy"
    stateless = await bot.call("POST /model/predict", tracker["events"])
    assert stateless["scores"] == prediction["scores"]
    assert await bot.events() == tracker["events"]

    outcome = await bot.call("POST /conversations/user/execute", {"name": "utter_order"})
    assert outcome["messages"] == [{"recipient_id": "user", "text": "One tea."}]
    assert outcome["tracker"]["latest_action_name"] == "utter_order"


async def test_an_intent_is_triggered_with_its_entities(bot):
    body = {"name": "order", "entities": {"drink": "tea"}}
    outcome = await bot.call("POST /conversations/user/trigger_intent", body)
    assert outcome["messages"] == [{"recipient_id": "user", "text": "One tea."}]
    assert outcome["tracker"]["latest_message"]["text"] == "EXTERNAL: order"


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("POST user/trigger_intent", {"name": "gret"}, 404, "'greet'"),
        ("POST user/trigger_intent", {"name": "greet", "entities": [1]}, 400, "entities"),
        ("POST user/trigger_intent?output_channel=fax", {"name": "greet"}, 404, "'fax'"),
        ("POST user/trigger_intent?output_channel=rest", {"name": "greet"}, 409, "'test'"),
        ("POST user/execute", {"name": "utter_gret"}, 404, "'utter_greet'"),
        ("POST user/execute", {"name": "utter_greet", "confidence": "1"}, 400, "'confidence'"),
        ("POST user/execute", {"name": "broken"}, 500, "broken failed"),
        ("POST user/messages", {"text": "hi", "sender": "bot"}, 400, "'sender'"),
        ("POST user/tracker/events", [], 400, "no event"),
        ("POST new/execute", {"name": "utter_greet"}, 404, "no such conversation"),
        ("POST new/predict", None, 404, "no such conversation"),
        ("GET new/story", None, 404, "no such conversation"),
    ],
)
async def test_a_refused_request_changes_nothing(bot, route, body, status, cause):
    bot.bot.model.actions["broken"] = SimpleNamespace(run=AsyncMock(side_effect=BotError("No.")))
    await bot.say("/greet")
    before = await bot.bot.store.conversations()
    assert (
        cause in (await bot.call(route.replace(" ", " /conversations/"), body, status))["message"]
    )
    assert await bot.bot.store.conversations() == before


async def test_until_shows_the_past(bot):
    await bot.say('/order{"drink": "tea"}')
    then, story = [await bot.call(f"GET /conversations/user/{x}") for x in ("tracker", "story")]
    await bot.say('/order{"drink": "coffee"}')
    until = repr(then["latest_event_time"])
    assert await bot.call("GET /conversations/user/tracker", until=until) == then
    assert await bot.call("GET /conversations/user/story", until=until) == story


async def test_a_story_can_be_read_back(bot):
    await bot.say("/greet")
    await bot.say("/session_start")
    drink = {"entity": "drink", "value": "1e3", "start": 6, "end": 7}
    await bot.say("no: a 茶", parse_data={"intent": {"name": "order"}, "entities": [drink]})
    [last] = yaml.safe_load(await bot.call("GET /conversations/user/story"))["stories"]
    assert last["steps"] == [
        {"intent": "order", "user": 'no: a [茶]{"entity":"drink","value":"1e3"}'},
        {"slot_was_set": [{"drink": "1e3"}]},
        {"action": "utter_order"},
    ]
    text = await bot.call("GET /conversations/user/story", all_sessions="true")
    async with open_bot({"bot.yml": SAMPLE_BOT, "data/stories.yml": text}) as reader:
        stories = {story.name: story for story in reader.project.stories}
    message, slot, _ = stories["user, story 2"].steps
    assert (message.text, slot.value) == ("no: a 茶", "1e3")
    assert stories["user, story 1"].steps[0].intent == "greet"
