"""Find out which of a recording's results a test needs, because it cannot make them itself."""

from collections.abc import Awaitable, Sequence
from contextlib import suppress
from typing import NoReturn

from bothost import Action, Policy, Proposal, Turn, View
from bothost.events import Event
from bothost.services.chat import ChatFailed
from bothost.turn import Model
from bothost_workbench.history.recording import (
    EXECUTER_RESULT,
    FAILURE,
    REJECTED,
    Step,
    written_text,
)
from bothost_workbench.replay.playback import Playback
from bothost_workbench.testing.offline import (
    STOPPABLE_ACTIONS,
    ReachesOutside,
    guard_exits,
    offline,
    stop_if_offline,
)


class MinimalPlayback(Playback):
    """Runs each part as an offline test would. The recording stands in only where that fails."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        guard_exits(model)

    async def chat(self, *call: object) -> NoReturn:
        stop_if_offline("a chat model")
        raise ChatFailed("Saving a test calls no LLM.")

    async def interrupt(self, policy: Policy, view: View) -> Proposal | None:
        return await self._ask(policy, policy.interrupt(view))

    async def propose(self, policy: Policy, view: View) -> Proposal | None:
        return await self._ask(policy, policy.propose(view))

    async def _ask(self, policy: Policy, answer: Awaitable[Proposal | None]) -> Proposal | None:
        with suppress(ReachesOutside), offline():
            return await answer
        match self._unused:
            case [loop, taken, *_] if (
                loop.head["event"] == REJECTED and taken.policy == policy.name
            ):
                del self._unused[0]
        # A failure does not record who chose the action.
        is_next = any(
            s.policy == policy.name or s.head["event"] == FAILURE for s in self._unused[:1]
        )
        proposal = self._recorded_choice() if is_next else None
        self.choices.append((policy.name, proposal))
        return proposal

    async def _run_itself(self, action: Action, turn: Turn) -> Sequence[Event] | None:
        if self._specs[action.name].type not in STOPPABLE_ACTIONS:
            return await super()._run_itself(action, turn)
        given, recorded = len(self.given), None if self._depth else self._running
        with suppress(ReachesOutside), offline(), self._nested():
            events = await action.run(turn)
            # What depends on chance or on the clock would not pass again.
            if recorded is None or self._outcome(events) == self._outcome(recorded.returned):
                return events
        del self.given[given:]
        return None

    def _share(self, name: str, step: Step, turn: Turn) -> list[Event]:
        if self._specs[name].type == "llm_execute":
            return [event for event in step.returned if event["event"] == EXECUTER_RESULT]
        return super()._share(name, step, turn)

    def _outcome(self, events: Sequence[Event]) -> object:
        def said(reply: Event) -> object:
            name = (reply.get("metadata") or {}).get("utter_action")
            return name if name in self._domain.responses else written_text(reply)

        slots = {event["name"]: event.get("value") for event in events if event["event"] == "slot"}
        return slots, [said(event) for event in events if event["event"] == "bot"]
