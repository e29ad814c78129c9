"""What the host relies on in a tracker, a policy and an action."""

from collections.abc import AsyncIterator
from contextlib import suppress
from copy import deepcopy
from itertools import islice
from typing import Any

from bothost import events
from bothost.dialogue import ActionFailed, ActionRejected, ReplayNeeded, State
from bothost.jsonio import dumps, loads
from bothost.messages import Incoming
from bothost.project import Project
from bothost.testing.bots import BotHandle
from bothost.testing.contracts.base import ODD_TEXTS, BotContract
from bothost.turn import Turn, fold


def _seen(state: State, horizon: int = 1) -> Any:
    """A copy of what other parts can read from a state."""
    past = [list(islice(s, horizon)) for s in (state.situations(), state.story_situations())]
    now = (state.active_loop, state.latest_action, state.latest_message)
    return deepcopy((dict(state.slots), dict(state.notes), now, past))


class _DialogueContract(BotContract):
    async def scratch_turns(self, bot: BotHandle) -> AsyncIterator[Turn]:
        """A scratch turn after each message and each action of a real conversation."""
        for text in (*self.messages, *ODD_TEXTS):
            await bot.say(text)
        turn = bot.bot.model.scratch_turn("scratch")
        for event in await bot.events():
            await turn.record(event)
            if event["event"] in ("user", "action"):
                yield turn


class TrackerContract(_DialogueContract):
    def install(self, project: Project) -> None:
        project.blueprint.tracker = self.spec

    async def test_a_state_never_changes(self) -> None:
        async with self.open_bot() as bot:
            states = [(turn.state, _seen(turn.state)) async for turn in self.scratch_turns(bot)]
        assert [_seen(state) for state, _ in states] == [seen for _, seen in states]

    async def test_the_log_alone_gives_the_state(self) -> None:
        async with self.open_bot() as bot:
            tracker = bot.bot.model.tracker
            for text in self.messages:
                await bot.say(text)
                replayed = fold(tracker, tracker.initial(), await bot.events())
                assert _seen(replayed, tracker.horizon) == _seen(await bot.state(), tracker.horizon)

    async def test_a_snapshot_carries_on_like_the_whole_log(self) -> None:
        async with self.open_bot() as bot:
            tracker = bot.bot.model.tracker
            stops = [(turn.state, len(turn.new_events)) async for turn in self.scratch_turns(bot)]
            log = await bot.events()
            end = _seen(fold(tracker, tracker.initial(), log), tracker.horizon)
            for state, position in stops:
                restored = tracker.restore(loads(dumps(tracker.snapshot(state))))
                assert restored is not None
                assert _seen(restored, tracker.horizon) == _seen(state, tracker.horizon)
                with suppress(ReplayNeeded):
                    carried_on = fold(tracker, restored, log[position:], position)
                    assert _seen(carried_on, tracker.horizon) == end
            assert tracker.restore({"made by": "another tracker"}) is None

    async def test_a_snapshot_does_not_grow_with_the_conversation(self) -> None:
        sizes = []
        async with self.open_bot() as bot:
            for rounds in (20, 80):
                for text in [*self.messages] * rounds:
                    await bot.say(text)
                sizes.append(len(dumps(bot.bot.model.tracker.snapshot(await bot.state()))))
        assert sizes[1] < 1.2 * sizes[0]

    async def test_a_plugins_event_becomes_a_note(self) -> None:
        async with self.open_bot() as bot:
            await bot.say(self.messages[0])
            async with bot.bot.conversation("user") as turn:
                await turn.record(*({"event": "some.note", "n": n} for n in (1, 2)))
            assert (await bot.state()).notes["some.note"]["n"] == 2

    async def test_opening_twice_starts_one_session(self) -> None:
        async with self.open_bot() as bot, bot.bot.conversation("user") as turn:
            await turn.model.tracker.open(turn)
            opened = list(turn.new_events)
            await turn.model.tracker.open(turn)
            assert turn.new_events == opened

    async def test_the_message_after_a_failure_is_answered(self) -> None:
        async with self.open_bot() as bot:
            async with bot.bot.conversation("user") as turn:
                await turn.model.tracker.receive(turn, Incoming("user", self.messages[0], "test"))
                await turn.model.tracker.recover(turn, ActionFailed("something"))
            assert await bot.say(self.messages[0]) == await bot.say(self.messages[0], "new") != []

    async def test_a_description_is_json(self) -> None:
        async with self.open_bot() as bot:
            await bot.say(self.messages[0])
            async with bot.bot.conversation("user") as turn:
                described = {
                    include: loads(dumps(await turn.model.tracker.describe(turn, include)))
                    for include in ("ALL", "AFTER_RESTART", "SESSION", "APPLIED", "NONE")
                }
                assert turn.new_events == []
            assert len(described["ALL"]["events"]) == len(await bot.events())
            assert not described["NONE"].get("events")


class PolicyContract(_DialogueContract):
    """The part is the bot's only policy. It must propose something in `messages`."""

    def install(self, project: Project) -> None:
        project.blueprint.policies = [self.spec]

    async def test_it_proposes_the_bots_actions_or_abstains(self) -> None:
        async with self.open_bot() as bot:
            policy = bot.bot.model.policies[0]
            proposals = [await policy.propose(turn) async for turn in self.scratch_turns(bot)]
            assert any(proposals), "it abstained throughout `messages`"
            for proposal in filter(None, proposals):
                assert proposal.action in bot.bot.model.actions
                assert 0 <= proposal.confidence <= 1
                assert loads(dumps(proposal.events)) == list(proposal.events)

    async def test_proposing_changes_nothing(self) -> None:
        async with self.open_bot() as bot:
            policy = bot.bot.model.policies[0]
            async for turn in self.scratch_turns(bot):
                before = _seen(turn.state), len(turn.new_events), set(turn.rejected)
                await policy.propose(turn)
                assert (_seen(turn.state), len(turn.new_events), turn.rejected) == before

    async def test_it_keeps_no_conversation_in_memory(self) -> None:
        """Any process may take the next turn, so the view is all that it may go by."""
        async with self.open_bot() as bot, self.open_bot() as other:
            async for turn in self.scratch_turns(bot):
                if turn.state.latest_action == events.LISTEN:
                    one, two = [await b.bot.model.policies[0].propose(turn) for b in (bot, other)]
                    assert (one and one.action) == (two and two.action)


class ActionContract(_DialogueContract):
    name: str | None = None
    """The action's name in the bot, if not `part`."""

    def install(self, project: Project) -> None:
        project.blueprint.actions[self.name or self.part] = self.spec

    async def test_it_returns_events_and_records_nothing_itself(self) -> None:
        ran = False
        async with self.open_bot() as bot:
            action = bot.bot.model.actions[self.name or self.part]
            async for turn in self.scratch_turns(bot):
                before = _seen(turn.state), len(turn.new_events)
                with suppress(ActionRejected):
                    returned = await action.run(turn)
                    assert isinstance(returned, list | tuple)
                    assert all(isinstance(event["event"], str) for event in returned)
                    assert loads(dumps(returned)) == list(returned), "events should be plain JSON"
                    await turn.fork(*returned)  # the tracker can fold them in
                    ran = True
                assert (_seen(turn.state), len(turn.new_events)) == before
        assert ran, "it rejected throughout `messages`"
