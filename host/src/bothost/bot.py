"""A running bot: a model, a store and channels."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Any, Self

from bothost.conversations import Conversations
from bothost.errors import Forbidden, Refusal
from bothost.loop import respond
from bothost.messages import Incoming, Listener, Reply, replies_in
from bothost.model import Model, default_spec
from bothost.parts import Context
from bothost.store import Job, Store
from bothost.turn import Turn

if TYPE_CHECKING:
    from bothost.channel import Channel

TIMER = "timer"
TIMER_POLL_SECONDS = 0.5
TIMER_LEASE_SECONDS = 300.0
TIMERS_AT_ONCE = 100

logger = logging.getLogger("bothost")


def connect_store(context: Context) -> Store:
    store: Store = context.connect(
        "stores", context.connections.store or default_spec(context, "stores")
    )
    return store


class Bot:
    """Use it as an async context manager, which starts and stops all of its parts."""

    def __init__(
        self, model: Model, store: Store, channels: "dict[str, Channel] | None" = None
    ) -> None:
        self.model = model
        self.store = store
        model.context.bot = self
        self.channels = channels or {}
        self._conversations = Conversations(model, store)
        self._running = AsyncExitStack()
        self._tasks: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            stack.callback(self.model.understanding.close)
            stack.push_async_callback(self.model.context.close_http)
            for part in [self.store, *self.model.parts, *self.channels.values()]:
                await part.start()
                stack.push_async_callback(part.stop)
            stack.push_async_callback(self._cancel_tasks)
            self._running = stack.pop_all()
        self.spawn(self._watch_timers())
        for channel in self.channels.values():
            self.spawn(channel.listen(self))
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._running.aclose()

    async def handle(self, message: Incoming, listener: Listener | None = None) -> list[Reply]:
        """Take one turn. It returns after the commit, or raises a `Refusal` with nothing stored."""
        async with self._conversations.turn(message.conversation_id) as turn:
            if turn.channel not in (None, message.channel):
                raise Forbidden("This conversation belongs to another channel.")
            if message.message_id and turn.version:
                answer = await self.store.answer(message.conversation_id, message.message_id)
                if answer is not None:
                    return replies_in(answer)
            turn.message, turn.channel, turn.listener = message, message.channel, listener
            self._name_output(turn)
            await respond(turn, self.model.tracker.receive(turn, message))
        return turn.replies

    @asynccontextmanager
    async def conversation(self, conversation_id: str) -> AsyncIterator[Turn]:
        """Read or change any conversation, as its operator. The block's events are committed."""
        async with self._conversations.turn(conversation_id) as turn:
            self._name_output(turn)
            yield turn

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run work in the background until the bot stops. A failure is logged."""

        def finished(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                logger.error("Background work failed: %s", error, exc_info=error)

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(finished)

    def _name_output(self, turn: Turn) -> None:
        channel = self.channels.get(turn.channel or "")
        turn.output_name = (channel and channel.output_name) or turn.channel

    async def _cancel_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _watch_timers(self) -> None:
        while True:
            await asyncio.sleep(TIMER_POLL_SECONDS)
            try:
                due = await self.store.claim(
                    TIMER, time.time(), TIMER_LEASE_SECONDS, TIMERS_AT_ONCE
                )
            except Refusal as error:
                logger.debug("Timers wait for the store: %s", error)
                continue
            for timer in due:
                self.spawn(self._fire(timer))

    async def _fire(self, timer: Job) -> None:
        async with self.conversation(timer.conversation_id) as turn:
            await respond(turn, self.model.tracker.wake(turn, timer))
        await self.store.finish(timer)
        if turn.replies and (channel := self.channels.get(turn.channel or "")):
            await channel.deliver(timer.conversation_id, turn.replies)
