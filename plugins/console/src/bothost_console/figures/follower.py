"""Keep the index in step with the store, by comparing the two. No turn waits for any of this."""

import asyncio
import logging
import math
import time
from contextlib import suppress
from functools import partial

from bothost import Bot
from bothost.errors import Refusal
from bothost.store import Summary
from bothost_console.figures.counting import count
from bothost_console.figures.index import Counted, Index, Recount

PAGE = 500
READS_AT_ONCE = 25
LONG_LOG = 1_000
OVERLAP_SECONDS = 10
"""A commit's time is taken before it is stored, and perhaps by another machine's clock."""
PATIENCE_SECONDS = 0.4
SWEEP_SECONDS = 60
LONGEST_SWEEP_SECONDS = 3600
REST_FACTOR = 100
"""So that looking through a large store takes 1% of the time."""

logger = logging.getLogger("bothost")


class Follower:
    def __init__(self, bot: Bot, index: Index) -> None:
        self._bot, self._index = bot, index
        self._catching_up: asyncio.Task[None] | None = None
        self._changing = asyncio.Lock()

    async def refresh(self) -> bool:
        """Count the latest turns. Say whether all are counted, or else go on in the background."""
        if not self._catching_up or self._catching_up.done():
            self._catching_up = asyncio.create_task(self._catch_up())
        done, _ = await asyncio.wait([self._catching_up], timeout=PATIENCE_SECONDS)
        [(is_swept,)] = await self._index.read("SELECT is_swept FROM progress")
        return bool(done and is_swept)

    async def forget(self, conversation_id: str) -> None:
        try:
            async with self._changing:
                await self._index.forget([conversation_id])
        except Refusal as error:  # it is deleted all the same, and the next sweep notices
            logger.warning("The console still counts a deleted conversation. %s", error)

    async def stop(self) -> None:
        if self._catching_up:
            self._catching_up.cancel()
            await asyncio.wait([self._catching_up])

    async def sweep_if_due(self) -> None:
        """Compare all conversations, which also finds the old, the imported and the deleted."""
        began = time.time()
        claim = "UPDATE progress SET next_sweep = ? WHERE next_sweep NOT BETWEEN ? AND ?"
        latest = began + LONGEST_SWEEP_SECONDS  # one beyond that means that the clock was set back
        if await self._index.write(claim, began + SWEEP_SECONDS, began, latest):
            await self.sweep()

    async def sweep(self) -> None:
        began = time.time()
        seconds = await self._compare(-math.inf)
        rest = min(max(SWEEP_SECONDS, REST_FACTOR * seconds), LONGEST_SWEEP_SECONDS)
        finish = "UPDATE progress SET caught_up = max(caught_up, ?), next_sweep = ?, is_swept = 1"
        await self._index.write(finish, began, time.time() + rest)

    async def _catch_up(self) -> None:
        with suppress(Refusal):  # the next sweep reports it
            began = time.time()
            [(caught_up,)] = await self._index.read("SELECT caught_up FROM progress")
            await self._compare(min(caught_up, began) - OVERLAP_SECONDS)
            await self._index.write("UPDATE progress SET caught_up = ?", began)

    async def _compare(self, oldest: float) -> float:
        """From the newest back to a time. Return the seconds that it took, without the counting."""
        store, after, seconds = self._bot.store, None, 0.0
        while True:
            async with self._changing:
                began = time.monotonic()
                page = [s for s in await store.conversations(PAGE, after) if s.updated >= oldest]
                is_last = len(page) < PAGE
                span = oldest if is_last else page[-1].updated, after.updated if after else math.inf
                stored = {summary.conversation_id: summary for summary in page}
                counted = await self._index.counted(list(stored), *span)
                seconds += time.monotonic() - began
                await self._forget_deleted([name for name in counted if name not in stored])
                await self._count([s for s in page if _has_changed(s, counted)], counted)
            if is_last:
                return seconds
            after = page[-1]
            if oldest == -math.inf:  # the sweep is still this worker's
                await self._index.write(
                    "UPDATE progress SET next_sweep = ?", time.time() + SWEEP_SECONDS
                )

    async def _forget_deleted(self, unlisted: list[str]) -> None:
        """Some have only had another turn since the page was read."""
        for start in range(0, len(unlisted), READS_AT_ONCE):
            some = unlisted[start : start + READS_AT_ONCE]
            found = await asyncio.gather(*map(self._bot.store.summary, some))
            if gone := [name for name, summary in zip(some, found, strict=True) if not summary]:
                await self._index.forget(gone)

    async def _count(self, changed: list[Summary], counted: dict[str, Counted]) -> None:
        recounts: list[Recount] = []
        for start in range(0, len(changed), READS_AT_ONCE):
            some = changed[start : start + READS_AT_ONCE]
            recounts += await asyncio.gather(
                *(self._recount(each, counted.get(each.conversation_id)) for each in some)
            )
        if recounts:
            await self._index.save(recounts)

    async def _recount(self, summary: Summary, before: Counted | None) -> Recount:
        name, start = summary.conversation_id, before.last_position if before else 0
        log = await self._bot.store.events(name, start)
        if before and start and not (log and log[0].get("timestamp") == before.last_started):
            start, log = 0, await self._bot.store.events(name)  # it was deleted, and begun anew
        work = partial(count, log, start, self._bot.model.context)
        try:
            visits = await asyncio.to_thread(work) if len(log) > LONG_LOG else work()
            return Recount(summary, before, start, visits)
        except Exception:  # events that were posted may have any shape
            logger.exception("The console cannot count %r, and leaves it out.", name)
            return Recount(summary, before, 0, [])


def _has_changed(summary: Summary, counted: dict[str, Counted]) -> bool:
    before = counted.get(summary.conversation_id)
    return not before or (before.version, before.updated) != (summary.version, summary.updated)
