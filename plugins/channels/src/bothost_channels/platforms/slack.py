"""Slack's Events API and interactive messages."""

import hmac
import re
import time
from collections.abc import Iterable
from typing import Any, Literal
from urllib.parse import parse_qs

from aiohttp import web
from pydantic import Field
from yarl import URL

from bothost import Incoming, Reply, Settings, Turn
from bothost.channel import json_response, read_object
from bothost.client import Response
from bothost.errors import Unauthorized
from bothost.jsonio import JsonObject, loads_untrusted
from bothost.outbox import Rejected
from bothost.targets import Address
from bothost.webhooks import MAX_IMAGE_BYTES, ApiCall, WebhookChannel
from bothost_channels.platforms import slack_wire as wire
from bothost_channels.platforms.buttons import pressed_payload
from bothost_channels.platforms.slack_markup import escape_value
from bothost_channels.platforms.throttle import Throttle

SIGNATURE_SECONDS = 300
_FILES = URL("https://files.slack.com")
_RETRY_SETTINGS = {"slack_retry_reason_header", "slack_retry_number_header", "errors_ignore_retry"}
# Slack sends these with the status 200.
_TEMPORARY_ERRORS = {
    **dict.fromkeys(["ratelimited", "rate_limited"], 429),
    **dict.fromkeys(["internal_error", "fatal_error"], 500),
    **dict.fromkeys(["service_unavailable", "request_timeout"], 503),
    **dict.fromkeys(["invalid_auth", "token_expired", "token_revoked"], 401),
}


class SlackSettings(Settings):
    slack_token: str = Field(pattern=r"^[!-~]+$")
    slack_signing_secret: str = Field(min_length=1)
    slack_channel: str | None = None
    """The id of a channel in which every message is for the bot."""
    use_threads: bool = False
    conversation_granularity: Literal["sender", "channel", "thread"] = "sender"
    proxy: Address | None = None
    slack_retry_reason_header: str | None = None
    slack_retry_number_header: str | None = None
    errors_ignore_retry: list[str] | str | None = None
    api_url: Address = "https://slack.com/api"


class SlackChannel(WebhookChannel):
    settings: SlackSettings
    authenticates = True
    escape = staticmethod(escape_value)

    def prepare(self) -> None:
        self._throttle = Throttle(1.0, burst=3)
        for name in sorted(_RETRY_SETTINGS & self.settings.model_fields_set):
            message = (
                f"slack: '{name}' is not needed. Any message that comes again is handled once."
            )
            self.context.problems.warning(self.where, message)

    async def webhook(self, request: web.Request) -> web.Response:
        self._check_signature(request, content := await request.read())
        if request.content_type == "application/x-www-form-urlencoded":
            payload = parse_qs(content.decode(errors="replace")).get("payload")
            given = wire.read_interaction(loads_untrusted(payload[0])) if payload else None
        else:
            body = await read_object(request)
            if body.get("type") == "url_verification":
                return json_response({"challenge": body.get("challenge")})
            given = wire.read_event(body)
        if given and (given.is_for_bot or given.channel == self.settings.slack_channel):
            await self.receive(await self._incoming(given), given.images)
        return web.Response()

    async def reply_metadata(self, turn: Turn) -> JsonObject:
        """A reminder goes to where it was set: the user may since have written in public."""
        if turn.message or not (origin := await self._reminder_origin(turn)):
            return await super().reply_metadata(turn)
        return origin

    async def _reminder_origin(self, turn: Turn) -> JsonObject | None:
        place, going_off = None, None
        origins: dict[str, JsonObject | None] = {}
        for event in [*await self.context.bot.store.events(turn.conversation_id), *turn.new_events]:
            match event:
                case {"event": "reminder", "name": name} if not event.get("held"):
                    origins[name] = place
                case {"event": "cancel_reminder"}:  # the tracker begins a reminder's turn so
                    going_off = origins.get(event.get("name", ""))
                case {"event": "user"}:
                    is_typed = event.get("input_channel") == self.name
                    place = event.get("metadata") if is_typed else going_off or place
                    going_off = None
        return place

    def render(self, recipient: str, reply: Reply, metadata: JsonObject) -> Iterable[ApiCall]:
        # Given a user's id in place of a channel's, Slack writes to that user.
        user = recipient.partition("_")[0]
        address = {"channel": metadata.get("out_channel") or self.settings.slack_channel or user}
        if self.settings.use_threads and metadata.get("thread_id"):
            address["thread_ts"] = metadata["thread_id"]
        return wire.render(reply, address)

    async def send(self, call: ApiCall, key: str) -> None:
        await self._throttle.wait(str(call.body["channel"]))
        url = f"{self.settings.api_url.rstrip('/')}/chat.postMessage"
        response = await self._request("POST", url, json=call.body)
        if not (result := response.json(dict[str, Any])).get("ok"):
            code = result.get("error")
            error = response.error(f"answered: {code}", not code or str(code) in _TEMPORARY_ERRORS)
            error.status = _TEMPORARY_ERRORS.get(str(code))
            raise error

    async def download(self, reference: str) -> bytes:
        # A shared file may name any address, and the request carries the token.
        origins = (_FILES, URL(self.settings.api_url).origin())
        if not reference.startswith(tuple(f"{origin}/" for origin in origins)):
            raise Rejected("It is not kept by Slack.")
        response = await self._request("GET", reference, max_bytes=MAX_IMAGE_BYTES)
        if not response.raw.content_type.startswith("image/"):
            raise Rejected("Slack sent no image. Does the app have the scope files:read?")
        return response.content

    async def _request(self, method: str, url: str, **options: Any) -> Response:
        headers = {"Authorization": f"Bearer {self.settings.slack_token}"}
        client, proxy = self.context.client, self.settings.proxy
        return (await client.request(method, url, headers=headers, proxy=proxy, **options)).check()

    def _check_signature(self, request: web.Request, content: bytes) -> None:
        stamp = request.headers.get("X-Slack-Request-Timestamp", "")
        is_time = re.fullmatch("[0-9]{1,12}", stamp)
        if not is_time or abs(time.time() - int(stamp)) > SIGNATURE_SECONDS:
            raise Unauthorized("The X-Slack-Request-Timestamp header is missing or 5 minutes off.")
        secret = self.settings.slack_signing_secret.encode()
        digest = hmac.digest(secret, f"v0:{stamp}:".encode() + content, "sha256")
        given = request.headers.get("X-Slack-Signature", "").encode(errors="replace")
        if not hmac.compare_digest(given, f"v0={digest.hex()}".encode()):
            raise Unauthorized("The X-Slack-Signature header is missing or wrong.")

    async def _incoming(self, given: wire.UserInput) -> Incoming:
        depth = {"sender": 1, "channel": 2, "thread": 3}[self.settings.conversation_granularity]
        conversation_id = "_".join(filter(None, [given.user, given.channel, given.thread][:depth]))
        metadata = {"out_channel": given.channel, "thread_id": given.thread, "users": given.users}
        text = await pressed_payload(self, conversation_id, given.text)
        return Incoming(conversation_id, text, self.name, metadata, given.id)
