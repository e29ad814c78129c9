"""Send things reliably: stored with a turn, sent in order, and retried."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Protocol, TypeVar

from bothost.client import HttpError
from bothost.errors import BotError, Conflict, Overloaded, StoreUnavailable
from bothost.jsonio import JsonObject
from bothost.messages import check_id
from bothost.store import Item
from bothost.turn import TIMER, Turn

T = TypeVar("T")

BUSY = (StoreUnavailable, Overloaded, Conflict)
"""The refusals that pass by themselves."""
BUSY_SECONDS = 0.5


class Rejected(BotError):
    """The receiver will never take this item, so it is logged and dropped."""


@dataclass(frozen=True, eq=False)
class Destination:
    """Somewhere to send items. Each conversation has its own queue for it."""

    name: str
    send: Callable[[Item], Awaitable[None]]
    """If it raises, it is called again later with the same item, unless the error `is_final`."""
    collect: Callable[[Turn], Awaitable[Iterable[JsonObject]]] | None = None
    """Shown each turn just before its commit. It returns the payloads to add."""
    _: KW_ONLY
    max_age: float | None = 24 * 3600
    """An item that still fails after so many seconds is dropped. With `None`, it never is."""
    timeout: float | None = 60
    """Seconds after which a call of `send` counts as failed."""

    def __post_init__(self) -> None:
        check_id(self.name, "destination's name")
        if self.name == TIMER:  # its queues would claim the reminders
            raise BotError(f"A destination cannot be called '{TIMER}'.")


class Outbox(Protocol):
    """`Bot.outbox`. Within a turn, use `Turn.enqueue`."""

    async def put(self, destination: str, conversation_id: str, *payloads: JsonObject) -> None:
        """Add items outside a turn, and return once they are durable."""

    def is_empty(self, destination: str, conversation_id: str) -> bool:
        """Whether a queue is known to be empty, without asking the store."""

    def check_room(self, destination: str, conversation_id: str) -> None:
        """Raise `Overloaded` if a sender that can wait should not add to a queue now."""


def is_final(error: Exception) -> bool:
    """Whether trying again is useless. A refused token is not final: the owner can replace it."""
    if isinstance(error, HttpError):
        return not error.temporary and error.status != 401
    return isinstance(error, Rejected)


async def retry_while_busy(attempt: Callable[[], Awaitable[T]]) -> T:
    """Try until the store and the bot have room for it."""
    while True:
        try:
            return await attempt()
        except BUSY:
            await asyncio.sleep(BUSY_SECONDS)
