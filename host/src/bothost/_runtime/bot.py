"""A running bot: a model, a store and channels."""

import asyncio
import gc
import itertools
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Any, Self

from bothost._runtime.conversations import Conversations
from bothost._runtime.loop import respond
from bothost._runtime.model import Model, default_spec
from bothost._runtime.timers import Timers
from bothost.errors import BotError, Refusal
from bothost.jsonio import JsonObject
from bothost.limits import RateLimit
from bothost.messages import Incoming, Listener, Reply, check_owner, replies_in
from bothost.parts import Context, Part
from bothost.store import Store
from bothost.turn import Turn

if TYPE_CHECKING:
    from bothost.channel import Channel

SLOW_START_SECONDS = 10.0
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 60.0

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
        self.store = store
        self.channels = channels or {}
        limits = model.context.connections.limits
        self._conversations = Conversations(model, store, limits)
        self.observers = self._conversations.observers
        """Append a function to have it shown each turn after the commit. It must not block."""
        self.subscribers: dict[str, Callable[[JsonObject], Awaitable[None]]] = {}
        """What this process does with each topic that is `broadcast`."""
        self.refusals: Counter[int] = Counter()
        """How often clients were refused, by status, since the metrics last took the counts."""
        self._timers = Timers(self)
        self._rate = limits.messages_per_minute and RateLimit(limits.messages_per_minute)
        self._client = model.context.client
        self._running = AsyncExitStack()
        self._running_model = AsyncExitStack()
        self._swapping = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def model(self) -> Model:
        return self._conversations.model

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

    async def handle(self, message: Incoming, listener: Listener | None = None) -> list[Reply]:
        """Take one turn. It returns after the commit, or raises a `Refusal` with nothing stored."""
        async with self.admit(message.conversation_id) as turn:
            return await self.answer(turn, message, listener)

    def admit(self, conversation_id: str) -> AbstractAsyncContextManager[Turn]:
        """With `answer`, the halves of `handle`, for a channel that adds to the turn's commit."""
        if self._rate:
            self._rate.admit(conversation_id)
        return self._conversations.turn(conversation_id)

    async def answer(
        self, turn: Turn, message: Incoming, listener: Listener | None = None
    ) -> list[Reply]:
        """A message that was answered before gets those replies, and adds no event."""
        check_owner(turn.channel, message.channel)
        if message.message_id and turn.version:
            earlier = await self.store.answer(message.conversation_id, message.message_id)
            if earlier is not None:
                return replies_in(earlier)
        turn.message, turn.channel, turn.listener = message, message.channel, listener
        self._name_output(turn)
        start = len(turn.new_events)
        await respond(turn, turn.model.tracker.receive(turn, message))
        return replies_in(turn.new_events[start:])

    @asynccontextmanager
    async def conversation(self, conversation_id: str) -> AsyncIterator[Turn]:
        """Read or change any conversation, as its operator. The block's events are committed."""
        async with self._conversations.turn(conversation_id) as turn:
            self._name_output(turn)
            yield turn
        await self._timers.send_pushes(turn)

    def push(self, turn: Turn) -> None:
        """At the end of a `conversation` block: send its replies to the user, once committed."""
        self._timers.add_push(turn)

    async def broadcast(self, topic: str, notice: JsonObject) -> None:
        """Tell the `subscribers` of every process that serves this bot, this one included."""
        await self.store.broadcast({"topic": topic, "notice": notice})

    async def swap(self, model: Model) -> None:
        """Serve another model from the next turn on. If it cannot start, nothing changes."""
        async with self._swapping:
            started = await self._start_model(model)
            retired, self._running_model = self._running_model, started
            async with retired:
                await self._conversations.change_model(model)
            gc.unfreeze()  # the server froze what it had loaded, the previous model included
            gc.collect()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run work in the background until the bot stops. A failure is logged."""

        def finished(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                trace = None if isinstance(error, Refusal) else error
                logger.error("Background work failed: %s", error, exc_info=trace)

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(finished)

    async def _start_model(self, model: Model) -> AsyncExitStack:
        async with AsyncExitStack() as stack:
            stack.callback(model.understanding.close)
            await self.start_parts(model.parts, stack)
            return stack.pop_all()

    async def start_parts(self, parts: Iterable[Part], stack: AsyncExitStack) -> None:
        """Start parts as this bot's own. Closing the stack stops them."""
        for part in parts:
            part.context.bot, part.context.client = self, self._client
            await _start(part)
            stack.push_async_callback(part.stop)

    async def _keep_listening(self, channel: "Channel") -> None:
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
