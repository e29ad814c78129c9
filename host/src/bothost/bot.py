"""A running bot: a model, a store and channels."""

import asyncio
import gc
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Any, Self

from bothost.conversations import Conversations
from bothost.errors import Forbidden, Refusal
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.limits import RateLimit
from bothost.loop import respond
from bothost.messages import Incoming, Listener, Reply, replies_in
from bothost.model import Model, default_spec
from bothost.parts import Context, Part
from bothost.store import Job, Store
from bothost.turn import Turn

if TYPE_CHECKING:
    from bothost.channel import Channel

TIMER = "timer"
TIMER_POLL_SECONDS = 0.5
TIMER_LEASE_SECONDS = 60.0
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
        self.store = store
        self.channels = channels or {}
        limits = model.context.connections.limits
        self._conversations = Conversations(model, store, limits)
        self.observers = self._conversations.observers
        """Append a function to have it shown each turn after the commit. It must not block."""
        self.subscribers: dict[str, Callable[[JsonObject], Awaitable[None]]] = {
            "replies": self._deliver_here
        }
        """What this process does with each topic that is `broadcast`."""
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
            await self.store.start()
            stack.push_async_callback(self.store.stop)
            self._running_model = await self._start_model(self.model)
            stack.push_async_callback(lambda: self._running_model.aclose())
            await self.start_parts(self.channels.values(), stack)
            stack.push_async_callback(self._cancel_tasks)
            self._running = stack.pop_all()
        self.store.on_broadcast = self._hear
        self.spawn(self._watch_timers())
        for channel in self.channels.values():
            self.spawn(channel.listen(self))
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._running.aclose()

    async def handle(self, message: Incoming, listener: Listener | None = None) -> list[Reply]:
        """Take one turn. It returns after the commit, or raises a `Refusal` with nothing stored."""
        if self._rate:
            self._rate.admit(message.conversation_id)
        async with self._conversations.turn(message.conversation_id) as turn:
            if turn.channel not in (None, message.channel):
                raise Forbidden("This conversation belongs to another channel.")
            if message.message_id and turn.version:
                answer = await self.store.answer(message.conversation_id, message.message_id)
                if answer is not None:
                    return replies_in(answer)
            turn.message, turn.channel, turn.listener = message, message.channel, listener
            self._name_output(turn)
            await respond(turn, turn.model.tracker.receive(turn, message))
        return turn.replies

    @asynccontextmanager
    async def conversation(self, conversation_id: str) -> AsyncIterator[Turn]:
        """Read or change any conversation, as its operator. The block's events are committed."""
        async with self._conversations.turn(conversation_id) as turn:
            self._name_output(turn)
            yield turn

    async def deliver(self, turn: Turn) -> None:
        """Send a committed turn's replies to its user, who is not waiting on a request."""
        said = [event for event in turn.new_events if event["event"] == "bot"]
        if said and (channel := self.channels.get(turn.channel or "")):
            notice = {"channel": turn.channel, "conversation": turn.conversation_id, "said": said}
            await (
                self.broadcast("replies", notice)
                if channel.holds_sockets
                else self._deliver_here(notice)
            )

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
            await part.start()
            stack.push_async_callback(part.stop)

    def _name_output(self, turn: Turn) -> None:
        channel = self.channels.get(turn.channel or "")
        turn.output_name = (channel and channel.output_name) or turn.channel

    def _hear(self, message: JsonObject) -> None:
        async def notify() -> None:
            if subscriber := self.subscribers.get(message["topic"]):
                await subscriber(message["notice"])

        self.spawn(notify())

    async def _deliver_here(self, notice: JsonObject) -> None:
        said: list[Event] = notice["said"]
        if channel := self.channels.get(notice["channel"]):
            await channel.deliver(notice["conversation"], replies_in(said))

    async def _cancel_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _watch_timers(self) -> None:
        due: list[Job] = []
        while True:
            await asyncio.sleep(TIMER_POLL_SECONDS if len(due) < TIMERS_AT_ONCE else 0.05)
            try:
                due = await self.store.claim(
                    TIMER, time.time(), TIMER_LEASE_SECONDS, TIMERS_AT_ONCE
                )
            except Refusal as error:
                logger.debug("Timers wait for the store: %s", error)
                due = []
            for timer in due:
                self.spawn(self._fire(timer))

    async def _fire(self, timer: Job) -> None:
        async with self.conversation(timer.conversation_id) as turn:
            if self.channels and turn.channel not in (None, *self.channels):
                return  # a process that can reach this user will claim it
            await respond(turn, turn.model.tracker.wake(turn, timer))
        await self.deliver(turn)
        await self.store.finish(timer)
