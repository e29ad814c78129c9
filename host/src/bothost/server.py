"""The HTTP server: it mounts the channels and APIs, and guards the APIs."""

import hmac
import ipaddress
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from bothost.bot import Bot
from bothost.channel import MAX_BODY_BYTES, Api, Channel, Endpoint, json_response
from bothost.errors import BotError, Forbidden, Refusal, Unauthorized
from bothost.parts import Context, Spec

DRAIN_SECONDS = 30.0


@dataclass(frozen=True)
class Exposure:
    """Where the server listens, and who may manage the bot."""

    host: str = "127.0.0.1"
    port: int = 5005
    enable_api: bool = False
    auth_token: str | None = None

    def __post_init__(self) -> None:
        if self.enable_api and not self.auth_token and not is_loopback(self.host):
            raise BotError(
                f"On {self.host}, the API would show all conversations to anyone. Add --auth-token."
            )


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def connect_channels(context: Context, with_defaults: bool) -> dict[str, Channel]:
    """Build the configured channels and, if asked, those that are on by default."""
    specs = dict(context.connections.channels)
    for name in context.registry.defaults("channels") if with_defaults else []:
        if name not in specs and _loads(context, "channels", name):
            specs[name] = Spec(name)
    return {name: context.connect("channels", spec, name) for name, spec in specs.items()}


def build_app(bot: Bot, exposure: Exposure) -> web.Application:
    async def health(request: web.Request) -> web.Response:
        return json_response({"status": "ok"})

    app = web.Application(client_max_size=MAX_BODY_BYTES)
    app.router.add_get("/health", health)
    context = bot.model.context
    endpoints: list[Endpoint] = list(bot.channels.values())
    if exposure.enable_api:
        names = [name for name in context.registry.names("apis") if _loads(context, "apis", name)]
        if not names:
            raise BotError("--enable-api needs a plugin that offers an API, and none is working.")
        endpoints += [context.build("apis", Spec(name)) for name in names]
        context.problems.raise_errors()
    for endpoint in endpoints:
        for route in endpoint.routes(bot):
            if isinstance(route, web.RouteDef):
                guarded = isinstance(endpoint, Api) and route.path not in endpoint.open_paths
                handler = _wrap(route.handler, endpoint, _guard(exposure) if guarded else None)
                route = web.RouteDef(route.method, route.path, handler, route.kwargs)
            app.router.add_routes([route])
    return app


@asynccontextmanager
async def listening(bot: Bot, exposure: Exposure) -> AsyncIterator[str]:
    """Serve a started bot, and yield its address. Leaving the block lets running turns finish."""
    runner = web.AppRunner(
        build_app(bot, exposure), access_log=None, shutdown_timeout=DRAIN_SECONDS
    )
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, exposure.host, exposure.port, backlog=1024).start()
        except OSError as error:
            raise BotError(
                f"Cannot listen on {exposure.host}:{exposure.port}: {error.strerror}. "
                "Choose another address with --host and --port."
            ) from error
        yield str(URL.build(scheme="http", host=exposure.host, port=runner.addresses[0][1]))
    finally:
        await runner.cleanup()


def _loads(context: Context, kind: str, name: str) -> bool:
    """A part that the bot did not ask for by name must not stop it by being broken."""
    try:
        context.registry.load(kind, name)
    except BotError as error:
        context.problems.warning(None, str(error))
        return False
    return True


def _wrap(
    handler: Handler, endpoint: Endpoint, guard: Callable[[web.Request], None] | None
) -> Handler:
    async def wrapped(request: web.Request) -> web.StreamResponse:
        try:
            if guard:
                guard(request)
            return await handler(request)
        except Refusal as refusal:
            return endpoint.refuse(refusal)

    return wrapped


def _guard(exposure: Exposure) -> Callable[[web.Request], None]:
    def check_token(request: web.Request) -> None:
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        given = request.query.get("token", bearer).encode(errors="replace")
        if not hmac.compare_digest(given, (exposure.auth_token or "").encode()):
            raise Unauthorized("The token is missing or wrong. Send it as ?token= or as a Bearer.")

    def check_caller_is_local(request: web.Request) -> None:
        # Without a token, any page open in the owner's browser could otherwise call the API.
        origin = request.headers.get("Origin")
        if not is_loopback(request.url.host) or origin not in (None, str(request.url.origin())):
            raise Forbidden("Without --auth-token, the API answers only programs on this machine.")

    return check_token if exposure.auth_token else check_caller_is_local
