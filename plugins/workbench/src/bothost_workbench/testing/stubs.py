"""Stand in for actions, so that a test reaches outside the bot only where it asks to."""

from collections.abc import Awaitable, Mapping, Sequence
from contextlib import suppress

from bothost import Action, BotError, Policy, Proposal, Turn, View, events
from bothost.app import intercept
from bothost.events import Event
from bothost.interceptor import Chat, Interceptor
from bothost.services.chat import ChatAnswer, ChatFailed, ChatModel, ChatRequest, OnDelta
from bothost.turn import Model
from bothost_core_dst.actions.custom import Answer, events_of
from bothost_core_dst.names import BUILT_IN_ACTIONS
from bothost_core_dst.wire import accept_event
from bothost_workbench.testing.offline import (
    STOPPABLE_ACTIONS,
    ReachesOutside,
    guard_exits,
    offline,
    stop_if_offline,
)
from bothost_workbench.testing.script import Choice, Stub

# Listing the safe kinds, and not the others, covers the actions of plugins yet to be written.
SELF_CONTAINED = {"response", "retrieval", "text", "form", "flow_default", *BUILT_IN_ACTIONS}


class StubbedError(BotError):
    """A failure that the test asked for."""


class Stubber(Interceptor):
    """Takes over a started model's actions. Set `stubs` before each turn."""

    def __init__(self, model: Model) -> None:
        self.stubs: Mapping[str, Stub | Answer | None] = {}
        self.failures: dict[str, Exception] = {}
        """Why each action failed. The turn itself keeps only the name."""
        self.runs_all = False
        """Whether actions that have no stub run, unless their type `needs_stub`."""
        self.needs_stub: set[str] = set()
        self.is_offline = False
        """Whether no chat model is called. A policy that needs one takes the next of `choices`."""
        self.choices: list[Choice] = []
        self._specs = model.context.blueprint.actions
        guard_exits(model)
        intercept(model, self)

    async def chat(
        self, model: ChatModel, real: Chat, request: ChatRequest, on_delta: OnDelta | None
    ) -> ChatAnswer:
        stop_if_offline(f"the model '{model.name}'")
        if self.is_offline:
            raise ChatFailed("An offline test calls no model.")
        return await real(request, on_delta)

    async def interrupt(self, policy: Policy, view: View) -> Proposal | None:
        return await self._ask(policy, policy.interrupt(view))

    async def propose(self, policy: Policy, view: View) -> Proposal | None:
        return await self._ask(policy, policy.propose(view))

    async def _ask(self, policy: Policy, answer: Awaitable[Proposal | None]) -> Proposal | None:
        with suppress(ReachesOutside), offline(self.is_offline):
            return await answer
        if not (choice := next((c for c in self.choices if c.policy == policy.name), None)):
            return None
        self.choices.remove(choice)
        before = [*map(accept_event, choice.events)]
        return (
            Proposal(choice.action, hidden=choice.hidden, events=before) if choice.action else None
        )

    async def run(self, action: Action, turn: Turn) -> Sequence[Event]:
        name = action.name
        try:
            if stub := self.stubs.get(name):
                return events_of(turn, stub if isinstance(stub, Answer) else _answer(stub))
            if (kind := self._specs[name].type) in self.needs_stub:
                raise BotError("It has no stub, though other actions have. Give it one too.")
            if name in self.stubs or self.runs_all or kind in SELF_CONTAINED:
                with offline(False):  # it may be part of an action that is
                    return await action.run(turn)
            if kind not in STOPPABLE_ACTIONS:
                raise _no_stub(name, "was not run")
            try:
                with offline():
                    return await action.run(turn)
            except ReachesOutside as needed:
                raise _no_stub(name, f"needs {needed}") from None
        except Exception as error:
            self.failures[name] = error
            raise


def _no_stub(name: str, outcome: str) -> BotError:
    advice = f"Under 'stubs', add '{name}: {{say: ...}}', or '{name}: real' to run it."
    return BotError(f"It has no stub, and {outcome}. {advice}")


def _answer(stub: Stub) -> Answer:
    if stub.error is not None:
        raise StubbedError(stub.error)
    texts = [{"text": text} for text in stub.say]
    responses = [{**stub.variables, "response": name} for name in stub.respond]
    slots = [events.slot(name, value) for name, value in stub.slots.items()]
    return Answer([*slots, *stub.events], [*texts, *responses])
