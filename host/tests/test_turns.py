import asyncio
from types import SimpleNamespace

import pytest

from bothost import (
    Action,
    Channel,
    Component,
    Policy,
    Proposal,
    Settings,
    Tier,
    events,
    hookimpl,
)
from bothost._runtime.bot import RunningBot
from bothost.errors import Overloaded, StoreUnavailable, TooLarge
from bothost.prompts import chat_messages, recent_events
from bothost.testing import MemoryStore, open_bot

BOT = """
intents: [count, other]
slots: {n: {type: any, initial_value: 0, mappings: []}}
actions: [action_count]
responses:
  utter_default: [text: fallback]
  utter_unclear: [text: unclear]
  utter_guess: [text: guess]
rules:
- {rule: count, steps: [intent: count, action: action_count]}
- {rule: unclear, steps: [intent: nlu_fallback, action: utter_unclear]}
"""


class Count(Action):
    running = most_at_once = 0

    async def run(self, turn):
        self.running += 1
        self.most_at_once = max(self.most_at_once, self.running)
        await asyncio.sleep(0.001)
        self.running -= 1
        n = turn.state.slots["n"] + 1
        return [events.slot("n", n), events.bot(str(n))]


def bot_with(config="policies: [name: RulePolicy]", store=None, **parts):
    plugin = SimpleNamespace(
        register_actions=hookimpl(lambda: {"action_count": Count}),
        register_policies=hookimpl(lambda: parts),
        register_components=hookimpl(lambda: parts),
    )
    return open_bot({"bot.yml": BOT + config}, extra={"test": plugin}, store=store)


async def test_one_turn_at_a_time_in_a_conversation_and_many_conversations_at_once():
    async with bot_with() as bot:
        count = bot.bot.model.actions["action_count"]
        replies = await asyncio.gather(*(bot.say("/count") for _ in range(20)))
        assert replies == [[str(n)] for n in range(1, 21)]
        assert count.most_at_once == 1
        await asyncio.gather(*(bot.say("/count", str(n)) for n in range(20)))
        assert count.most_at_once > 10


async def test_a_turn_that_cannot_be_committed_is_refused_and_leaves_no_trace():
    class Flaky(MemoryStore):
        is_down = False

        async def commit(self, commit):
            if self.is_down:
                raise StoreUnavailable("down")
            await super().commit(commit)

    store = Flaky()
    async with bot_with(store=store) as bot:
        await bot.say("/count")
        store.is_down = True
        with pytest.raises(StoreUnavailable):
            await bot.say("/count")
        store.is_down = False
        assert await bot.say("/count") == ["2"]


async def test_a_message_sent_again_gets_its_first_answer():
    async with bot_with() as bot:
        replies = [await bot.say("/count", message_id=id_) for id_ in "aba"]
        assert replies == [["1"], ["2"], ["1"]]
        assert (await bot.state()).slots["n"] == 2


async def test_limits():
    async with bot_with() as bot:
        with pytest.raises(TooLarge):
            await bot.say("a" * 20_001)
        flood = await asyncio.gather(
            *(bot.say("/other") for _ in range(132)), return_exceptions=True
        )
        assert sum(isinstance(outcome, Overloaded) for outcome in flood) == 4


@pytest.mark.parametrize(
    ("tier", "confidence", "message", "reply"),
    [
        (Tier.LEARNED, 0.9, "/count", "1"),
        (Tier.LEARNED, 0.9, "/other", "guess"),
        (Tier.LEARNED, 0.2, "/other", "fallback"),
        (Tier.LEARNED, 0.9, "/nlu_fallback", "unclear"),
        (Tier.GENERATIVE, 0.2, "/nlu_fallback", "guess"),
    ],
)
async def test_tiers(tier, confidence, message, reply):
    asked = []

    class Guess(Policy):
        async def propose(self, view):
            asked.append(view.state.latest_action)
            if view.state.latest_action == events.LISTEN:
                return Proposal("utter_guess", confidence)
            return Proposal(events.LISTEN)

    Guess.tier = tier
    async with bot_with("policies: [name: Guess, name: RulePolicy]", Guess=Guess) as bot:
        assert await bot.say(message) == [reply]
        assert bool(asked) == (message != "/count")


async def test_a_policy_that_never_listens_is_cut_off():
    class Babble(Policy):
        async def propose(self, view):
            return Proposal("utter_guess")

    async with bot_with("policies: [name: Babble]", Babble=Babble) as bot:
        assert await bot.say("/other") == ["guess"] * 10


async def test_a_message_that_breaks_a_component_spoils_only_itself(caplog):
    class Picky(Component):
        def process(self, messages):
            for message in messages:
                message.intent = {"name": {"good": "count"}[message.text], "confidence": 1}

    async with bot_with(
        "pipeline: [name: Picky]\npolicies: [name: RulePolicy]", Picky=Picky
    ) as bot:
        good, bad = await asyncio.gather(bot.say("good", "a"), bot.say("bad", "b"))
        assert good == ["1"]
        assert bad[0].startswith("Sorry")
        assert "Picky failed" in caplog.text
        assert await bot.say("good", "b") == ["1"]


async def test_a_channel_that_stops_listening_is_named_and_started_again(caplog):
    heard = asyncio.Event()

    class Flaky(Channel):
        tries = 0

        async def listen(self, bot):
            self.tries += 1
            if self.tries == 1:
                raise ConnectionResetError("the line dropped")
            heard.set()

    async with bot_with() as handle:
        model = handle.bot.model
    channel = Flaky("pager", Settings(), model.context, None)
    async with RunningBot(model, MemoryStore(), {"pager": channel}), asyncio.timeout(10):
        await heard.wait()
    assert "'pager' stopped listening" in caplog.text
    assert "the line dropped" in caplog.text


async def test_a_policy_reads_any_part_of_the_log_in_any_order():
    seen = {}

    class Reader(Policy):
        async def propose(self, view):
            for since in (-2, -9, -4, 3, 0, -6):
                seen[since] = await view.events(since)

    async with bot_with("policies: [name: RulePolicy, name: Reader]", Reader=Reader) as bot:
        for text in ("/count", "/count", "/count", "/other"):
            await bot.say(text)
    assert len(seen[0]) > 12
    assert seen == {since: seen[0][since:] for since in seen}


@pytest.mark.parametrize("notes_in_a_turn", [0, 5, 300])
@pytest.mark.parametrize("earlier_turns", [1, 9])
async def test_recent_turns_are_whole_however_many_events_they_have(notes_in_a_turn, earlier_turns):
    heard = []

    class Reader(Policy):
        async def propose(self, view):
            heard[:] = chat_messages(await recent_events(view, turns=4))
            view.remarks.extend({"event": "test.note"} for _ in range(notes_in_a_turn))

    texts = [f'/other{{"n": {n}}}' for n in range(earlier_turns + 1)]
    async with bot_with("policies: [name: RulePolicy, name: Reader]", Reader=Reader) as bot:
        for text in texts:
            await bot.say(text)
    assert [said["content"] for said in heard if said["role"] == "user"] == texts[-4:]


@pytest.mark.parametrize("name", ["bot.YML", "Bot.yaml"])
async def test_a_bots_file_is_found_in_any_letter_case(name):
    text = """
intents: [greet]
responses: {utter_hi: [text: Hi]}
rules: [{rule: greet, steps: [intent: greet, action: utter_hi]}]
"""
    async with open_bot({name: text}) as bot:
        assert await bot.say("/greet") == ["Hi"]
