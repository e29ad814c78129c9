"""Stand in for actions, so that a test reaches outside the bot only where it asks to."""

from collections.abc import Sequence

from bothost import Action, BotError, Turn, events
from bothost.app import intercept
from bothost.events import Event
from bothost.interceptor import Interceptor
from bothost.turn import Model
from bothost_core_dst.actions.custom import Answer, events_of
from bothost_core_dst.names import BUILT_IN_ACTIONS
from bothost_workbench.testing.script import Stub, Stubs

# Listing the safe kinds, and not the others, covers the actions of plugins yet to be written.
SELF_CONTAINED = {"response", "retrieval", "text", "form", *BUILT_IN_ACTIONS}


class StubbedError(BotError):
    """A failure that the test asked for."""


class Stubber(Interceptor):
    """Takes over a started model's actions. Set `stubs` before each turn."""

    def __init__(self, model: Model, real_actions: bool) -> None:
        self.stubs: Stubs = {}
        self.failures: dict[str, Exception] = {}
        """Why each action failed. The turn itself keeps only the name."""
        self._real_actions = real_actions
        self._specs = model.context.blueprint.actions
        intercept(model, self)

    async def run(self, action: Action, turn: Turn) -> Sequence[Event]:
        name = action.name
        try:
            if stub := self.stubs.get(name):
                return _events(stub, turn)
            if name in self.stubs or self._real_actions or self._specs[name].type in SELF_CONTAINED:
                return await action.run(turn)
            raise BotError(
                "It has no stub, and was not run. "
                f"Under 'stubs', add '{name}: {{say: ...}}', or '{name}: real' to run it."
            )
        except Exception as error:
            self.failures[name] = error
            raise


def _events(stub: Stub, turn: Turn) -> list[Event]:
    if stub.error is not None:
        raise StubbedError(stub.error)
    texts = [{"text": text} for text in stub.say]
    responses = [{**stub.variables, "response": name} for name in stub.respond]
    slots = [events.slot(name, value) for name, value in stub.slots.items()]
    return events_of(turn, Answer([*slots, *stub.events], [*texts, *responses]))
