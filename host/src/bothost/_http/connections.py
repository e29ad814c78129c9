"""Accept connections up to a limit, and drop the clients that stall."""

import asyncio
import logging
import socket
from typing import Any, cast

from aiohttp import StreamReader, web
from aiohttp.http import HttpProcessingError

from bothost.channel import max_connections
from bothost.errors import Refusal
from bothost.jsonio import dumps

BACKLOG = 1024
CHECK_SECONDS = 1.0
IDLE_SECONDS = 75.0
"""Between requests. Load balancers wait 60, and should be the side that closes."""
KEPT_ALIVE_SHARE = 0.75
"""Past this share of the limit, a connection closes after its answer, to leave room for others."""
STALL_SECONDS = 30.0
STALL_SECONDS_WHEN_STOPPING = 2.0
SLOWEST_UPLOAD = 10_000
"""Bytes a second."""
SECONDS_BETWEEN_WARNINGS = 60.0

_FULL = dumps({"error": "The server has too many open connections. Try again."})

logger = logging.getLogger("bothost")


class RequestTimeout(Refusal):
    status = 408


class Connection(web.RequestHandler):
    def __init__(self, server: web.Server, connections: "set[Connection]", limit: int) -> None:
        loop, no_log = asyncio.get_running_loop(), cast(logging.Logger, None)
        super().__init__(server, loop=loop, keepalive_timeout=IDLE_SECONDS, access_log=no_log)
        self.body: StreamReader | None = None
        """Of the latest request."""
        self._connections, self._crowded = connections, limit * KEPT_ALIVE_SHARE
        self._body_checks = self._unread_checks = self._unread = 0
        self._socket: asyncio.Transport | None = None  # `transport` is None while it is closing
        connections.add(self)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._socket = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: BaseException | None) -> None:
        super().connection_lost(exc)
        self._connections.discard(self)

    def begin(self, request: web.Request) -> None:
        self.body, self._body_checks = request.content, 0

    def finish_response(self, request: web.BaseRequest, resp: Any, start_time: Any) -> Any:
        if len(self._connections) > self._crowded:
            resp.force_close()
        return super().finish_response(request, resp, start_time)

    def log_exception(self, *args: Any, **kw: Any) -> None:
        match kw.get("exc_info"):
            case HttpProcessingError() | web.RequestPayloadError() | RequestTimeout():
                pass  # the client's mistake, of which the client is told
            case UnicodeEncodeError(object=text) if text.startswith("Unknown Expect"):
                pass  # aiohttp fails to quote a header that is not UTF-8
            case ConnectionError() if self.transport is None:
                pass  # the client left in the middle of its request
            case _:
                super().log_exception(*args, **kw)

    def check(self, patience: float, is_stopping: bool) -> None:
        """Drop a client that has not finished its request, or has stopped reading the answer."""
        if not self._socket:
            return
        unread = self._socket.get_write_buffer_size()
        is_stuck = unread and (is_stopping or unread >= self._unread)
        self._unread, self._unread_checks = unread, self._unread_checks + 1 if is_stuck else 0
        if self._unread_checks * CHECK_SECONDS > patience:
            self._socket.abort()
        elif self.body is None or not self.body.is_eof():
            self._body_checks += 1
            earned = self.body.total_bytes / SLOWEST_UPLOAD if self.body and not is_stopping else 0
            if self._body_checks * CHECK_SECONDS <= patience + earned:
                return
            if self.body is None or self.body.exception():
                self._socket.close()
            else:
                self.body.set_exception(RequestTimeout("The request's body took too long to come."))


class _Refused(asyncio.Protocol):
    """Closing before the request has come would reset the connection, and lose the answer."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        cast(asyncio.Transport, transport).write(
            b"HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 5\r\n"
            b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(_FULL), _FULL)
        )
        asyncio.get_running_loop().call_later(CHECK_SECONDS, transport.close)


class Acceptor:
    def __init__(self, runner: web.AppRunner) -> None:
        self._runner = runner
        self._connections: set[Connection] = set()
        self._limit = max_connections()
        self._loop = asyncio.get_running_loop()
        self._next_warning = 0.0

    async def start(self, listener: socket.socket) -> None:
        await self._runner.setup()
        self._server = await self._loop.create_server(self._accept, sock=listener, backlog=BACKLOG)
        self._watching = asyncio.create_task(self._watch())

    async def stop(self) -> None:
        """Stop listening, and let running requests finish."""
        self._server.close()
        try:
            await self._runner.cleanup()
        finally:
            self._watching.cancel()

    def _accept(self) -> asyncio.Protocol:
        if len(self._connections) < self._limit:
            return Connection(cast(web.Server, self._runner.server), self._connections, self._limit)
        if (now := self._loop.time()) >= self._next_warning:
            self._next_warning = now + SECONDS_BETWEEN_WARNINGS
            logger.warning(
                "%d connections are open, so new ones get 503. "
                "Raise the hard limit of open files (ulimit -Hn), or add --workers.",
                self._limit,
            )
        return _Refused()

    async def _watch(self) -> None:
        # One timer for all, since a timer for each request would slow every turn.
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            is_stopping = not self._server.is_serving()
            patience = STALL_SECONDS_WHEN_STOPPING if is_stopping else STALL_SECONDS
            for connection in list(self._connections):
                connection.check(patience, is_stopping)
