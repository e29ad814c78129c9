"""Fire the timers that are due, such as reminders."""

import asyncio
import logging
import time

from bothost import handoff
from bothost.bot import Bot
from bothost.errors import Refusal
from bothost.store import Job
from bothost.turn import TIMER

POLL_SECONDS = 0.5
LEASE_SECONDS = 60.0
TIMERS_AT_ONCE = 100

logger = logging.getLogger("bothost")


class Timers:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._firing = 0

    async def watch(self) -> None:
        due: list[Job] = []
        while True:
            await asyncio.sleep(POLL_SECONDS if len(due) < TIMERS_AT_ONCE else 0.05)
            try:
                due = await self._claim()
            except Refusal as error:
                logger.debug("Timers wait for the store: %s", error)
                due = []
            for timer in due:
                self._bot.spawn(self._fire_counted(timer))

    async def _claim(self) -> list[Job]:
        """Half of the turns that may run at once are left for users."""
        store, limits = self._bot.store, self._bot.model.context.connections.limits
        room = min(TIMERS_AT_ONCE, (limits.concurrent_turns + 1) // 2 - self._firing)
        return await store.claim(TIMER, time.time(), LEASE_SECONDS, room) if room > 0 else []

    async def _fire_counted(self, timer: Job) -> None:
        self._firing += 1
        try:
            await self._fire(timer)
        finally:
            self._firing -= 1

    async def _fire(self, timer: Job) -> None:
        """A timer whose user this process cannot reach is left for one that can."""
        bot = self._bot
        if timer.name.startswith("bothost.push "):  # how version 0.1 kept a reply to be pushed
            destination = f"{timer.payload['channel']} outbox"
            await bot.outbox.put(destination, timer.conversation_id, timer.payload)
        else:
            async with bot.conversation(timer.conversation_id) as turn:
                if bot.channels and turn.channel not in (None, *bot.channels):
                    return
                if timer.name == handoff.TIMEOUT:
                    await handoff.time_out(bot, turn, timer)
                else:
                    await turn.respond(turn.model.tracker.wake(turn, timer))
                    bot.push(turn)
        await bot.store.finish(timer)
