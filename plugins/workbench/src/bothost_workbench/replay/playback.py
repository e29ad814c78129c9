"""Let a recorded turn stand in for whatever would reach outside the bot."""

from collections.abc import Awaitable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from bothost import Action, BotError, Policy, Proposal, Tier, Turn, View
from bothost.events import LISTEN, Event
from bothost.interceptor import Interceptor
from bothost.services.chat import ChatFailed
from bothost.turn import Model
from bothost_core_dst.names import REQUESTED_SLOT, VALIDATE_SLOT_MAPPINGS
from bothost_workbench.history.recording import FAILURE, REJECTED, Exchange, Step, ends_taken_back
from bothost_workbench.testing.expectations import equal
from bothost_workbench.testing.stubs import SELF_CONTAINED


class NotRecorded(BaseException):
    """The turn needs an answer that the recording lacks. Like a cancellation, this is no failure
    of the bot's, and passes its handlers."""


class Playback(Interceptor):
    """Call `cue` before each turn."""

    def __init__(self, model: Model) -> None:
        self.given: list[tuple[str, Sequence[Event]]] = []
        """What has stood in for each action in this turn."""
        self.choices: list[tuple[str, Proposal | None]] = []
        """The same for each policy, where a test will need it."""
        self.reasons: dict[tuple[str, str], str] = {}
        """Why each policy has proposed each action in this turn."""
        self._specs = model.context.blueprint.actions
        self._domain = model.context.domain
        self._custom_mappings = [
            (name, mapping.get("action"))
            for name, slot in self._domain.slots.items()
            for mapping in slot.mappings
            if mapping["type"] == "custom"
        ]
        self._extractors = {VALIDATE_SLOT_MAPPINGS, *(a for _, a in self._custom_mappings)}
        self._has_asked_llm = False
        policies = model.parts_of(Policy)
        from_settings = [policy.fallback for policy in policies]
        self._generative = [
            p for p in policies if p.tier >= Tier.GENERATIVE and p not in from_settings
        ]

    def cue(self, exchange: Exchange) -> None:
        self._steps = exchange.steps()
        self._unused = self._steps[1:]
        self._running: Step | None = self._steps[0]
        self._chosen = ""
        self._depth = 0
        self._has_spoken = False
        self.given, self.choices, self.reasons = [], [], {}

    async def chat(self, *call: object) -> NoReturn:
        self._has_asked_llm = True
        raise ChatFailed("A replay calls no LLM.")

    async def interrupt(self, policy: Policy, view: View) -> Proposal | None:
        if policy not in self._generative:
            return self._noted(policy, await policy.interrupt(view))
        match self._unused:
            case [loop, taken, *_] if not loop.ran and taken.policy == policy.name:
                del self._unused[0]
                return self._recorded_choice()
            case [loop, *_] if loop.name == view.state.active_loop:
                return None  # it was asked then too, and let the loop go on
        return await self._without_llm(policy, policy.interrupt(view))

    async def propose(self, policy: Policy, view: View) -> Proposal | None:
        upcoming = self._unused[0] if self._unused else None
        if upcoming and upcoming.name == LISTEN and self._is_taken_back(view):
            return Proposal(LISTEN)  # the policies would only go on with the previous turn
        if policy not in self._generative:
            return self._noted(policy, await policy.propose(view))
        # Version 0.1 logged the selector's later steps under the policy that asked it.
        if upcoming and upcoming.policy in (policy.name, "FollowThroughPolicy"):
            return self._recorded_choice()
        if upcoming and any(
            other.name == upcoming.policy and other.tier >= policy.tier
            for other in self._generative
        ):
            return None  # it was asked then too, and gave way
        return await self._without_llm(policy, policy.propose(view))

    def _is_taken_back(self, view: View) -> bool:
        """Whether the message has just been taken back, as it was in the recording."""
        was = self._running is not None and ends_taken_back(self._running.results)
        return was and isinstance(view, Turn) and ends_taken_back(view.new_events)

    def _noted(self, policy: Policy, proposal: Proposal | None) -> Proposal | None:
        if proposal:
            self.reasons.setdefault((policy.name, proposal.action), proposal.reason)
        return proposal

    def _recorded_choice(self) -> Proposal:
        """The next step, with the notes that its policy had recorded before it."""
        upcoming = self._unused[0]
        before = self._steps[len(self._steps) - len(self._unused) - 1]
        if before.policy_events:
            events = before.results[-before.policy_events :]
        else:  # version 0.1 did not count them
            notes = (n for n, event in enumerate(before.results) if "." in event["event"])
            tail = before.results[next(notes, len(before.results)) :]
            events = [e for e in tail if "." in e["event"] or e["event"] in ("slot", "active_loop")]
        hidden = bool(upcoming.head.get("hide_rule_turn"))
        return Proposal(upcoming.name, hidden=hidden, events=events)

    async def _without_llm(
        self, policy: Policy, answer: Awaitable[Proposal | None]
    ) -> Proposal | None:
        self._has_asked_llm = False
        proposal = await answer
        if self._has_asked_llm:
            raise NotRecorded(f"(ask {policy.name})")
        return proposal

    async def run(self, action: Action, turn: Turn) -> Sequence[Event]:
        name = action.name
        step = None if self._depth else next((s for s in self._unused if s.name == name), None)
        is_chosen = not self._depth and (step is not None or name not in self._extractors)
        if is_chosen:
            self._running, self._chosen = step, name
            self._unused = [other for other in self._unused if other is not step]
        if (events := await self._run_itself(action, turn)) is not None:
            return events
        failed = (s for s in [step, *self._unused[:1]] if s and s.head["event"] == FAILURE)
        if any(s.name == name for s in failed):
            raise BotError("It failed when the turn was recorded.")
        if self._running is None:
            raise NotRecorded(self._chosen)
        if is_chosen:
            events = self._running.returned if self._running.ran else [self._running.head]
        else:
            events = self._share(name, self._running, turn)
        self.given.append((name, events))
        return events

    async def _run_itself(self, action: Action, turn: Turn) -> Sequence[Event] | None:
        """`None` if the recording must stand in."""
        if self._specs[action.name].type not in SELF_CONTAINED:
            return None
        with self._nested():
            return await action.run(turn)

    @contextmanager
    def _nested(self) -> Iterator[None]:
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def _share(self, name: str, step: Step, turn: Turn) -> list[Event]:
        """Validators, questions and extractors are not logged by name. This finds their part."""
        if name in self._extractors:
            return self._extracted(name, step, turn)
        if step.name not in self._domain.forms:
            return [event for event in step.returned if event["event"] != "active_loop"]
        asks = [n for n, e in enumerate(step.results, 1) if _is_slot(e, REQUESTED_SLOT)]
        has_question = asks and step.results[asks[-1] - 1].get("value")
        cut = asks[-1] if has_question else len(step.results)
        if name != f"validate_{step.name}":
            return step.results[cut:]
        if not step.ran:
            return [step.head] if step.head["event"] == REJECTED else []
        # A verdict on one value says nothing about another.
        changed = {
            event["name"]
            for event in filter(_is_slot, self._steps[0].results)
            if not any(
                _is_slot(other, event["name"]) and equal(other.get("value"), event.get("value"))
                for other in turn.new_events
            )
        }
        said = [event["text"] for event in turn.new_events if event["event"] == "bot"]
        return [
            event
            for event in [*step.results[:cut], *filter(_is_slot, step.results[cut:])]
            if not _starts_loop(event)
            and not (_is_slot(event) and event["name"] in changed)
            and not (event["event"] == "bot" and event.get("text") in said)
        ]

    def _extracted(self, name: str, step: Step, turn: Turn) -> list[Event]:
        if name == VALIDATE_SLOT_MAPPINGS:
            ours = {slot for slot, _ in self._custom_mappings}
            ours.update(event["name"] for event in turn.new_events if _is_slot(event))
        else:
            ours = {slot for slot, action in self._custom_mappings if action == name}
        mapped = {n for n, slot in self._domain.slots.items() if slot.mappings} | {REQUESTED_SLOT}
        is_opening = step is self._steps[0]
        slots = [
            event
            for event in step.results
            if _is_slot(event)
            and (event["name"] in ours or (is_opening and event["name"] not in mapped))
        ]
        if self._has_spoken or not is_opening:
            return slots
        self._has_spoken = True
        return [*(event for event in step.results if event["event"] == "bot"), *slots]


def _is_slot(event: Event, name: str | None = None) -> bool:
    return event["event"] == "slot" and name in (None, event["name"])


def _starts_loop(event: Event) -> bool:
    return event["event"] == "active_loop" and bool(event.get("name"))
