"""An action server behind a URL."""

from contextlib import suppress

import msgspec

from bothost import BotError
from bothost.client import HttpError
from bothost.dialogue import ActionRejected
from bothost.jsonio import loads
from bothost.targets import Target
from bothost_core_dst.actions.custom import ActionServer, Request, ServerSettings


class HttpSettings(ServerSettings, Target):
    enable_selective_domain: bool = False
    """The domain is always sent, which no action can mind."""


class HttpActionServer(ActionServer):
    settings: HttpSettings

    def prepare(self) -> None:
        self._url = self.settings.full_url()
        self._headers = {"Content-Type": "application/json", **self.settings.headers}
        self._ssl = self.settings.ssl_context(self.context.root)

    async def call(self, action: str, request: Request) -> bytes:
        try:
            response = await self.context.client.request(
                "POST",
                self._url,
                data=request.encode(),
                headers=self._headers,
                seconds=self.settings.timeout,
                ssl=self._ssl,
                allow_redirects=True,
            )
            if response.status == 400 and _is_rejection(response.content):
                raise ActionRejected
            return response.check().content
        except HttpError as error:
            raise BotError(f"The action server at {error}") from None


def _is_rejection(content: bytes) -> bool:
    with suppress(msgspec.DecodeError, TypeError):
        return "action_name" in loads(content)
    return False
