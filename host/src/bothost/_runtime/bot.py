"""A running bot: a model, a store and channels."""

import asyncio
import gc
import itertools
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from copy import copy
from typing import Any, Self, cast

from bothost import handoff, sign_in
from bothost._runtime import aliases
from bothost._runtime.conversations import Conversations
from bothost._runtime.handoffs import webhook_destinations
from bothost._runtime.model import BuiltModel
from bothost._runtime.outbox import StoredOutbox
from bothost._runtime.pushes import push_destinations
from bothost._runtime.rate_limit import RateLimit
from bothost._runtime.timers import Timers
from bothost.bot import Bot, BotContext, BotPart
from bothost.channel import Channel
from bothost.errors import BotError, Forbidden, Refusal
from bothost.jsonio import JsonObject
from bothost.messages import Incoming, Listener, Reply, replies_in
from bothost.outbox import Destination
from bothost.parts import Part
from bothost.store import Store
from bothost.threads import cancel_all
from bothost.turn import Model, Turn

SLOW_START_SECONDS = 10.0
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 60.0

logger = logging.getLogger("bothost")


class RunningBot(Bot):
    channels: dict[str, Channel]
    outbox: StoredOutbox
    _channel: str | None = None
    """Set in the shallow copy that each channel is given."""

    def __init__(
        self, model: Model, store: Store, channels: dict[str, Channel] | None = None
    ) -> None:
        self.store = store
        self.channels = channels or {}
        limits = model.context.connections.limits
        self.outbox = StoredOutbox(store, limits)
        self._conversations = Conversations(model, store, limits, self.outbox)
        self.observers = self._conversations.observers
        self.before_commit, self.after_delete = self._conversations.before_commit, []
        if logger.isEnabledFor(logging.DEBUG):
            self.observers.append(_log_turn)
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
            self._running_model.push_async_exit(await self._start_model(self.model))
            stack.push_async_exit(self._running_model)
            webhooks = list(webhook_destinations(self.model.context))
            await stack.enter_async_context(self.outbox.serving(webhooks))
            await self.start_parts(self.channels.values(), stack)
            stack.push_async_callback(cancel_all, self._tasks)
            stack.push_async_callback(self.outbox.drain)
            self._running = stack.pop_all()
        self.store.on_broadcast = self._hear
        self.spawn(self._timers.watch())
        for channel in self.channels.values():
            self.spawn(self._keep_listening(channel))
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._running.aclose()

    def admit(
        self, conversation_id: str, channel: str | None = None
    ) -> AbstractAsyncContextManager[Turn]:
        channel = channel or self._channel
        if self._rate:
            self._rate.admit(f"{channel}\0{conversation_id}")
        return self._conversations.turn(conversation_id, channel)

    async def answer(
        self, turn: Turn, message: Incoming, listener: Listener | None = None
    ) -> list[Reply]:
        if turn.channel not in (None, message.channel):
            raise Forbidden("This conversation belongs to another channel.")
        if self._channel:
            sign_in.check_owner(turn.conversation_id, message.claims)
        if message.message_id and turn.version:
            earlier = await self.store.answer(turn.conversation_id, message.message_id)
            if earlier is not None:
                return await handoff.sent_with(turn, earlier) + replies_in(earlier)
        turn.message, turn.channel, turn.listener = message, message.channel, listener
        source = self.channels.get(self._channel or message.channel)
        turn.trusts_payloads = source is None or source.trusts_payloads
        self._name_output(turn)
        if message.claims != sign_in.claims_of(turn.state):
            await turn.record(sign_in.signed_in(message.claims))
        unsent, start = await handoff.take_unsent(turn), len(turn.new_events)
        await turn.respond(turn.model.tracker.receive(turn, message))
        await handoff.settle(turn)
        return unsent + replies_in(turn.new_events[start:])

    @asynccontextmanager
    async def conversation(
        self, conversation_id: str, channel: str | None = None
    ) -> AsyncIterator[Turn]:
        own_id = await self.resolve(conversation_id, channel)
        if own_id != conversation_id and await self.store.summary(own_id):
            conversation_id = own_id
        async with self._conversations.turn(conversation_id) as turn:
            self._name_output(turn)
            yield turn

    async def resolve(self, external_id: str, channel: str | None = None) -> str:
        channel = channel or self._channel
        return await self._conversations.resolve(external_id, channel) if channel else external_id

    async def external_id(self, conversation_id: str) -> str:
        return await aliases.external_id(self.store, conversation_id)

    async def swap(self, model: Model) -> None:
        async with self._swapping:
            started = await self._start_model(model)
            retired = self._running_model.pop_all()
            self._running_model.push_async_exit(started)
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
        destinations: list[Destination] = []
        for part in parts:
            bot = self
            if isinstance(part, Channel):
                part.context, bot = copy(part.context), copy(self)
                bot._channel = part.name
            context = cast(BotContext, part.context)
            context.bot, context.client = bot, self._client
            await _start(part)
            stack.push_async_callback(part.stop)
            destinations += part.destinations() if isinstance(part, BotPart) else ()
            destinations += push_destinations(self, part) if isinstance(part, Channel) else ()
        await stack.enter_async_context(self.outbox.serving(destinations))

    async def _keep_listening(self, channel: Channel) -> None:
        pause = FIRST_PAUSE_SECONDS
        while True:
            try:
                return await channel.listen(channel.context.bot)
            except Exception as error:
                trace = None if isinstance(error, BotError) else error
                message = "The channel '%s' stopped listening, and tries again in %g s: %s"
                logger.error(message, channel.name, pause, error, exc_info=trace)
            await asyncio.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    def _name_output(self, turn: Turn) -> None:
        channel = self.channels.get(turn.channel or "")
        turn.output_name = (channel and channel.output_name) or turn.channel
        turn.escape = channel.escape if channel else None

    def _hear(self, message: JsonObject) -> None:
        async def notify() -> None:
            if subscriber := self.subscribers.get(message["topic"]):
                await subscriber(message["notice"])

        self.spawn(notify())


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


def _log_turn(turn: Turn) -> None:
    """Names only: texts and values may be private."""
    steps = [
        f"{event['event']} {name}"
        for event in turn.new_events
        if (name := event.get("name") or event.get("parse_data", {}).get("intent", {}).get("name"))
    ]
    about = {"conversation_id": turn.conversation_id}
    logger.debug("%r: %s", turn.conversation_id, ", ".join(steps), extra=about)
