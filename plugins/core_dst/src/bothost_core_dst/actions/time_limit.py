"""End an action that takes too long."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bothost import BotError


@asynccontextmanager
async def time_limit(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds) as limit:
            yield
    except TimeoutError as error:
        if not limit.expired():
            raise
        raise BotError(f"It did not finish within its timeout of {seconds:g} s.") from error
