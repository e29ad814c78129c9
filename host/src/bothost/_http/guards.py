"""Who may call a route. Any page in the owner's browser can send requests to a local server."""

import hmac
import ipaddress

from aiohttp import HttpVersion10, web

from bothost.channel import ALLOWED_ORIGINS, origin_allowed
from bothost.errors import Forbidden

_PRIVATE_SUFFIXES = (".localhost", ".internal")
_PROXY_HEADERS = (
    "X-Forwarded-For",
    "X-Forwarded-Host",
    "X-Forwarded-Proto",
    "X-Real-IP",
    "Forwarded",
    "Via",
)


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def has_token(token: str, request: web.Request) -> bool:
    bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
    given = request.query.get("token", bearer).encode(errors="replace")
    return hmac.compare_digest(given, token.encode())


def check_local(request: web.Request) -> None:
    is_own_page = request.headers.get("Origin") in (None, f"http://{request.host}")
    if not (is_own_page and is_loopback(_split_host(request)[0])):
        raise Forbidden("Without --auth-token, the API answers only programs on this machine.")


def check_origin(request: web.Request) -> None:
    if origin_allowed(request):
        return
    # Another site's page can send JSON only after a preflight, which fails.
    if not (request.content_type == "application/json" and _is_origin_hidden(request)):
        raise Forbidden("This page's origin is not allowed. Name it with --cors.")


def check_host(own_port: int, request: web.Request) -> None:
    """On loopback, refuse a site that has pointed its own name here (DNS rebinding).

    Its page can forge a proxy's headers, but not Host, which has the port that the browser dialled.
    A proxy is dialled on another port.
    """
    name, port = _split_host(request)
    if not _is_public_name(name) or (port != str(own_port) and _is_proxied(request)):
        return
    allowed = {origin.rpartition("://")[2] for origin in request.app[ALLOWED_ORIGINS]}
    if allowed.isdisjoint(("*", request.host)):
        raise Forbidden(
            "This host name is not allowed. Have the proxy send X-Forwarded-For, "
            "or name the bot's own origin with --cors."
        )


def _split_host(request: web.Request) -> tuple[str, str]:
    name, colon, port = request.host.lower().rpartition(":")
    if not colon or "]" in port:
        name, port = request.host.lower(), "80"
    return name.strip("[]"), port


def _is_public_name(name: str) -> bool:
    """Whether a stranger could own it in the DNS."""
    is_address = ":" in name or name.replace(".", "").isdigit()
    return "." in name and not is_address and not name.endswith(_PRIVATE_SUFFIXES)


def _is_proxied(request: web.Request) -> bool:
    """nginx may add no header, but it replaces Connection, which a browser always sends."""
    connection = request.headers.get("Connection")
    return (
        any(name in request.headers for name in _PROXY_HEADERS)
        or request.version == HttpVersion10
        or connection == "upgrade"
        or (connection is None and request.headers.get("User-Agent", "").startswith("Mozilla/"))
    )


def _is_origin_hidden(request: web.Request) -> bool:
    """Whether a proxy has left no way to tell the bot's own origin."""
    is_told = "Sec-Fetch-Site" in request.headers or "X-Forwarded-Host" in request.headers
    return not is_told and not _is_public_name(_split_host(request)[0]) and _is_proxied(request)
