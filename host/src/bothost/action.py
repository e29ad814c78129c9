"""The part that does something in a turn."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from bothost.bot import BotPart
from bothost.dialogue import View
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.turn import Turn

ARGUMENTS = "action.arguments"


class Action(BotPart, ABC):
    parameters: Mapping[str, str] = {}
    """What whoever chooses the action may pass to it, each with a description."""

    @abstractmethod
    async def run(self, turn: Turn) -> Sequence[Event]:
        """Do the work and return what happened. Raise `BotError` to fail without a traceback."""

    async def takes_message(self, view: View) -> bool:
        """While its frame waits: whether the last message may be its answer, or a repair.

        If not, a flow or the documents may take the message, and the action then asks again.
        """
        return True

    def arguments(self, turn: Turn) -> JsonObject:
        """The values for its `parameters` that came with this run. They are not checked."""
        for event in reversed(turn.new_events):
            if event["event"] == "action":
                break
            if event["event"] == ARGUMENTS:
                return {k: v for k, v in event["values"].items() if k in self.parameters}
        return {}


def pass_arguments(values: JsonObject) -> Event:
    """Put this among a proposal's events."""
    return {"event": ARGUMENTS, "values": values}
