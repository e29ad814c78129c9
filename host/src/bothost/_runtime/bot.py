"""A running bot: a model, a store and channels."""

import asyncio
import gc
import itertools
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Any, Self, cast

from bothost._runtime.conversations import Conversations
from bothost._runtime.model import BuiltModel
from bothost._runtime.rate_limit import RateLimit
from bothost._runtime.timers import Timers
from bothost.bot import Bot, BotContext
from bothost.channel import Channel
from bothost.errors import BotError, Refusal
from bothost.jsonio import JsonObject
from bothost.messages import Incoming, Listener, Reply, check_owner, replies_in
from bothost.parts import Part
from bothost.store import Store
from bothost.turn import Model, Turn

SLOW_START_SECONDS = 10.0
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 60.0

logger = logging.getLogger("bothost")


class RunningBot(Bot):
    channels: dict[str, Channel]

    def __init__(
        self, model: Model, store: Store, channels: dict[str, Channel] | None = None
    ) -> None:
        self.store = store
        self.channels = channels or {}
        limits = model.context.connections.limits
        self._conversations = Conversations(model, store, limits)
        self.observers = self._conversations.observers
        self.subscribers = {}
        self.refusals = Counter()
        self._timers = Timers(self)
        self._rate = limits.messages_per_minute and RateLimit(limits.messages_per_minute)
        self._client = model.context.client
        self._running = AsyncExitStack()
        self._running_model = AsyncExitStack()
        self._swapping = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def model(self) -> BuiltModel:
        return cast(BuiltModel, self._conversations.model)

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._client.close)
            await _start(self.store)
            stack.push_async_callback(self.store.stop)
            self._running_model = await self._start_model(self.model)
            stack.push_async_callback(lambda: self._running_model.aclose())
            await self.start_parts(self.channels.values(), stack)
            stack.push_async_callback(self._cancel_tasks)
            self._running = stack.pop_all()
        self.store.on_broadcast = self._hear
        self.spawn(self._timers.watch())
        for channel in self.channels.values():
            self.spawn(self._keep_listening(channel))
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._running.aclose()

    def admit(self, conversation_id: str) -> AbstractAsyncContextManager[Turn]:
        if self._rate:
            self._rate.admit(conversation_id)
        return self._conversations.turn(conversation_id)

    async def answer(
        self, turn: Turn, message: Incoming, listener: Listener | None = None
    ) -> list[Reply]:
        check_owner(turn.channel, message.channel)
        if message.message_id and turn.version:
            earlier = await self.store.answer(message.conversation_id, message.message_id)
            if earlier is not None:
                return replies_in(earlier)
        turn.message, turn.channel, turn.listener = message, message.channel, listener
        self._name_output(turn)
        start = len(turn.new_events)
        await turn.respond(turn.model.tracker.receive(turn, message))
        return replies_in(turn.new_events[start:])

    @asynccontextmanager
    async def conversation(self, conversation_id: str) -> AsyncIterator[Turn]:
        async with self._conversations.turn(conversation_id) as turn:
            self._name_output(turn)
            yield turn
        await self._timers.send_pushes(turn)

    def push(self, turn: Turn) -> None:
        self._timers.add_push(turn)

    async def swap(self, model: Model) -> None:
        async with self._swapping:
            started = await self._start_model(model)
            retired, self._running_model = self._running_model, started
            async with retired:
                await self._conversations.change_model(model)
            gc.unfreeze()  # the server froze what it had loaded, the previous model included
            gc.collect()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:

        def finished(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                trace = None if isinstance(error, Refusal) else error
                logger.error("Background work failed: %s", error, exc_info=trace)

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(finished)

    @asynccontextmanager
    async def nested(self, model: Model) -> AsyncIterator[Bot]:
        bot = RunningBot(model, self.store)
        bot._client = self._client
        async with await bot._start_model(model):
            yield bot

    async def _start_model(self, model: Model) -> AsyncExitStack:
        assert isinstance(model, BuiltModel)
        async with AsyncExitStack() as stack:
            stack.callback(model.understanding.close)
            await self.start_parts(model.parts, stack)
            return stack.pop_all()

    async def start_parts(self, parts: Iterable[Part], stack: AsyncExitStack) -> None:
        """Start parts as this bot's own. Closing the stack stops them."""
        for part in parts:
            context = cast(BotContext, part.context)
            context.bot, context.client = self, self._client
            await _start(part)
            stack.push_async_callback(part.stop)

    async def _keep_listening(self, channel: Channel) -> None:
        pause = FIRST_PAUSE_SECONDS
        while True:
            try:
                return await channel.listen(self)
            except Exception as error:
                trace = None if isinstance(error, BotError) else error
                message = "The channel '%s' stopped listening, and tries again in %g s: %s"
                logger.error(message, channel.name, pause, error, exc_info=trace)
            await asyncio.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    def _name_output(self, turn: Turn) -> None:
        channel = self.channels.get(turn.channel or "")
        turn.output_name = (channel and channel.output_name) or turn.channel

    def _hear(self, message: JsonObject) -> None:
        async def notify() -> None:
            if subscriber := self.subscribers.get(message["topic"]):
                await subscriber(message["notice"])

        self.spawn(notify())

    async def _cancel_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


async def _start(part: Part) -> None:
    """With no time limit, since a start may index documents. But a long wait is explained."""

    async def keep_telling() -> None:
        started = time.monotonic()
        for round_ in itertools.count():
            await asyncio.sleep(SLOW_START_SECONDS * 2**round_)
            waited = time.monotonic() - started
            logger.warning("Still waiting for '%s' to start, after %.0f s.", part.name, waited)

    telling = asyncio.create_task(keep_telling())
    try:
        await part.start()
    finally:
        telling.cancel()
