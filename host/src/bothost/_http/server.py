"""The HTTP server: it mounts the channels and APIs, and guards them."""

import socket
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from bothost._http.connections import BACKLOG, Acceptor, Connection
from bothost._http.guards import check_host, check_local, check_origin, has_token, is_loopback
from bothost._runtime.bot import RunningBot
from bothost.channel import (
    ALLOWED_ORIGINS,
    MAX_BODY_BYTES,
    REFUSALS,
    Api,
    Channel,
    Endpoint,
    health,
    origin_allowed,
    refusal_response,
)
from bothost.errors import BotError, Refusal, Unauthorized
from bothost.parts import Context, Spec

DRAIN_SECONDS = 30.0
_BAD_BODY = "The request's body cannot be decoded."

Guard = Callable[[web.Request], None]


@dataclass(frozen=True)
class Exposure:
    """Where the server listens, and who may manage the bot."""

    host: str = "127.0.0.1"
    port: int = 5005
    enable_api: bool = False
    auth_token: str | None = None
    cors: tuple[str, ...] = ()
    """The web origins whose pages may use the channels."""
    check_caller: Callable[[Api, web.Request], None] | None = None
    """A command wrapper's own guard, for calls to the API that lack the token."""

    def __post_init__(self) -> None:
        if (
            self.enable_api
            and not (self.auth_token or self.check_caller)
            and not is_loopback(self.host)
        ):
            raise BotError(
                f"On {self.host}, the API would show all conversations to anyone. Add --auth-token."
            )


def connect_channels(context: Context, with_defaults: bool) -> dict[str, Channel]:
    """Build the configured channels and, if asked, those that are on by default."""
    channels: dict[str, Channel] = {}
    for key, spec in context.connections.channels.items():
        channel = context.connect("channels", spec, key)
        if (name := channel.name if channel else key) in channels:  # a channel may name itself
            context.problems.error(spec.where, f"Two channels are named '{name}'. Remove one.")
        channels[name] = channel
    for name in context.registry.defaults("channels") if with_defaults else []:
        if name not in channels and _loads(context, "channels", name):
            channels[name] = context.connect("channels", Spec(name), name)
    return channels


def bind(exposure: Exposure, count: int = 1) -> list[socket.socket]:
    """Listening sockets on one address, among which the system shares out connections."""
    host = exposure.host
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        # First alone, so that an address in use is never shared with a stranger.
        first = socket.create_server((host, exposure.port), family=family, backlog=BACKLOG)
        if count == 1:
            return [first]
        with first:
            address = host, first.getsockname()[1]
        return [
            socket.create_server(address, family=family, backlog=BACKLOG, reuse_port=True)
            for _ in range(count)
        ]
    except OSError as error:
        advice = "Choose another address with --host and --port."
        raise BotError(
            f"Cannot listen on {host}:{exposure.port}: {error.strerror}. {advice}"
        ) from error


@asynccontextmanager
async def listening(
    bot: RunningBot,
    exposure: Exposure,
    listener: socket.socket | None = None,
    own_apis: Iterable[Api] = (),
) -> AsyncIterator[str]:
    """Serve a started bot, and yield its address. Leaving the block lets running turns finish."""
    async with AsyncExitStack() as stack:
        apis = [*own_apis, *(_build_apis(bot.model.context) if exposure.enable_api else [])]
        await bot.start_parts(apis, stack)
        listener = stack.enter_context(listener or bind(exposure)[0])
        port = listener.getsockname()[1]
        app = _build_app(bot, replace(exposure, port=port), [*bot.channels.values(), *apis])
        acceptor = Acceptor(web.AppRunner(app, shutdown_timeout=DRAIN_SECONDS))
        await acceptor.start(listener)
        stack.push_async_callback(acceptor.stop)
        yield str(URL.build(scheme="http", host=exposure.host, port=port))


def _build_apis(context: Context) -> list[Api]:
    names = [name for name in context.registry.names("apis") if _loads(context, "apis", name)]
    if not names:
        raise BotError("--enable-api needs a plugin that offers an API, and none is working.")
    apis = [context.build("apis", Spec(name)) for name in names]
    context.problems.raise_errors()
    return apis


def _build_app(bot: RunningBot, exposure: Exposure, endpoints: list[Endpoint]) -> web.Application:
    async def ready(request: web.Request) -> web.Response:
        await bot.store.check()
        return await health(request)

    async def hang_up(app: web.Application) -> None:
        for endpoint in endpoints:
            await endpoint.hang_up()

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        cast(Connection, request.protocol).begin(request)
        endpoint, checks = mounted.get(request.match_info.route, (None, ()))
        try:
            for check in checks:
                check(request)
            return await handler(request)
        except (Refusal, web.RequestPayloadError) as error:
            # Kept in a variable here, it would form a cycle that holds on to the request's body.
            return refuse(error if isinstance(error, Refusal) else Refusal(_BAD_BODY), endpoint)

    def refuse(refusal: Refusal, endpoint: Endpoint | None) -> web.StreamResponse:
        bot.refusals[refusal.status] += 1
        return endpoint.refuse(refusal) if endpoint else refusal_response(refusal)

    app = web.Application(client_max_size=MAX_BODY_BYTES, middlewares=[guard])
    app[ALLOWED_ORIGINS], app[REFUSALS] = exposure.cors, bot.refusals
    app.on_shutdown.append(hang_up)
    mounted: dict[web.AbstractRoute, tuple[Endpoint | None, list[Guard]]] = {}
    app.add_routes([web.get("/health", health), web.get("/ready", ready)])
    mounted |= dict.fromkeys(app.router.routes(), (None, []))
    for endpoint in endpoints:
        app.add_routes(endpoint.routes(endpoint.context.bot))
        for route in set(app.router.routes()) - mounted.keys():
            is_open = route.resource is not None and route.resource.canonical in endpoint.open_paths
            mounted[route] = endpoint, [] if is_open else _guards(exposure, endpoint)
    if not any(resource.canonical == "/" for resource in app.router.resources()):
        app.router.add_get("/", health)  # load balancers ask for it
    if exposure.cors:
        _allow_origins(app)
    return app


def _allow_origins(app: web.Application) -> None:
    @web.middleware
    async def answer_preflight(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.method == "OPTIONS" and "Access-Control-Request-Method" in request.headers:
            asked = request.headers.get("Access-Control-Request-Headers", "")
            allowed = {"Methods": "GET, POST, PUT, DELETE", "Headers": asked}
            return web.Response(
                headers={f"Access-Control-Allow-{k}": v for k, v in allowed.items()}
            )
        return await handler(request)

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.add("Vary", "Origin")
        if "Origin" in request.headers and origin_allowed(request):
            response.headers["Access-Control-Allow-Origin"] = request.headers["Origin"]

    app.middlewares.append(answer_preflight)
    app.on_response_prepare.append(add_headers)


def _loads(context: Context, kind: str, name: str) -> bool:
    """A part that the bot did not ask for by name must not stop it by being broken."""
    try:
        context.registry.load(kind, name)
    except BotError as error:
        context.problems.warning(None, str(error))
        return False
    return True


def _check_caller(exposure: Exposure, api: Api, request: web.Request) -> None:
    if exposure.auth_token and has_token(exposure.auth_token, request):
        return
    if exposure.check_caller:
        exposure.check_caller(api, request)
    elif exposure.auth_token:
        raise Unauthorized("The token is missing or wrong. Send it as ?token= or as a Bearer.")
    else:
        check_local(request)


def _guards(exposure: Exposure, endpoint: Endpoint) -> list[Guard]:
    if isinstance(endpoint, Api):
        return [partial(_check_caller, exposure, endpoint)]
    if is_loopback(exposure.host):
        return [partial(check_host, exposure.port), check_origin]
    return [check_origin]  # its own names are not known
