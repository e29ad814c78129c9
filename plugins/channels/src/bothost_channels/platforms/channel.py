"""What these channels share: each message is made durable, acknowledged and answered, in order."""

import asyncio
import base64
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar
from weakref import WeakValueDictionary

from aiohttp import web
from msgspec import field
from msgspec.structs import replace

from bothost import Bot, Channel, Incoming, Reply
from bothost.errors import Refusal
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.store import Job
from bothost_channels.platforms.calls import Outage, Rejected
from bothost_channels.platforms.queues import Item, Outcome, Queues
from bothost_channels.rest import webhook_routes

T = TypeVar("T")

PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
PICTURE_TRIES = 5
LINGER_SECONDS = 1.0
"""Long enough for a busy bot, which giving up would make busier. Slack waits 3 seconds."""
SEND_SECONDS = 24 * 3600
SERVER_ERRORS = 20
"""A receiver may fail on one message for ever, and the later ones wait behind it."""

logger = logging.getLogger("bothost")


class Letter(Item):
    """A user's message."""

    conversation_id: str
    message_id: str
    text: str
    metadata: JsonObject = field(default_factory=dict)
    pictures: list[tuple[str, str]] = field(default_factory=list)
    """The media type of each, and what `download` needs."""
    tries: int = 0


class Post(Item):
    """One call to the platform."""

    body: JsonObject
    method: str = ""
    otherwise: "Post | None" = None
    """What to send if the platform rejects this."""
    made: float = field(default_factory=time.time)
    tries: int = 0
    server_errors: int = 0


class PlatformChannel(Channel, ABC):
    @abstractmethod
    async def webhook(self, request: web.Request) -> web.Response:
        """Check a request, `receive` its message, and only then acknowledge it."""

    @abstractmethod
    def posts(self, conversation_id: str, reply: Reply, metadata: JsonObject) -> Iterable[Post]:
        """The calls that one reply becomes. `metadata` is that of the user's last message."""

    @abstractmethod
    async def send(self, post: Post, key: str) -> None:
        """May raise `Outage` or `Rejected`. The key is the same each time that a post is tried."""

    async def download(self, picture: str) -> bytes:
        """May raise `Outage` or `Rejected`."""
        raise Rejected("This channel takes no pictures.")

    async def check_sender(self, conversation_id: str) -> None:
        """Refuse a message before it is stored, on a medium that can tell its sender why."""

    async def start(self) -> None:
        bot = self.context.bot
        self.inbox = Queues(bot, f"{self.name} inbox", Letter, self._handle)
        self._outbox = Queues(bot, f"{self.name} outbox", Post, self._send)
        self._pushing = WeakValueDictionary[str, asyncio.Lock]()
        """Held while a push joins the outbox, which is after its conversation has been released."""
        self._last_turn_was_quick = True

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        return webhook_routes(self.name, self.webhook)

    async def listen(self, bot: Bot) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self.inbox.run())
            group.create_task(self._outbox.run())

    async def hang_up(self) -> None:
        await self.inbox.settle()
        await self._outbox.settle()

    async def receive(self, letter: Letter, may_linger: bool = True) -> None:
        """Return once the message's turn is stored, or else the message itself."""
        message = self._incoming(letter, [])  # refuses a bad one while its sender can be told
        if may_linger and self._may_skip_inbox(letter) and await self._answers_quickly(message):
            return
        await self.check_sender(letter.conversation_id)
        await self.inbox.put(letter.conversation_id, letter)

    async def deliver(self, conversation_id: str, replies: list[Reply]) -> None:
        def metadata_of(event: Event) -> JsonObject | None:
            return event.get("metadata") if event.get("input_channel") == self.name else None

        async with self._pushing.setdefault(conversation_id, asyncio.Lock()):
            metadata = await self.newest(conversation_id, metadata_of) or {}
            posts = self._render(conversation_id, replies, metadata)
            await self._outbox.put(conversation_id, *posts)

    async def newest(self, conversation_id: str, find: Callable[[Event], T | None]) -> T | None:
        """What `find` makes of the last event that it has a use for."""
        store = self.context.bot.store
        stored = await store.load(conversation_id)
        found = next(filter(None, map(find, reversed(stored.events))), None)
        if found is None and stored.snapshot_version:
            log = await store.events(conversation_id)
            found = next(filter(None, map(find, reversed(log))), None)
        return found

    def _may_skip_inbox(self, letter: Letter) -> bool:
        return (
            self._last_turn_was_quick
            and not letter.pictures
            and not self.context.connections.limits.messages_per_minute  # two tries would count
            and self.inbox.is_empty(letter.conversation_id)
        )

    async def _answers_quickly(self, message: Incoming) -> bool:
        """Most turns are over so soon that storing the message first would be half of the work.

        A slower one goes on, and the inbox later finds that its message has been answered.
        """
        loop = asyncio.get_running_loop()
        verdict: asyncio.Future[bool] = loop.create_future()

        def decide(is_stored: bool) -> None:
            if not verdict.done():
                verdict.set_result(is_stored)

        async def attempt() -> None:
            with suppress(Refusal):
                await self._take_turn(message)
                decide(True)
            decide(False)

        self.context.bot.spawn(attempt())
        timer = loop.call_later(LINGER_SECONDS, decide, False)
        try:
            return await verdict
        finally:
            timer.cancel()

    async def _handle(self, job: Job, letter: Letter) -> Letter | Outcome:
        try:
            images = await self._images(letter)
        except Outage as outage:
            later = time.time() + outage.delay(letter.tries)
            return replace(letter, tries=letter.tries + 1, not_before=later)
        return await self._take_turn(self._incoming(letter, images), job)

    async def _take_turn(self, message: Incoming, letter: Job | None = None) -> Outcome:
        """One commit stores the turn, takes the letter from the inbox and queues the replies."""
        bot, conversation_id, started = self.context.bot, message.conversation_id, time.monotonic()
        with self._outbox.adding(conversation_id) as jobs_for:
            async with bot.admit(conversation_id) as turn:
                replies = await bot.answer(turn, message)
                if not turn.new_events:  # a redelivery
                    return Outcome.DONE
                if earlier_push := self._pushing.get(conversation_id):
                    async with earlier_push:
                        pass
                posts = self._render(conversation_id, replies, message.metadata)
                turn.jobs |= {job.name: job for job in jobs_for(posts)}
                if letter:
                    turn.jobs[letter.name] = None
        self._last_turn_was_quick = time.monotonic() - started < LINGER_SECONDS
        return Outcome.COMMITTED

    def _render(
        self, conversation_id: str, replies: list[Reply], metadata: JsonObject
    ) -> list[Post]:
        posts: list[Post] = []
        for reply in replies:
            try:
                posts += self.posts(conversation_id, reply, metadata)
            except Exception as error:  # an action's odd reply must not cost the whole turn
                self._warn("cannot show a reply", conversation_id, error)
        return posts

    def _incoming(self, letter: Letter, images: list[str]) -> Incoming:
        metadata = {**letter.metadata, "images": images} if images else letter.metadata
        return Incoming(letter.conversation_id, letter.text, self.name, metadata, letter.message_id)

    async def _images(self, letter: Letter) -> list[str]:
        """As `data:` addresses, since the platform's own work only with the bot's token."""
        images = []
        for media_type, picture in letter.pictures:
            try:
                content = base64.b64encode(await self.download(picture)).decode()
                images.append(f"data:{media_type};base64,{content}")
            except (Outage, Rejected) as error:
                if isinstance(error, Outage) and letter.tries + 1 < PICTURE_TRIES:
                    raise
                self._warn("leaves out a picture", letter.conversation_id, error)
        return images

    async def _send(self, job: Job, post: Post) -> Post | Outcome:
        try:
            await self.send(post, job.name)
        except Rejected as rejection:
            if post.otherwise is None:
                raise
            self._warn("sends a plainer message", job.conversation_id, rejection)
            return post.otherwise
        except Outage as outage:
            now, errors = time.time(), post.server_errors + (outage.status == 500)
            if now - post.made > SEND_SECONDS or errors >= SERVER_ERRORS:
                raise Rejected(f"{outage}, after {post.tries + 1} tries") from None
            if not post.tries:
                self._warn("will try a reply again", job.conversation_id, outage)
            later = min(now + outage.delay(post.tries), post.made + SEND_SECONDS)
            return replace(post, tries=post.tries + 1, server_errors=errors, not_before=later)
        return Outcome.DONE

    def _warn(self, deed: str, conversation_id: str, cause: Exception) -> None:
        about = {"conversation_id": conversation_id}
        logger.warning("%s %s in %r: %s", self.name, deed, conversation_id, cause, extra=about)
