"""Calls that wait together are carried out together."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Generic, TypeVar

T = TypeVar("T")

LARGEST_BATCH = 512


class Batches(Generic[T]):
    """One batch at a time. `carry_out` returns a result or an exception for each of its items."""

    def __init__(self, carry_out: Callable[[list[T]], Awaitable[Sequence[Any]]]) -> None:
        self._carry_out = carry_out
        self._waiting: list[tuple[T, asyncio.Future[Any]]] = []
        self._working: asyncio.Task[None] | None = None

    def submit(self, item: T) -> asyncio.Future[Any]:
        """The item is carried out even if its caller stops waiting."""
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append((item, answer))
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        return answer

    async def finish(self) -> None:
        if self._working:
            await asyncio.wait([self._working])

    async def _work(self) -> None:
        while batch := self._waiting[:LARGEST_BATCH]:
            del self._waiting[:LARGEST_BATCH]
            try:
                outcomes = await self._carry_out([item for item, _ in batch])
            except Exception as error:
                outcomes = [error] * len(batch)
            for (_, answer), outcome in zip(batch, outcomes, strict=True):
                if answer.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    answer.set_exception(outcome)
                else:
                    answer.set_result(outcome)
