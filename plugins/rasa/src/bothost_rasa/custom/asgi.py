"""Answer an aiohttp request with an ASGI application that runs on another loop."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from aiohttp import WSMsgType, web

from bothost.channel import MAX_BODY_BYTES
from bothost.errors import TooLarge
from bothost.jsonio import JsonObject
from bothost_rasa.custom.loop_thread import run_on

Application = Callable[..., Any]


class Exchange:
    """One request, or one WebSocket."""

    def __init__(self, request: web.Request) -> None:
        self._request = request
        self._socket = web.WebSocketResponse(max_msg_size=MAX_BODY_BYTES)
        self.is_socket = self._socket.can_prepare(request).ok
        self._response: web.StreamResponse | None = None
        self._first: JsonObject | None = {"type": "websocket.connect"}
        self._loop = asyncio.get_running_loop()
        self._over = asyncio.Event()
        self._running: asyncio.Future[Any] | None = None
        self._finishing: asyncio.Task[None] | None = None

    async def run(self, app: Application, loop: asyncio.AbstractEventLoop) -> web.StreamResponse:
        if not self.is_socket:
            try:
                self._first = {"type": "http.request", "body": await self._request.read()}
            except web.HTTPRequestEntityTooLarge:
                raise TooLarge(f"The request is larger than {MAX_BODY_BYTES:,} bytes.") from None

        # Each change of thread costs as much as a small turn, so a plain request waits for none.
        async def receive() -> JsonObject:
            first, self._first = self._first, None
            return first or await run_on(self._loop, self._receive())

        held: list[JsonObject] = []

        def finish() -> None:
            self._finishing = asyncio.create_task(self._send_all(held))

        async def send(message: JsonObject) -> None:
            held.append(message)
            if message["type"].startswith("websocket") or message.get("more_body"):
                await run_on(self._loop, self._send_all(held))
            elif message["type"] == "http.response.body":  # its handler may work on after this
                self._loop.call_soon_threadsafe(finish)

        self._running = run_on(loop, app(self._scope(), receive, send))
        try:
            await asyncio.wait([self._running])
        finally:
            self._over.set()
        if not self._running.cancelled():
            self._running.result()
        if self._finishing:
            await self._finishing
        if self._response is None:
            return web.Response(status=403 if self.is_socket else 503)
        return self._response

    def hang_up(self) -> None:
        if self._running:
            self._running.cancel()

    def _scope(self) -> JsonObject:
        request = self._request
        path, _, query = request.raw_path.encode(errors="surrogateescape").partition(b"?")
        address = request.get_extra_info
        return {
            "type": "websocket" if self.is_socket else "http",
            "scheme": "ws" if self.is_socket else "http",
            "http_version": "1.1",
            "method": request.method,
            "path": request.path,
            "raw_path": path,
            "query_string": query,
            "headers": [(name.lower(), value) for name, value in request.raw_headers],
            "client": address("peername"),
            "server": address("sockname"),
        }

    async def _receive(self) -> JsonObject:
        if not self._socket.prepared:
            await self._over.wait()
            return {"type": "http.disconnect"}
        message = await self._socket.receive()
        if key := {WSMsgType.TEXT: "text", WSMsgType.BINARY: "bytes"}.get(message.type):
            return {"type": "websocket.receive", key: message.data}
        return {"type": "websocket.disconnect"}

    async def _send_all(self, messages: list[JsonObject]) -> None:
        while messages:
            await self._send(messages.pop(0))

    async def _send(self, message: JsonObject) -> None:
        with suppress(ConnectionError):  # the client has left, and its turn goes on
            match message["type"], self._response:
                case "http.response.start", None:
                    pairs = [(name.decode(), value.decode()) for name, value in message["headers"]]
                    self._response = web.StreamResponse(status=message["status"], headers=pairs)
                    await self._response.prepare(self._request)
                case "http.response.body", web.StreamResponse() as response:
                    await response.write(message.get("body") or b"")
                    if not message.get("more_body"):
                        await response.write_eof()
                case "websocket.accept", None:
                    self._first, self._response = None, self._socket
                    await self._socket.prepare(self._request)
                case "websocket.send", _ if message.get("bytes") is not None:
                    await self._socket.send_bytes(message["bytes"])
                case "websocket.send", _:
                    await self._socket.send_str(message["text"])
                case "websocket.close", web.WebSocketResponse():
                    await self._socket.close()
