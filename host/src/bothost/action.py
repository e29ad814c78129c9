"""The part that does something in a turn."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from bothost.bot import BotPart
from bothost.events import Event
from bothost.turn import Turn


class Action(BotPart, ABC):
    @abstractmethod
    async def run(self, turn: Turn) -> Sequence[Event]:
        """Do the work and return what happened. Raise `BotError` to fail without a traceback."""
