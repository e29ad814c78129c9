"""Keep within a platform's rate limits."""

import asyncio
import time
from collections import OrderedDict


class Throttle:
    """Lets a short burst of calls pass for each key, and spaces out the rest."""

    def __init__(self, seconds_apart: float, burst: int = 1) -> None:
        self._apart = seconds_apart
        self._credit = seconds_apart * burst
        self._rested_at: OrderedDict[object, float] = OrderedDict()

    async def wait(self, key: object = None) -> None:
        now, rested_at = time.monotonic(), self._rested_at
        while rested_at and next(iter(rested_at.values())) < now:
            rested_at.popitem(last=False)
        rested_at[key] = max(rested_at.pop(key, now), now) + self._apart
        if (delay := rested_at[key] - now - self._credit) > 0:
            await asyncio.sleep(delay)
