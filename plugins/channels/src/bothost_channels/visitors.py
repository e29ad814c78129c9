"""Where each channel's requests carry the token that the owner's site signed."""

import hashlib
import re

from aiohttp import web

from bothost import Channel
from bothost.errors import Unauthorized
from bothost.sign_in import Visitor

_BROWSER_TOKEN = re.compile(r"[A-Za-z0-9_-]{32,128}")


def bearer_token(request: web.Request) -> str | None:
    """Other schemes, such as a proxy's Basic, are not meant for the bot."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def socket_token(request: web.Request) -> str | None:
    """A browser can add no header to a WebSocket or an EventSource."""
    return request.query.get("token") or bearer_token(request)


def web_visitor(channel: Channel, request: web.Request) -> tuple[str, Visitor]:
    """The conversation's id, and whose it is. An anonymous browser makes up a secret token."""
    token = bearer_token(request) or ""
    if _BROWSER_TOKEN.fullmatch(token):
        return "web-" + hashlib.sha256(token.encode()).hexdigest()[:32], channel.identify(None)
    if not (visitor := channel.identify(token)).claims:
        raise Unauthorized(
            "Send a random Bearer token of 32 to 128 letters, digits, - and _. "
            "A site's own token needs 'sign_in' in the bot's settings."
        )
    return visitor.conversation_id(channel.name), visitor
