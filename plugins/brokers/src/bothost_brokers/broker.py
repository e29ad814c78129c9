"""What all brokers share: taking events from the outbox, and one connection that is kept up."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import AsyncExitStack, suppress

from bothost import BotError
from bothost.bot import BotPart
from bothost.masking import Mask, credentials
from bothost.outbox import Destination, Rejected
from bothost.store import Item
from bothost_brokers.messages import Message, messages_in, payloads_of

TIMEOUT_SECONDS = 30
RECONNECT_SECONDS = 1.0
MESSAGES_AT_ONCE = 1000

logger = logging.getLogger("bothost")


class Broker(BotPart, ABC):
    """Calls of `connect` and `publish` never overlap. If one fails, it all starts again."""

    async def connect(self, stack: AsyncExitStack) -> None:
        """Open a connection, and leave it to `stack` to close."""

    @abstractmethod
    async def publish(self, messages: list[Message]) -> None:
        """Return once the broker has them all, in this order.

        Raise `Rejected` if it will never take one of them. Each is then tried alone.
        """

    def destinations(self) -> Iterable[Destination]:
        return [Destination(self.name, self._send, payloads_of, max_age=None, timeout=None)]

    async def start(self) -> None:
        self._waiting: dict[asyncio.Future[bool], Item] = {}
        self._has_work = asyncio.Event()
        self._failure: str | None = None
        self._working = asyncio.create_task(self._keep_connected())

    async def stop(self) -> None:
        self._working.cancel()
        self._give_back()
        await asyncio.wait([self._working], timeout=TIMEOUT_SECONDS)

    async def _send(self, item: Item) -> None:
        if self._failure is None:
            is_published = asyncio.get_running_loop().create_future()
            self._waiting[is_published] = item
            self._has_work.set()
            if await is_published:
                return
        raise BotError("The broker is unavailable.")

    async def _keep_connected(self) -> None:
        while True:
            stack = AsyncExitStack()
            try:
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    await self.connect(stack)
                if self._failure:
                    logger.warning("The %s is connected again.", self.name)
                self._failure = None
                await self._keep_publishing()
            except (Exception, asyncio.CancelledError) as error:
                if self._working.cancelling():  # or else a driver has cancelled work of its own
                    raise
                self._report(error)
                self._give_back()
            finally:
                with suppress(Exception):  # it is broken, or no longer needed
                    async with asyncio.timeout(TIMEOUT_SECONDS):
                        await stack.aclose()
            await asyncio.sleep(RECONNECT_SECONDS)

    async def _keep_publishing(self) -> None:
        """All conversations that wait share one round trip."""
        while await self._has_work.wait():
            self._has_work.clear()
            batch = dict(self._waiting)
            messages = [message for item in batch.values() for message in messages_in(item)]
            for start in range(0, len(messages), MESSAGES_AT_ONCE):
                await self._publish_or_drop(messages[start : start + MESSAGES_AT_ONCE])
            self._answer(batch, True)

    async def _publish_or_drop(self, messages: list[Message]) -> None:
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await self.publish(messages)
        except Rejected as error:
            if len(messages) > 1:
                for message in messages:
                    await self._publish_or_drop([message])
            else:
                sender = messages[0].sender_id
                logger.error("The %s refuses an event in %r: %s", self.name, sender, error)

    def _give_back(self) -> None:
        self._answer([*self._waiting], False)

    def _answer(self, waiters: Iterable[asyncio.Future[bool]], is_published: bool) -> None:
        for waiter in waiters:
            self._waiting.pop(waiter, None)
            if not waiter.done():
                waiter.set_result(is_published)

    def _report(self, error: BaseException) -> None:
        passwords = credentials(value for key, value in self.settings if key.endswith("password"))
        cause = Mask(passwords, parts=False).text(str(error) or type(error).__name__)
        if self._failure is None:
            logger.error("The %s failed, so events wait in the store: %s", self.name, cause)
        self._failure = cause
