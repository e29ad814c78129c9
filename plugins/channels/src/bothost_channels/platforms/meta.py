"""What WhatsApp and Messenger share: Meta's webhooks, and its Graph API."""

import hmac
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from aiohttp import web
from pydantic import Field

from bothost import Bot, Incoming, Settings
from bothost.channel import read_object
from bothost.client import HttpError, Response
from bothost.errors import Forbidden, Unauthorized
from bothost.jsonio import JsonObject
from bothost.targets import Address
from bothost.webhooks import Image, WebhookChannel
from bothost_channels.platforms.buttons import pressed_payload

# Meta sends most of these codes with the status 400.
_TEMPORARY_ERRORS = {
    **dict.fromkeys([4, 17, 32, 613, 80006, 80007, 130429, 131056], 429),
    **dict.fromkeys([1, 2, 131000], 500),
    **dict.fromkeys([1200, 131016, 131057, 133004], 503),
    **dict.fromkeys([0, 190], 401),
}


class MetaSettings(Settings):
    verify: str = Field(min_length=1, repr=False)
    secret: str = Field(min_length=1, repr=False)
    access_token: str = Field(pattern=r"^[!-~]+$", repr=False)
    api_url: Address = "https://graph.facebook.com/v25.0"


class Received(NamedTuple):
    message: Incoming
    images: list[Image]
    is_press: bool


class MetaChannel(WebhookChannel, ABC):
    settings: MetaSettings
    authenticates = True

    @abstractmethod
    def read(self, body: JsonObject) -> Iterator[Received]:
        """The users' messages in a notification."""

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        yield from super().routes(bot)
        for slash in ("", "/"):
            yield web.get(f"/webhooks/{self.name}/webhook{slash}", self._confirm_subscription)

    async def webhook(self, request: web.Request) -> web.Response:
        digest = hmac.digest(self.settings.secret.encode(), await request.read(), "sha256")
        if not _matches(request.headers.get("X-Hub-Signature-256", ""), f"sha256={digest.hex()}"):
            raise Unauthorized("The X-Hub-Signature-256 header is missing or wrong.")
        batch = list(self.read(await read_object(request)))
        for message, images, is_press in batch:
            if is_press:
                payload = await pressed_payload(self, message.conversation_id, message.text)
                message = replace(message, text=payload)
            await self.receive(message, images, wait=len(batch) == 1)
        return web.Response(text="success")

    async def request(self, method: str, url: str, **options: Any) -> Response:
        headers = {"Authorization": f"Bearer {self.settings.access_token}"}
        response = await self.context.client.request(method, url, headers=headers, **options)
        try:
            return response.check()
        except HttpError as error:
            with suppress(HttpError, KeyError, TypeError):
                code = response.json(dict[str, Any])["error"]["code"]
                error.status, error.temporary = _TEMPORARY_ERRORS[code], True
            raise

    def url(self, path: str) -> str:
        return f"{self.settings.api_url.rstrip('/')}/{path}"

    async def _confirm_subscription(self, request: web.Request) -> web.Response:
        if not _matches(request.query.get("hub.verify_token", ""), self.settings.verify):
            raise Forbidden("The verify token is not the channel's 'verify'.")
        return web.Response(text=request.query.get("hub.challenge", ""))


def _matches(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
