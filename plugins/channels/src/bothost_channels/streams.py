"""Pass a turn on to a client while it happens."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from bothost import Bot, Incoming, Reply
from bothost.channel import REFUSALS
from bothost.errors import Refusal
from bothost.jsonio import JsonObject, dumps

QUICK_SECONDS = 0.02
"""A stream that ends this soon is sent in one piece."""
HEADERS = {
    "Content-Type": "text/event-stream",
    "Cache-Control": "no-store",
    "X-Accel-Buffering": "no",
}

logger = logging.getLogger("bothost")


class Failed(Refusal):
    status = 500


def as_refusal(error: Exception) -> Refusal:
    """What to tell a client. A bug's details go to the log alone."""
    if isinstance(error, Refusal):
        return error
    logger.error("A turn failed.", exc_info=error)
    return Failed("The turn failed.")


def refusal_fields(refusal: Refusal) -> JsonObject:
    return {"error": str(refusal), "status": refusal.status}


@dataclass
class Relay:
    """A `Listener` that passes on each reply once, those of a resent message included."""

    on_reply: Callable[[Reply], None]
    on_delta: Callable[[str], None]
    heard: int = 0

    def reply(self, reply: Reply) -> None:
        self.heard += 1
        self.on_reply(reply)

    def delta(self, text: str) -> None:
        self.on_delta(text)

    async def take_turn(self, bot: Bot, message: Incoming, stream: bool = True) -> None:
        """Without `stream`, nothing is passed on before the commit."""
        try:
            replies = await bot.handle(message, self if stream else None)
        except Exception as error:
            raise as_refusal(error) from None
        for reply in replies[self.heard :]:
            self.on_reply(reply)


class LineStream:
    """Lines of JSON, which may be sent from plain functions while `run` is awaited."""

    def __init__(self, request: web.Request) -> None:
        self._request = request
        self._loop = asyncio.get_running_loop()
        self._opens_at = self._loop.time() + QUICK_SECONDS
        self._waiting: list[bytes] = []
        self._has_news = asyncio.Event()
        self._is_over = False
        self._opening: asyncio.TimerHandle | None = None
        self._writing: asyncio.Task[web.StreamResponse] | None = None

    def send(self, data: Any) -> None:
        self._add(dumps(data) + b"\n")

    def fail(self, refusal: Refusal) -> None:
        """Report a failure that comes too late for the status to tell."""
        self.send(refusal_fields(refusal))

    async def run(self, work: Awaitable[None]) -> web.StreamResponse:
        """Write what `work` sends. If it fails before it has sent anything, that is raised."""
        try:
            await work
        except Exception as error:
            if self._opening is None:
                raise
            self.fail(refusal := as_refusal(error))
            self._request.app[REFUSALS][refusal.status] += 1
        finally:
            self._is_over = True
            self._has_news.set()
            if self._opening:
                self._opening.cancel()
        if self._writing:
            return await self._writing
        return web.Response(body=b"".join(self._waiting), headers=HEADERS)

    def _add(self, content: bytes) -> None:
        self._waiting.append(content)
        self._has_news.set()
        if self._opening is None and not self._is_over:
            self._opening = self._loop.call_at(self._opens_at, self._open)

    def _open(self) -> None:
        self._writing = asyncio.create_task(self._write())

    async def _write(self) -> web.StreamResponse:
        response = web.StreamResponse(headers=HEADERS)
        with suppress(ConnectionError):  # the turn is finished even if its client has left
            await response.prepare(self._request)
            while not self._is_over:
                self._has_news.clear()
                content, self._waiting = b"".join(self._waiting), []
                await response.write(content)
                await self._has_news.wait()
            await response.write_eof(b"".join(self._waiting))
        return response


class EventStream(LineStream):
    """The same as server-sent events."""

    def send(self, data: Any, event: str | None = None) -> None:
        name = f"event: {event}\n".encode() if event else b""
        line = data.encode() if isinstance(data, str) else dumps(data)
        self._add(b"%sdata: %s\n\n" % (name, line))
