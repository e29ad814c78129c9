"""One client's open connection, and what waits to be written to it."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress

from aiohttp import web

from bothost.sign_in import ANONYMOUS, Visitor
from bothost_channels.streams import HEADERS

MAX_UNREAD_BYTES = 4 * 2**20
PING_SECONDS = 30


class Connection(ABC):
    def __init__(self, user: str, visitor: Visitor) -> None:
        self.user = user
        self.visitor = visitor
        self.rooms: set[str] = set()
        self.running_turns = 0

    @abstractmethod
    def send(self, frame: bytes) -> None:
        """Queue one piece of JSON. A client that has stopped reading is cut off."""

    @abstractmethod
    def close(self) -> None:
        """End the connection once what is queued has been written."""


class BufferedConnection(Connection):
    """A connection whose handler writes what `take` returns."""

    def __init__(self, user: str, request: web.Request, visitor: Visitor = ANONYMOUS) -> None:
        super().__init__(user, visitor)
        self._request = request
        self._frames: list[bytes] = []
        self._size = 0
        self._is_closed = False
        self._has_news = asyncio.Event()

    def send(self, frame: bytes) -> None:
        if self._size > MAX_UNREAD_BYTES:
            if transport := self._request.transport:
                transport.abort()
            self.close()
        elif not self._is_closed:
            self._frames.append(frame)
            self._size += len(frame)
            self._has_news.set()

    def close(self) -> None:
        self._is_closed = True
        self._has_news.set()

    async def take(self) -> list[bytes]:
        """Wait for frames. There are none once the connection is closed."""
        if not self._is_closed:
            await self._has_news.wait()
        self._has_news.clear()
        frames, self._frames, self._size = self._frames, [], 0
        return frames

    async def stream_events(self, ping: Callable[[], bytes]) -> web.StreamResponse:
        """Answer with server-sent events. The pings keep proxies open, and find lost clients."""
        response = web.StreamResponse(headers=HEADERS)

        async def keep_pinging() -> None:
            while True:
                await asyncio.sleep(PING_SECONDS)
                self.send(ping())

        pinging = asyncio.create_task(keep_pinging())
        try:
            with suppress(ConnectionError):
                await response.prepare(self._request)
                while frames := await self.take():
                    await response.write(b"".join(b"data: %s\n\n" % frame for frame in frames))
        finally:
            pinging.cancel()
        return response
