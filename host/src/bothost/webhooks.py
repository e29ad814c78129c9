"""The base of channels whose platform calls a webhook, and takes replies through its own API."""

import asyncio
import base64
import logging
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

import msgspec
from aiohttp import web

from bothost.bot import Bot
from bothost.channel import Channel, webhook_routes
from bothost.client import retrying
from bothost.errors import BotError, Refusal
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.messages import Incoming, Reply, replies_in
from bothost.outbox import BUSY, Destination, Rejected, is_final
from bothost.store import Item
from bothost.turn import Turn

T = TypeVar("T")

IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
MAX_IMAGE_BYTES = 2 * 2**20
IMAGE_RETRIES = 4
ACKNOWLEDGE_SECONDS = 1.0
"""How long a webhook waits for its turn. Slack gives up after 3 seconds."""

logger = logging.getLogger("bothost")


class Image(NamedTuple):
    """A user's image that the platform holds."""

    media_type: str
    reference: str
    """What `download` needs to fetch it."""


class ApiCall(msgspec.Struct):
    """One request to the platform. It is stored, so it must hold no credential."""

    body: JsonObject
    method: str = ""
    """Which of the platform's methods to call, if it has several."""
    fallback: "ApiCall | None" = msgspec.field(default=None, name="otherwise")
    """What to send if the platform rejects this."""


class WebhookChannel(Channel, ABC):
    """Each message is stored before it is acknowledged, handled once, and answered in order."""

    authenticates = False
    """Whether `webhook` checks a secret, so that the host need not check the Host and Origin."""
    refuses_floods = False
    """Whether `receive` may raise `Overloaded`, for a sender that is sure to try again."""
    _last_turn_was_quick = True

    @abstractmethod
    async def webhook(self, request: web.Request) -> web.Response:
        """Check that a request is the platform's, `receive` its messages, and acknowledge it."""

    @abstractmethod
    def render(self, recipient: str, reply: Reply, metadata: JsonObject) -> Iterable[ApiCall]:
        """The calls that one reply becomes. `metadata` is that of the user's last message."""

    @abstractmethod
    async def send(self, call: ApiCall, key: str) -> None:
        """Make a call. If it raises, it is tried again with the same key, as the outbox decides."""

    async def download(self, reference: str) -> bytes:
        raise Rejected("This channel takes no images.")

    @cached_property
    def open_paths(self) -> frozenset[str]:  # type: ignore[override]
        routes = webhook_routes(self.name, self.webhook) if self.authenticates else ()
        return frozenset(route.path for route in routes)

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        return webhook_routes(self.name, self.webhook)

    def destinations(self) -> Iterable[Destination]:
        yield Destination(f"{self.name} inbox", self._handle, max_age=None, timeout=None)
        # A send may wait long for the platform's rate limit, and the client has its own timeout.
        yield Destination(f"{self.name} outbox", self._send, self._collect, timeout=None)

    async def receive(
        self, message: Incoming, images: Sequence[Image] = (), *, wait: bool = True
    ) -> None:
        """Return once the message's turn is stored, or else the message itself.

        Without `wait` it is always the latter, for a caller that has more messages in hand.
        """
        bot, inbox = self.context.bot, f"{self.name} inbox"
        if message.message_id is None:
            message = replace(message, message_id=uuid.uuid4().hex)
        conversation_id = await bot.resolve(message.conversation_id)
        if self.refuses_floods:
            bot.outbox.check_room(inbox, conversation_id)
        may_skip_inbox = (
            wait
            and not images
            and self._last_turn_was_quick
            and not self.context.connections.limits.messages_per_minute  # two tries would count
            and bot.outbox.is_empty(inbox, conversation_id)
        )
        if not (may_skip_inbox and await self._answers_quickly(message)):
            payload = msgspec.to_builtins(message) | {"pictures": [list(i) for i in images]}
            await bot.outbox.put(inbox, conversation_id, payload)

    async def deliver(self, conversation_id: str, replies: list[Reply]) -> None:
        bot = self.context.bot
        stored_id = await bot.resolve(conversation_id)
        calls = self._render(conversation_id, replies, await self._last_metadata(stored_id))
        await bot.outbox.put(f"{self.name} outbox", stored_id, *calls)

    async def reply_metadata(self, turn: Turn) -> JsonObject:
        """What `render` gets for a turn's replies."""
        if turn.message:
            return turn.message.metadata
        return await self._last_metadata(turn.conversation_id)

    async def find_last(self, conversation_id: str, find: Callable[[Event], T | None]) -> T | None:
        """What `find` makes of the last stored event that it has a use for."""
        store = self.context.bot.store
        stored = await store.load(conversation_id)
        found = next(filter(None, map(find, reversed(stored.events))), None)
        if found is None and stored.snapshot_version:
            log = await store.events(conversation_id)
            found = next(filter(None, map(find, reversed(log))), None)
        return found

    async def _answers_quickly(self, message: Incoming) -> bool:
        """Most turns are over so soon that storing the message first would be half of the work.

        A slower one goes on, and the inbox later finds that its message has been answered.
        """
        loop = asyncio.get_running_loop()
        is_stored: asyncio.Future[bool] = loop.create_future()

        def settle(result: bool) -> None:
            if not is_stored.done():
                is_stored.set_result(result)

        async def attempt() -> None:
            with suppress(Refusal):
                await self._take_turn(message)
                settle(True)
            settle(False)

        self.context.bot.spawn(attempt())
        timer = loop.call_later(ACKNOWLEDGE_SECONDS, settle, False)
        try:
            return await is_stored
        finally:
            timer.cancel()

    async def _handle(self, item: Item) -> None:
        try:
            message = msgspec.convert({**item.payload, "channel": self.name}, Incoming)
            images = [await self._data_url(item, Image(*i)) for i in item.payload["pictures"]]
            if any(images):
                message.metadata["images"] = list(filter(None, images))
            await self._take_turn(message, item)
        except BUSY:
            raise
        except Exception as error:  # it would fail again, and hold up its conversation for ever
            raise Rejected(str(error) or type(error).__name__) from error

    async def _take_turn(self, message: Incoming, item: Item | None = None) -> None:
        """One commit stores the turn, takes the message from the inbox and queues the replies."""
        bot, started = self.context.bot, time.monotonic()
        async with bot.admit(message.conversation_id) as turn:
            await bot.answer(turn, message)
            bot.push(turn)
            if item:
                turn.dequeued.append(item)
        self._last_turn_was_quick = time.monotonic() - started < ACKNOWLEDGE_SECONDS

    async def _data_url(self, item: Item, image: Image) -> str | None:
        """The platform's own address of an image works only with the bot's token."""
        try:
            content = await retrying(partial(self.download, image.reference), IMAGE_RETRIES)
        except BotError as error:
            self._warn("leaves out an image", item.conversation_id, error)
            return None
        return f"data:{image.media_type};base64,{base64.b64encode(content).decode()}"

    async def _collect(self, turn: Turn) -> list[JsonObject]:
        if not (turn.is_pushed and turn.channel == self.name):
            return []
        metadata = await self.reply_metadata(turn)
        recipient = await self.context.bot.external_id(turn.conversation_id)
        return self._render(recipient, turn.replies, metadata)

    async def _last_metadata(self, conversation_id: str) -> JsonObject:
        def metadata_of(event: Event) -> JsonObject | None:
            return event.get("metadata") if event.get("input_channel") == self.name else None

        return await self.find_last(conversation_id, metadata_of) or {}

    def _render(
        self, recipient: str, replies: list[Reply], metadata: JsonObject
    ) -> list[JsonObject]:
        calls: list[JsonObject] = []
        for reply in replies:
            try:
                calls += map(msgspec.to_builtins, self.render(recipient, reply, metadata))
            except Exception as error:  # an action's odd reply must not cost the whole turn
                self._warn("cannot show a reply", recipient, error)
        return calls

    async def _send(self, item: Item) -> None:
        if "said" in item.payload:  # a push that version 0.1 left waiting, not yet rendered
            return await self.deliver(item.conversation_id, replies_in(item.payload["said"]))
        call = msgspec.convert(item.payload, ApiCall)
        try:
            await self.send(call, item.id)
        except BotError as error:
            if not (call.fallback and is_final(error)):
                raise
            self._warn("sends a plainer message", item.conversation_id, error)
            item.payload = msgspec.to_builtins(call.fallback)
            await self._send(item)

    def _warn(self, what: str, conversation_id: str, cause: Exception) -> None:
        about = {"conversation_id": conversation_id}
        logger.warning("%s %s in %r: %s", self.name, what, conversation_id, cause, extra=about)
