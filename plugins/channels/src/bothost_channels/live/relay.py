"""Pass an Engine.IO request to the worker that holds its session.

The system shares connections out among workers, and a client that polls makes many. So a session's
id begins with its worker's name, by which the others find that worker's Unix socket.
"""

import asyncio
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import aiohttp
from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from bothost.channel import MAX_BODY_BYTES
from bothost.errors import Refusal

_WORKER = re.compile("[0-9a-f]{16}")
Socket = web.WebSocketResponse | aiohttp.ClientWebSocketResponse


class WorkerRelay:
    def __init__(self) -> None:
        self._name = secrets.token_hex(8)

    async def start(self, handler: Handler) -> None:
        app = web.Application(client_max_size=MAX_BODY_BYTES)
        app.router.add_route("*", "/", handler)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        await web.UnixSite(self._runner, _path_of(self._name)).start()
        _path_of(self._name).chmod(0o600)

    async def stop(self) -> None:
        await self._runner.cleanup()
        _path_of(self._name).unlink(missing_ok=True)

    def new_session_id(self) -> str:
        return self._name + secrets.token_urlsafe(15)

    def other_holder(self, request: web.Request) -> str | None:
        named = _WORKER.match(request.query.get("sid", ""))
        return named[0] if named and named[0] != self._name else None

    async def forward(self, request: web.Request, worker: str) -> web.StreamResponse:
        url = URL("http://localhost/").with_query(request.query)
        connector = aiohttp.UnixConnector(str(_path_of(worker)))
        try:
            async with aiohttp.ClientSession(connector=connector) as http:
                if request.query.get("transport") == "websocket":
                    async with http.ws_connect(url, max_msg_size=0) as holder:
                        return await _join(request, holder)
                async with http.request(request.method, url, data=await request.read()) as answer:
                    return web.Response(text=await answer.text(), status=answer.status)
        except aiohttp.ClientError:
            raise Refusal("The session has ended. Connect again.") from None


def _path_of(worker: str) -> Path:
    return Path(tempfile.gettempdir(), f"bothost-{worker}.sock")


async def _join(request: web.Request, holder: Socket) -> web.StreamResponse:
    client = web.WebSocketResponse(max_msg_size=MAX_BODY_BYTES)
    await client.prepare(request)
    await asyncio.gather(_copy(client, holder), _copy(holder, client))
    return client


async def _copy(source: Socket, target: Socket) -> None:
    with suppress(ConnectionError):
        async for frame in source:
            if frame.type is not aiohttp.WSMsgType.TEXT:  # the channel takes no binary packet
                break
            await target.send_str(frame.data)
    await target.close()
