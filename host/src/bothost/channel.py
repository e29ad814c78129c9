"""The parts that face the outside: channels for users, APIs for the bot's owner."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from bothost.bot import Bot, BotPart
from bothost.errors import Refusal, TooLarge, Unauthorized
from bothost.jsonio import JsonObject, dumps, loads_untrusted
from bothost.messages import Reply
from bothost.sign_in import ANONYMOUS, Visitor

MAX_BODY_BYTES = 2**20
ALLOWED_ORIGINS = web.AppKey("allowed_origins", tuple[str, ...])
REFUSALS = web.AppKey("refusals", Counter[int])
"""The same as `Bot.refusals`."""


class Endpoint(BotPart):
    open_paths: frozenset[str] = frozenset()
    """The routes that the host does not guard: public files, or webhooks that check a signature."""

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        """The HTTP routes to mount. A handler may raise a `Refusal`."""
        return ()

    async def hang_up(self) -> None:
        """Close long-lived connections. The server is stopping, and waits for their handlers."""

    def refuse(self, refusal: Refusal) -> web.StreamResponse:
        """Turn a `Refusal` into a response."""
        return refusal_response(refusal)


class Channel(Endpoint):
    """Turns what users send into `Incoming` messages for `bot.handle`, and renders the replies."""

    output_name: str | None = None
    """What a response's `channel:` must say to be chosen here, if not the channel's name."""
    trusts_payloads = False
    """Set it if programs send the messages, and may name any intent with any values."""
    escape: Callable[[Any], str] | None = None
    """If the medium has markup: makes a value plain text in it. See `Reply.escaped`."""
    holds_sockets = False
    """If so, `deliver` is called in every process, since any of them may hold the user's socket."""

    async def listen(self, bot: Bot) -> None:
        """Poll for messages, on a medium that does not call the bot. It is rerun if it raises."""

    async def deliver(self, conversation_id: str, replies: list[Reply]) -> None:
        """Send replies that no request is waiting for, such as a reminder's, if the medium can.

        If it raises, the outbox calls it again later, and the conversation's next replies wait.
        """

    async def deliver_once(self, conversation_id: str, replies: list[Reply], key: str) -> None:
        """Override it as well if the medium can ignore a repeat. A retry has the same `key`."""
        await self.deliver(conversation_id, replies)

    def identify(self, token: str | None) -> Visitor:
        """Who has sent this token, as the bot's `sign_in` decides. It may raise `Unauthorized`."""
        if token and (settings := self.context.connections.sign_in):
            return Visitor.of(token, settings.verifier)
        if self.requires_sign_in:
            raise Unauthorized("This bot is for signed-in users. Send the site's token.")
        return ANONYMOUS

    @property
    def requires_sign_in(self) -> bool:
        settings = self.context.connections.sign_in
        return settings is not None and settings.is_required(self.name)

    @property
    def can_push(self) -> bool:
        """Whether the channel has a `deliver` of its own."""
        return any("deliver" in vars(c) for c in type(self).__mro__ if c is not Channel)


class Api(Endpoint):
    """Routes that can read or change any conversation. The host checks the token."""


def origin_allowed(request: web.Request) -> bool:
    """Whether the calling page, if any, is the bot's own or one that `--cors` names."""
    headers, allowed = request.headers, request.app[ALLOWED_ORIGINS]
    if (origin := headers.get("Origin")) is None or origin in allowed or "*" in allowed:
        return True
    if site := headers.get("Sec-Fetch-Site"):  # the browser's own word, which no page can set
        return site in ("same-origin", "none")
    # Another site's page can add a header only after a preflight, which fails.
    if "X-Requested-With" in headers:
        return True
    own = headers.get("X-Forwarded-Host", request.host).partition(",")[0]
    host = origin.partition("://")[2]
    return own in (host, host.rpartition(":")[0])  # nginx's $host has no port


def max_connections() -> int:
    """How many this process takes. Its other open files are for the store and for services."""
    if sys.platform == "win32":
        return 60_000
    import resource

    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return files - min(files // 5, 4_000)


async def read_json(request: web.Request) -> Any:
    try:
        return loads_untrusted(await request.read())
    except web.HTTPRequestEntityTooLarge:
        raise TooLarge(f"The request is larger than {MAX_BODY_BYTES:,} bytes.") from None


async def read_object(request: web.Request) -> JsonObject:
    body = await read_json(request)
    if not isinstance(body, dict):
        raise Refusal("The request should be a JSON object.")
    return body


def webhook_routes(channel: str, webhook: Handler) -> Iterator[web.RouteDef]:
    """A channel's usual routes, each with and without its last slash."""
    for slash in ("", "/"):
        yield web.get(f"/webhooks/{channel}{slash}", health)
        yield web.post(f"/webhooks/{channel}/webhook{slash}", webhook)


async def health(request: web.Request) -> web.Response:
    return json_response({"status": "ok"})


def refusal_response(refusal: Refusal) -> web.Response:
    return json_response({"error": str(refusal)}, refusal.status)


def json_response(body: object, status: int = 200) -> web.Response:
    return web.Response(body=dumps(body), status=status, content_type="application/json")
