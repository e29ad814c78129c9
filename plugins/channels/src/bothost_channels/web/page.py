"""The web chat's settings, and the files that the browser loads."""

import gzip
import html
import zlib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from string import Template

from aiohttp import web
from pydantic import Field, NonNegativeFloat, field_validator

from bothost import Settings
from bothost.channel import ALLOWED_ORIGINS, json_response
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject, dumps
from bothost.language import Language

STATIC = Path(__file__).with_name("static")
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
FILES = [p.relative_to(STATIC).as_posix() for p in STATIC.rglob("*") if p.suffix in _TYPES]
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


def labels_in(language: Language) -> dict[str, str]:
    """The page's own words, by name."""
    return {
        key.removeprefix("web_"): text
        for key, text in language.messages.items()
        if key.startswith("web_") or key in ("yes", "no")
    }


class WebSettings(Settings):
    title: str | None = None
    welcome: str | None = None
    suggestions: list[str] | None = None
    color: str = Field(default="#4f46e5", pattern="^#[0-9a-fA-F]{6}$")
    pictures: bool | None = None
    ratings: bool = True
    anonymous_megabytes_per_day: NonNegativeFloat = 1_000
    labels: dict[str, str] = {}

    @field_validator("labels")
    @classmethod
    def _are_known(cls, labels: dict[str, str]) -> dict[str, str]:
        known = labels_in(Language())
        for name in labels:
            if name not in known:
                raise ValueError(f"there is no label '{name}'. {did_you_mean(name, known)}")
        return labels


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
    for name in FILES:
        yield _file(f"{base}/{name}", STATIC / name)


def _file(address: str, path: Path) -> web.RouteDef:
    content = path.read_bytes()
    headers = {**_HEADERS, "ETag": f'W/"{zlib.crc32(content):x}"', "Vary": "Accept-Encoding"}
    compressed = cache(lambda: gzip.compress(content))

    async def serve(request: web.Request) -> web.Response:
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return web.Response(status=304, headers=headers)
        kind = _TYPES[path.suffix]
        response = web.Response(body=content, content_type=kind, charset="utf-8", headers=headers)
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            response.body, response.headers["Content-Encoding"] = compressed(), "gzip"
        return response

    return web.get(address, serve)
