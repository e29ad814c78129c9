"""The console's page and routes, behind its own sign-in."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from datetime import UTC
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote
from zoneinfo import ZoneInfo

import msgspec
from aiohttp import web

from bothost import Bot, BotError, Channel, Settings, handoff
from bothost.channel import json_response, read_object
from bothost.errors import Forbidden, Refusal
from bothost.jsonio import JsonObject
from bothost.messages import check_id
from bothost_console import STATIC
from bothost_console.figures.follower import Follower
from bothost_console.figures.index import Index
from bothost_console.figures.overview import Overview, Period, Selection
from bothost_console.inbox import Act, Inbox, Read, Upload, Watch
from bothost_console.sessions import (
    COOKIE,
    CSRF_HEADER,
    DEVICE_COOKIE,
    DEVICE_SECONDS,
    SESSION_SECONDS,
    Session,
    Sessions,
    cookie,
)
from bothost_console.turns import note_seconds

T = TypeVar("T")

BASE = "/console"
SHORTEST_PASSWORD = 12
UPKEEP_SECONDS = 10
_FILE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}

logger = logging.getLogger("bothost")


class ConsoleSettings(Settings):
    operators: dict[str, str]
    """Each one's name, which visitors see, and password."""
    timezone: ZoneInfo | None = None


class _Credentials(msgspec.Struct):
    name: str
    password: str


class Console(Channel):
    """A channel for operators. No conversation belongs to it."""

    settings: ConsoleSettings
    # Modules are fetched with an Origin, which is not the Host behind some proxies.
    open_paths = frozenset(f"{BASE}/{path.name}" for path in STATIC.glob("*.js"))

    def prepare(self) -> None:
        operators = self.settings.operators
        if not operators:
            raise BotError("The console needs 'operators', each a name with a password.")
        if len({name.casefold() for name in (*operators, handoff.UNNAMED)}) <= len(operators):
            raise BotError(f"Give each operator a name of their own, and not '{handoff.UNNAMED}'.")
        for name, password in operators.items():
            check_id(name, "operator's name")
            if len(password) < SHORTEST_PASSWORD:
                raise BotError(f"The password of '{name}' needs {SHORTEST_PASSWORD} characters.")

    async def start(self) -> None:
        bot = self.context.bot
        self._index = Index(self.context.state_folder / "console.db", self.settings.timezone or UTC)
        await self._index.open(time.time())
        self._sessions = Sessions(bot.store, self.settings.operators)
        self._follower, self._inbox = Follower(bot, self._index), Inbox(bot)
        bot.before_commit.append(note_seconds)
        bot.after_delete.append(self._follower.forget)

    async def stop(self) -> None:
        self.context.bot.before_commit.remove(note_seconds)
        self.context.bot.after_delete.remove(self._follower.forget)
        await self._follower.stop()
        await self._index.close()

    async def listen(self, bot: Bot) -> None:
        while True:
            await self._follower.sweep_if_due()
            await self._sessions.remove_expired()
            await asyncio.sleep(UPKEEP_SECONDS)

    async def hang_up(self) -> None:
        self._inbox.stopping.set()

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        overview = Overview(bot, self._index, self._follower)
        yield web.get(BASE, _redirect)
        yield web.get(f"{BASE}/", partial(_file, STATIC / "index.html"))
        for path in [*STATIC.glob("*.js"), *STATIC.glob("*.css")]:
            yield web.get(f"{BASE}/{path.name}", partial(_file, path))
        yield web.get(f"{BASE}/session", self._show_session)
        yield web.post(f"{BASE}/sign-in", self._sign_in)
        yield web.post(f"{BASE}/sign-out", self._sign_out)
        yield web.get(f"{BASE}/inbox", self._guarded(Watch, self._inbox.watch))
        yield web.get(f"{BASE}/conversation", self._guarded(Read, self._inbox.read))
        yield web.post(f"{BASE}/conversation", self._guarded(Act, self._inbox.act))
        yield web.get(f"{BASE}/upload", self._download)
        yield web.get(f"{BASE}/overview", self._guarded(Period, overview.figures))
        yield web.get(f"{BASE}/conversations", self._guarded(Selection, overview.conversations))

    def _guarded(
        self, shape: type[T], answer: Callable[[T, str], Awaitable[JsonObject]]
    ) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def handle(request: web.Request) -> web.Response:
            session = await self._sessions.check(request)
            return _private(await answer(await _parse(request, shape), session.operator))

        return handle

    async def _download(self, request: web.Request) -> web.Response:
        """Never as a page, which could act as the operator."""
        await self._sessions.check(request)
        name, content = await self._inbox.upload(await _parse(request, Upload))
        saved = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
        headers = {**_FILE_HEADERS, "Cache-Control": "no-store", "Content-Disposition": saved}
        return web.Response(body=content, headers=headers, content_type="application/octet-stream")

    async def _show_session(self, request: web.Request) -> web.Response:
        return _private(self._about(await self._sessions.check(request)))

    async def _sign_in(self, request: web.Request) -> web.Response:
        if CSRF_HEADER not in request.headers:  # which another site's form cannot send
            raise Forbidden("Sign in on the console's page.")
        given = await _parse(request, _Credentials)
        device = request.cookies.get(DEVICE_COOKIE, "")
        session = await self._sessions.sign_in(given.name.strip(), given.password, device)
        device = await self._sessions.remember_device(session.operator, device)
        logger.info("'%s' signed in to the console.", session.operator)
        return _private(
            self._about(session),
            cookie(request, COOKIE, session.token, SESSION_SECONDS),
            cookie(request, DEVICE_COOKIE, device, DEVICE_SECONDS),
        )

    async def _sign_out(self, request: web.Request) -> web.Response:
        await self._sessions.sign_out(await self._sessions.check(request))
        return _private({}, cookie(request, COOKIE, "", 0))

    def _about(self, session: Session) -> JsonObject:
        name = self.context.bot.model.context.blueprint.name
        return {"bot": name, "operator": session.operator, "csrf_token": session.csrf_token}


async def _parse(request: web.Request, shape: type[T]) -> T:
    given: Any = await read_object(request) if request.method == "POST" else dict(request.query)
    try:
        return msgspec.convert(given, shape, strict=False)
    except msgspec.ValidationError as error:
        raise Refusal(str(error)) from None


def _private(body: JsonObject, *cookies: str) -> web.Response:
    response = json_response(body)
    response.headers["Cache-Control"] = "no-store"
    response.headers.extend([("Set-Cookie", each) for each in cookies])
    return response


async def _file(path: Path, request: web.Request) -> web.StreamResponse:
    return web.FileResponse(path, headers=_FILE_HEADERS)


async def _redirect(request: web.Request) -> web.Response:
    return web.Response(status=308, headers={"Location": "console/"})
