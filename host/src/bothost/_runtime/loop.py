"""The turn loop: choose an action, run it, record what it did, until the tracker says to stop."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol, cast

from bothost import events, stack
from bothost._graph.understanding import ComponentFailed
from bothost._loading.context import PartBuilder
from bothost.action import Action
from bothost.dialogue import ActionFailed, ActionRejected, Proposal, Tier, View
from bothost.errors import BotError, StoreUnavailable
from bothost.events import Event
from bothost.hints import did_you_mean
from bothost.interceptor import Interceptor
from bothost.jsonio import JsonObject, dumps
from bothost.policy import Policy
from bothost.turn import Model, Turn

MAX_STEPS = 1_000
"""A backstop. The tracker's own, lower limit is the one that bots meet."""

Choice = tuple[Proposal, str | None]
"""With the name of the policy that made it."""

_TIERS = tuple(Tier)
_LISTEN = Proposal(events.LISTEN, reason="No policy proposed anything.")


class _Model(Model, Protocol):
    policies: list[Policy]
    learned_threshold: float

    @property
    def actions(self) -> Mapping[str, Action]: ...


class RunningTurn(Turn):
    model: _Model

    @property
    def _interceptor(self) -> Interceptor:
        return cast(PartBuilder, self.model.context).interceptor

    async def respond(self, opening: Awaitable[bool | None]) -> None:
        seconds = self.model.context.connections.limits.turn_seconds
        try:
            with self.secrets.in_force():
                async with asyncio.timeout(seconds):
                    if await opening is not False:
                        await self._act()
        except TimeoutError:
            cause = BotError(
                f"The turn took over {seconds:g} s, its limit ('limits: turn_seconds')."
            )
            await self.model.tracker.recover(self, self.failure(self.working, cause))
        except ActionFailed as failure:
            await self.model.tracker.recover(self, failure)

    async def _act(self) -> None:
        tracker, clock = self.model.tracker, time.perf_counter()
        for _ in range(MAX_STEPS):
            if tracker.is_over(self):
                return
            choice = await self.choose()
            clock = self.spend("choose", clock)
            await self.execute(*choice)
            clock = self.spend("act", clock)
        raise self.failure(tracker.name, BotError(f"The turn took over {MAX_STEPS} steps."))

    async def choose(self) -> Choice:
        choice = await self._next_action()
        back = choice[0].action == events.LISTEN and self.model.tracker.resumption(self)
        return (back, None) if back else choice

    async def _next_action(self) -> Choice:
        forced, state = self.model.tracker.forced(self), self.state
        if forced is None or forced.action in self.rejected:
            return await self._arbitrate() or (_LISTEN, None)
        if forced.action != state.active_loop or state.latest_action != events.LISTEN:
            return forced, None
        proposal, policy = await self._interruption() or (forced, None)
        if proposal.action != forced.action:
            proposal = replace(proposal, events=[events.rejection(forced.action), *proposal.events])
        return proposal, policy

    async def _interruption(self) -> Choice | None:
        held: Choice | None = None
        for policy in self.model.policies:
            if proposal := await self._ask(policy, self._interceptor.interrupt):
                if not proposal.last_resort:
                    return proposal, policy.name
                held = held or (proposal, policy.name)
        return await self._arbitrate(held) if held else None

    async def _arbitrate(self, held: Choice | None = None) -> Choice | None:
        """Ask the policies by tier. `held` is the first last resort."""
        tiers = {*held[0].yields_to} if held else {*_TIERS}
        # A rule or a story that only repeats an interruption is no reason to stop asking.
        repeated = held and held[0].action
        for policy in self.model.policies:
            if policy.tier not in tiers:
                continue
            if policy.tier is Tier.FALLBACK and not self._may_fall_back(policy):
                continue
            if not (proposal := await self._ask(policy, self._interceptor.propose)):
                continue
            if policy.tier is Tier.LEARNED and proposal.confidence < self.model.learned_threshold:
                continue
            if proposal.last_resort:
                held = held or (proposal, policy.name)
                tiers.intersection_update(proposal.yields_to)
            elif (
                not held
                or policy.tier >= Tier.GENERATIVE
                or (proposal.confidence >= held[0].confidence and proposal.action != repeated)
            ):
                return proposal, policy.name
        return held

    def _may_fall_back(self, policy: Policy) -> bool:
        """Not if the message has been dealt with, since a fallback may take it back."""
        others = [p.name for p in self.model.policies if p.tier is policy.tier and p is not policy]
        for event in reversed(self.new_events):
            if events.is_user(event):
                break
            has_fallen_back = events.is_action(event) and event.get("policy") in others
            has_finished = event["event"] == stack.POP and event["name"] == self.state.latest_action
            if has_fallen_back or has_finished or event["event"] == "rewind":
                return False
        return True

    async def _ask(
        self, policy: Policy, question: Callable[[Policy, View], Awaitable[Proposal | None]]
    ) -> Proposal | None:
        self.working = policy.name
        try:
            proposal = await question(policy, self)
            if proposal is None:
                return None
            if not (isinstance(proposal, Proposal) and proposal.action in self.model.actions):
                raise BotError(_fault_of(proposal, self))
        except StoreUnavailable:
            raise
        except Exception as error:
            raise self.failure(policy.name, error) from error
        return None if proposal.action in self.rejected else proposal

    async def execute(self, proposal: Proposal, policy: str | None = None) -> None:
        name = self.working = proposal.action
        stage = await self.fork(*proposal.events) if proposal.events else self
        try:
            results = await stage.perform(name)
        except ActionRejected:
            results = [events.rejection(name, policy, proposal.confidence)]
        if any(event["event"] == "action_execution_rejected" for event in results):
            self.rejected.add(name)
        else:
            self.rejected.clear()
            self.actions_run.append(name)
            ran = events.action(name, policy, proposal.confidence, proposal.hidden)
            # Without the count, they could not be told from what the previous action returned.
            about = {"metadata": {"policy_events": len(proposal.events)}} if proposal.events else {}
            await self.record(*proposal.events, {**ran, **about} if about else ran)
        for nlg in self.model.context.services("nlg").values():
            results = [await nlg.phrase(self, e) if events.is_bot(e) else e for e in results]
        await self.record(*results)
        await self.model.tracker.after_action(self, results)

    async def understand(self, text: str) -> JsonObject:
        started, self.working = time.perf_counter(), "understanding"
        self.secrets.see_message(text, self.state)
        try:
            return await self.model.parse(text, self.message.metadata if self.message else None)
        except ComponentFailed as error:
            raise self.failure(str(error), error.__cause__ or error) from error
        finally:
            self.spend("understand", started)

    async def perform(self, name: str) -> Sequence[Event]:
        enqueued = len(self.enqueued)
        try:
            return await self._run(name)
        except BaseException:
            del self.enqueued[enqueued:]  # its items go the way of its events
            raise

    async def _run(self, name: str) -> Sequence[Event]:
        self.working = name
        try:
            if name not in self.model.actions:
                raise BotError("The bot has no such action.")
            events = await self._interceptor.run(self.model.actions[name], self)
            _check_storable(events)
        except (ActionRejected, ActionFailed, StoreUnavailable):
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise  # the turn itself is being stopped
            raise self.failure(name, error) from error
        return events


def _fault_of(proposal: object, turn: Turn) -> str:
    if not isinstance(proposal, Proposal):
        given = type(proposal).__name__
        return f"propose returned a {given}. Return Proposal(action), or None to abstain."
    hint = did_you_mean(proposal.action, turn.model.actions, "Add it to the bot.")
    return f"It proposed {proposal.action!r}, which is not one of the bot's actions. {hint}"


def _check_storable(events: Any) -> None:
    is_list = isinstance(events, list | tuple)
    if not (is_list and all(isinstance(e, dict) and "event" in e for e in events)):
        raise BotError("An action should return a list of events, such as [events.bot(text)].")
    dumps(events)
