"""Settings for an HTTP service that a bot calls."""

import ssl
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator
from yarl import URL

from bothost.client import HttpError, web_address
from bothost.errors import BotError
from bothost.parts import Settings


def _check_address(text: str) -> str:
    try:
        web_address(text.strip())
    except HttpError:
        raise ValueError("it should start with http:// or https:// and a host name.") from None
    return text.strip()


Address = Annotated[str, AfterValidator(_check_address)]


class BasicAuth(Settings):
    username: str
    password: str


class Target(Settings):
    url: Address
    params: dict[str, str] = {}
    headers: dict[str, str] = {}
    basic_auth: BasicAuth | None = None
    token: str | None = None
    token_name: str = "token"
    cafile: Path | None = None

    def full_url(self) -> URL:
        """With the credentials in it, so keep it out of logs."""
        token = {self.token_name: self.token} if self.token else {}
        url = URL(self.url).update_query({**self.params, **token})
        auth = self.basic_auth
        return url.with_user(auth.username).with_password(auth.password) if auth else url

    def ssl_context(self, root: Path) -> ssl.SSLContext | bool:
        """What aiohttp takes as `ssl`."""
        try:
            return ssl.create_default_context(cafile=root / self.cafile) if self.cafile else True
        except OSError as error:
            raise BotError(f"The cafile {self.cafile} cannot be used: {error}") from error
