"""The web chat's settings, and the files that the browser loads."""

import html
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from string import Template

from aiohttp import web
from pydantic import Field

from bothost import Settings
from bothost.channel import ALLOWED_ORIGINS, json_response
from bothost.jsonio import JsonObject, dumps

STATIC = Path(__file__).with_name("static")
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' data: https: http:; media-src https: http:; base-uri 'none'; "
    "form-action 'none'; require-trusted-types-for 'script'; frame-ancestors 'self'"
)
_HEADERS = {
    "Cache-Control": "no-cache",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Labels(Settings):
    """The page's own words."""

    empty: str = "How can I help?"
    message: str = "Write a message"
    send: str = "Send"
    conversation: str = "Conversation"
    new_conversation: str = "New conversation"
    confirm_new: str = "Start a new conversation? You cannot return to this one."
    cancel: str = "Cancel"
    open: str = "Open the chat"
    close: str = "Close the chat"
    you: str = "You"
    writing: str = "Writing…"
    sources: str = "Sources"
    page: str = "page"
    data: str = "Data"
    picture: str = "Picture"
    add_picture: str = "Add a picture"
    remove_picture: str = "Remove the picture"
    show_picture: str = "Show the picture from"
    bad_picture: str = "This file is not a picture that can be sent."
    unreachable: str = "The server cannot be reached."
    retry: str = "Try again"


class WebSettings(Settings):
    title: str | None = None
    welcome: str | None = None
    suggestions: list[str] | None = None
    color: str = Field(default="#4f46e5", pattern="^#[0-9a-fA-F]{6}$")
    pictures: bool | None = None
    labels: Labels = Field(default_factory=Labels)


def page_routes(base: str, current_config: Callable[[], JsonObject]) -> Iterable[web.RouteDef]:
    template = Template((STATIC / "index.html").read_text(encoding="utf-8"))

    async def describe(request: web.Request) -> web.Response:
        return json_response(current_config())

    async def page(request: web.Request) -> web.Response:
        config = current_config()
        values = {
            **config["labels"],
            "title": config["title"],
            "language": config["language"],
            "config": dumps(config).decode(),
            "base": base.removeprefix("/"),  # relative, so that a proxy may serve it under any path
        }
        markup = template.substitute({name: html.escape(value) for name, value in values.items()})
        policy = " ".join([_POLICY, *request.app[ALLOWED_ORIGINS]])
        headers = {**_HEADERS, "Content-Security-Policy": policy}
        return web.Response(text=markup, content_type="text/html", headers=headers)

    yield web.get("/", page)
    yield web.get(f"{base}/config", describe)
    yield _file("/widget.js", STATIC / "widget.js")
    for path in STATIC.iterdir():
        if path.suffix in _TYPES:
            yield _file(f"{base}/{path.name}", path)


def _file(address: str, path: Path) -> web.RouteDef:
    content = path.read_bytes()
    headers = {**_HEADERS, "ETag": f'"{zlib.crc32(content):x}"'}

    async def serve(request: web.Request) -> web.Response:
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return web.Response(status=304, headers=headers)
        kind = _TYPES[path.suffix]
        return web.Response(body=content, content_type=kind, charset="utf-8", headers=headers)

    return web.get(address, serve)
