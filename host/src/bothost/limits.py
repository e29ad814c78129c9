"""How much a bot takes on, from the `limits` section. Past a limit, a turn is refused at once."""

import time
from collections import OrderedDict

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt

from bothost.errors import Overloaded

REMEMBERED_SENDERS = 100_000


class Limits(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    turn_seconds: PositiveFloat = 120
    """After this, whichever part is at work has failed, and the user gets the apology."""
    concurrent_turns: PositiveInt = 2_000
    waiting_turns: PositiveInt = 128
    """In one conversation."""
    messages_per_minute: PositiveInt | None = None
    """In one conversation."""


class RateLimit:
    """Lets each sender send a minute's messages at once, and earns them back over the minute."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._rested_at: OrderedDict[str, float] = OrderedDict()

    def admit(self, sender: str) -> None:
        now = time.monotonic()
        rested_at = max(self._rested_at.get(sender, now), now) + 60 / self._per_minute
        if rested_at - now > 60.001:
            raise Overloaded(f"The limit is {self._per_minute} messages a minute. Wait a moment.")
        self._rested_at[sender] = rested_at
        self._rested_at.move_to_end(sender)
        if len(self._rested_at) > REMEMBERED_SENDERS:
            self._rested_at.popitem(last=False)
