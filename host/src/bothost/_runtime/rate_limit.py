"""The limit on each conversation's messages a minute."""

import time
from collections import OrderedDict

from bothost.errors import Overloaded

REMEMBERED_SENDERS = 100_000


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
