"""Keep within a platform's rate limits."""

import asyncio
import time
from collections import OrderedDict


class Throttle:
    """Lets a short burst of calls pass for each key, and spaces out the rest."""

    def __init__(self, seconds_apart: float, burst: int = 1) -> None:
        self._apart = seconds_apart
        self._credit = seconds_apart * burst
        self._refilled_at: OrderedDict[object, float] = OrderedDict()

    async def wait(self, key: object = None) -> None:
        now, refilled_at = time.monotonic(), self._refilled_at
        while refilled_at and next(iter(refilled_at.values())) < now:
            refilled_at.popitem(last=False)
        refilled_at[key] = max(refilled_at.pop(key, now), now) + self._apart
        if (delay := refilled_at[key] - now - self._credit) > 0:
            await asyncio.sleep(delay)
