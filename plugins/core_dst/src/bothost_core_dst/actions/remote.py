"""An action server behind a URL."""

from contextlib import suppress

import aiohttp
import msgspec

from bothost import BotError
from bothost.dialogue import ActionRejected
from bothost.jsonio import loads
from bothost.targets import Target
from bothost_core_dst.actions.custom import ActionServer, Request, ServerSettings
from bothost_core_dst.actions.user_code import time_limit

MAX_ANSWER_BYTES = 32 * 2**20


class HttpSettings(ServerSettings, Target):
    enable_selective_domain: bool = False
    """The domain is always sent, which no action can mind."""


class HttpActionServer(ActionServer):
    settings: HttpSettings

    def prepare(self) -> None:
        self._url = self.settings.full_url()
        self._address = str(self._url.with_user(None).with_query(None))  # safe to log
        self._headers = {"Content-Type": "application/json", **self.settings.headers}
        self._ssl = self.settings.ssl_context(self.context.root)

    async def call(self, action: str, request: Request) -> bytes:
        content = bytearray()
        try:
            async with (
                time_limit(self.settings.timeout),
                self.context.http.post(
                    self._url, data=request.encode(), headers=self._headers, ssl=self._ssl
                ) as response,
            ):
                async for chunk in response.content.iter_any():
                    content += chunk
                    if len(content) > MAX_ANSWER_BYTES:
                        raise BotError(f"Its answer is over {MAX_ANSWER_BYTES >> 20} MB.")
        except aiohttp.ClientError as error:
            # Other errors quote the URL, and with it the token.
            cause = error if isinstance(error, OSError) else type(error).__name__
            raise BotError(
                f"No answer from the action server at {self._address}: {cause}"
            ) from error
        if response.status == 400 and _is_rejection(content):
            raise ActionRejected
        if response.status != 200:
            detail = content[:300].decode(errors="replace")
            raise BotError(f"The action server at {self._address} gave {response.status}: {detail}")
        return bytes(content)


def _is_rejection(content: bytearray) -> bool:
    with suppress(msgspec.DecodeError, TypeError):
        return "action_name" in loads(content)
    return False
