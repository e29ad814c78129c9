"""What these channels share: a message is stored, acknowledged, handled and answered, in order."""

import asyncio
import base64
import logging
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import TypeVar

from aiohttp import web
from msgspec import field
from msgspec.structs import replace

from bothost import Bot, Channel, Incoming, Reply
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.store import Job
from bothost_channels.platforms.calls import Outage, Rejected
from bothost_channels.platforms.queues import Item, Outcome, Queues
from bothost_channels.rest import webhook_routes

T = TypeVar("T")

PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
PICTURE_TRIES = 5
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
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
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
    async def send(self, post: Post) -> None:
        """May raise `Outage` or `Rejected`."""

    async def download(self, picture: str) -> bytes:
        """May raise `Outage` or `Rejected`."""
        raise Rejected("This channel takes no pictures.")

    async def start(self) -> None:
        bot = self.context.bot
        self.inbox = Queues(bot, f"{self.name} inbox", Letter, self._handle)
        self._outbox = Queues(bot, f"{self.name} outbox", Post, self._send)

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        return webhook_routes(self.name, self.webhook)

    async def listen(self, bot: Bot) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self.inbox.run())
            group.create_task(self._outbox.run())

    async def hang_up(self) -> None:
        await self.inbox.settle()
        await self._outbox.settle()

    async def receive(self, letter: Letter) -> None:
        """Return once the message is sure to be handled."""
        self._incoming(letter, [])  # refuses a bad one while its sender can still be told
        await self.inbox.put(letter.conversation_id, letter)

    async def deliver(self, conversation_id: str, replies: list[Reply]) -> None:
        def metadata_of(event: Event) -> JsonObject | None:
            return event.get("metadata") if event.get("input_channel") == self.name else None

        metadata = await self.newest(conversation_id, metadata_of) or {}
        for post in self._render(conversation_id, replies, metadata):
            await self._outbox.put(conversation_id, post)

    async def newest(self, conversation_id: str, find: Callable[[Event], T | None]) -> T | None:
        """What `find` makes of the last event that it has a use for."""
        store = self.context.bot.store
        stored = await store.load(conversation_id)
        found = next(filter(None, map(find, reversed(stored.events))), None)
        if found is None and stored.snapshot_version:
            log = await store.events(conversation_id)
            found = next(filter(None, map(find, reversed(log))), None)
        return found

    async def _handle(self, job: Job, letter: Letter) -> Letter | Outcome:
        """One commit stores the turn, takes the letter from the inbox and queues the replies."""
        bot, conversation_id = self.context.bot, job.conversation_id
        try:
            message = self._incoming(letter, await self._images(letter))
        except Outage as outage:
            later = time.time() + outage.delay(letter.tries)
            return replace(letter, tries=letter.tries + 1, not_before=later)
        with self._outbox.adding(conversation_id) as jobs_for:
            async with bot.admit(conversation_id) as turn:
                replies = await bot.answer(turn, message)
                if not turn.new_events:  # a redelivery
                    return Outcome.DONE
                posts = self._render(conversation_id, replies, letter.metadata)
                turn.jobs |= {job.name: None} | {new.name: new for new in jobs_for(posts)}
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
            await self.send(post)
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
            later = now + outage.delay(post.tries)
            return replace(post, tries=post.tries + 1, server_errors=errors, not_before=later)
        return Outcome.DONE

    def _warn(self, deed: str, conversation_id: str, cause: Exception) -> None:
        about = {"conversation_id": conversation_id}
        logger.warning("%s %s in %r: %s", self.name, deed, conversation_id, cause, extra=about)
