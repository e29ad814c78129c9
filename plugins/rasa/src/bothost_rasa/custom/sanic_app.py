"""Make ASGI applications of a channel's blueprint, which was written for Sanic 21."""

import asyncio
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urljoin

import engineio  # type: ignore[import-untyped]
import sanic.response
from engineio.async_drivers import asgi  # type: ignore[import-untyped]
from sanic import HTTPResponse, Request, Sanic
from sanic.asgi import Lifespan

from bothost.errors import Refusal
from bothost_rasa.custom.asgi import Application
from bothost_rasa.provided.channels import InputChannel, OnNewMessage

# Sanic has since dropped this function.
vars(sanic.response).setdefault(
    "stream", partial(sanic.response.ResponseStream, content_type="text/plain; charset=utf-8")
)


class SanicApp:
    def __init__(self, channel: InputChannel, on_new_message: OnNewMessage) -> None:
        app = Sanic(f"channel-{uuid.uuid4().hex}", configure_logging=False, env_prefix=None)
        Sanic.unregister_app(app)
        app.asgi = True
        app.config.update(TOUCHUP=False, FALLBACK_ERROR_FORMAT="json", AUTO_EXTEND=False)
        app.config.DEPRECATION_FILTER = "ignore"
        app.error_handler.add(Refusal, _refuse)
        prefix = urljoin("/webhooks/", channel.url_prefix())
        app.blueprint(channel.blueprint(on_new_message), url_prefix=prefix)

        self.by_path: dict[str, Application] = {}
        """What answers at each of aiohttp's paths."""
        self.socket_paths: set[str] = set()
        """Those of Socket.IO."""
        for number, route in enumerate(app.router.routes):
            route.extra.ident = f"{route.extra.ident}.{number}"  # names did not have to differ
            start, is_pattern, _ = f"/{route.path}".partition("<")
            paths = (
                [start + "{rest:.*}"] if is_pattern else [start.rstrip("/") + s for s in ("", "/")]
            )
            server = getattr(route.handler, "__self__", None)
            if isinstance(server, engineio.AsyncServer):
                self.by_path |= dict.fromkeys(paths, _socket_application(server))
                self.socket_paths.update(paths)
            else:
                self.by_path |= dict.fromkeys(filter(None, paths), app)
        self.lifespan = Lifespan(app, {}, None, None)  # type: ignore[arg-type]


def _refuse(request: Request, refusal: Refusal) -> HTTPResponse:
    return sanic.response.json({"error": str(refusal)}, refusal.status)


def _socket_application(server: Any) -> Application:
    """Its driver for Sanic takes over the connection, which only Sanic's own server allows."""
    server._async = asgi._async
    sio = server.handlers["connect"].__self__
    # These were plain functions before python-socketio 5.10, so code may not await them.
    sio.enter_room, sio.leave_room = _started(sio.enter_room), _started(sio.leave_room)
    handle: Application = server.handle_request
    return handle


def _started(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **options: asyncio.ensure_future(function(*arguments, **options))
