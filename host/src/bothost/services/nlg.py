"""The last word on how a response is phrased, found among `context.services("nlg")`."""

from abc import ABC, abstractmethod

from bothost.bot import BotPart
from bothost.events import BotEvent
from bothost.turn import Turn


class Nlg(BotPart, ABC):
    @abstractmethod
    async def phrase(self, turn: Turn, reply: BotEvent) -> BotEvent:
        """What to send for a reply that an action returned. On failure, return it as it is."""
