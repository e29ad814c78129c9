"""An action server behind a URL."""

import ssl
from contextlib import suppress
from pathlib import Path

import aiohttp
import msgspec
from yarl import URL

from bothost import BotError, Settings
from bothost.dialogue import ActionRejected
from bothost.jsonio import loads
from bothost_core_dst.actions.custom import ActionServer, ServerSettings
from bothost_core_dst.actions.user_code import time_limit

MAX_ANSWER_BYTES = 32 * 2**20


class BasicAuth(Settings):
    username: str
    password: str


class HttpSettings(ServerSettings):
    url: str
    params: dict[str, str] = {}
    headers: dict[str, str] = {}
    basic_auth: BasicAuth | None = None
    token: str | None = None
    token_name: str = "token"
    cafile: Path | None = None
    enable_selective_domain: bool = False
    """The domain is always sent, which no action can mind."""


class HttpActionServer(ActionServer):
    settings: HttpSettings

    def prepare(self) -> None:
        settings = self.settings
        url = URL()
        with suppress(ValueError):
            url = URL(settings.url)
        if url.scheme not in ("http", "https") or not url.host:
            raise BotError("The action server's url should look like http://localhost:5055/webhook")
        self._address = str(url.with_user(None).with_query(None))  # safe to log
        token = {settings.token_name: settings.token} if settings.token else {}
        self._url = url.update_query({**settings.params, **token})
        if auth := settings.basic_auth:
            self._url = self._url.with_user(auth.username).with_password(auth.password)
        self._headers = {"Content-Type": "application/json", **settings.headers}
        self._ssl: ssl.SSLContext | bool = True
        if settings.cafile:
            try:
                self._ssl = ssl.create_default_context(cafile=self.context.root / settings.cafile)
            except OSError as error:
                raise BotError(f"The cafile {settings.cafile} cannot be used: {error}") from error

    async def call(self, action: str, request: bytes) -> bytes:
        content = bytearray()
        try:
            async with (
                time_limit(self.settings.timeout),
                self.context.http.post(
                    self._url, data=request, headers=self._headers, ssl=self._ssl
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
