"""The limit on each conversation's messages a minute."""

import time
from collections import OrderedDict

from bothost.errors import Overloaded

REMEMBERED_SENDERS = 100_000


class RateLimit:
    """Lets each sender send a minute's messages at once, and earns them back over the minute."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._refilled_at: OrderedDict[str, float] = OrderedDict()

    def admit(self, sender: str) -> None:
        now = time.monotonic()
        refilled_at = max(self._refilled_at.get(sender, now), now) + 60 / self._per_minute
        if refilled_at - now > 60.001:
            raise Overloaded(f"The limit is {self._per_minute} messages a minute. Wait a moment.")
        self._refilled_at[sender] = refilled_at
        self._refilled_at.move_to_end(sender)
        if len(self._refilled_at) > REMEMBERED_SENDERS:
            self._refilled_at.popitem(last=False)
