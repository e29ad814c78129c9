"""What a bot does when no request is waiting: it fires timers, and pushes replies to users."""

import asyncio
import logging
import time
import uuid
from typing import cast

from bothost.bot import Bot
from bothost.channel import Channel
from bothost.errors import Refusal, StoreUnavailable
from bothost.jsonio import JsonObject
from bothost.messages import replies_in
from bothost.store import Job
from bothost.turn import TIMER, Turn

POLL_SECONDS = 0.5
LEASE_SECONDS = 60.0
TIMERS_AT_ONCE = 100
_PUSH = "bothost.push"

logger = logging.getLogger("bothost")


class Timers:
    """A push is a timer too. It is committed with its turn, and fires only if it was not sent."""

    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._firing = 0
        self._sent: list[Job] = []
        """Pushes whose jobs an outage has left in the store."""
        bot.subscribers[_PUSH] = self._deliver_here

    def add_push(self, turn: Turn) -> None:
        said = [event for event in turn.new_events if event["event"] == "bot"]
        if said and turn.channel in self._bot.channels:
            name, due = f"{_PUSH} {uuid.uuid4().hex}", time.time() + LEASE_SECONDS
            notice = {"channel": turn.channel, "conversation": turn.conversation_id, "said": said}
            turn.jobs[name] = Job(turn.conversation_id, name, TIMER, due, notice)

    async def send_pushes(self, committed: Turn) -> None:
        for job in committed.jobs.values():
            if job and job.name.startswith(_PUSH):
                await self._push(job)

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
        while self._sent:
            await store.cancel(self._sent[0].conversation_id, self._sent[0].name)
            del self._sent[0]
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
        if timer.name.startswith(_PUSH):
            if timer.payload["channel"] in bot.channels:
                await self._push(timer)
            return
        async with bot.conversation(timer.conversation_id) as turn:
            if bot.channels and turn.channel not in (None, *bot.channels):
                return
            await turn.respond(turn.model.tracker.wake(turn, timer))
            bot.push(turn)
        await bot.store.finish(timer)

    async def _push(self, job: Job) -> None:
        bot, notice = self._bot, job.payload
        try:
            if cast(Channel, bot.channels[notice["channel"]]).holds_sockets:
                await bot.broadcast(_PUSH, notice)
            else:
                await self._deliver_here(notice)
        except StoreUnavailable as error:
            logger.debug("A reply waits for the store: %s", error)
            return
        except Exception:  # it might fail for ever
            logger.exception("%s drops a reply in %r", notice["channel"], job.conversation_id)
        try:
            await bot.store.cancel(job.conversation_id, job.name)
        except StoreUnavailable:
            self._sent.append(job)

    async def _deliver_here(self, notice: JsonObject) -> None:
        if channel := self._bot.channels.get(notice["channel"]):
            await cast(Channel, channel).deliver(notice["conversation"], replies_in(notice["said"]))
