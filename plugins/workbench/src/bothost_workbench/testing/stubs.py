"""Stand in for actions, so that a test reaches outside the bot only where it asks to."""

from collections.abc import Mapping, Sequence

from bothost import Action, BotError, Turn, events
from bothost.app import intercept
from bothost.events import Event
from bothost.interceptor import Interceptor
from bothost.turn import Model
from bothost_core_dst.actions.custom import Answer, events_of
from bothost_core_dst.names import BUILT_IN_ACTIONS
from bothost_workbench.testing.script import Stub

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
        self._specs = model.context.blueprint.actions
        intercept(model, self)

    async def run(self, action: Action, turn: Turn) -> Sequence[Event]:
        name = action.name
        try:
            if stub := self.stubs.get(name):
                return events_of(turn, stub if isinstance(stub, Answer) else _answer(stub))
            if (kind := self._specs[name].type) in self.needs_stub:
                raise BotError("It has no stub, though other actions have. Give it one too.")
            if name in self.stubs or self.runs_all or kind in SELF_CONTAINED:
                return await action.run(turn)
            raise BotError(
                "It has no stub, and was not run. "
                f"Under 'stubs', add '{name}: {{say: ...}}', or '{name}: real' to run it."
            )
        except Exception as error:
            self.failures[name] = error
            raise


def _answer(stub: Stub) -> Answer:
    if stub.error is not None:
        raise StubbedError(stub.error)
    texts = [{"text": text} for text in stub.say]
    responses = [{**stub.variables, "response": name} for name in stub.respond]
    slots = [events.slot(name, value) for name, value in stub.slots.items()]
    return Answer([*slots, *stub.events], [*texts, *responses])
