"""One model server: its key, timeout, retries and concurrency cap."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import TypeVar

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, field_validator
from yarl import URL

from bothost.client import HttpError, Response, retrying
from bothost.jsonio import JsonObject
from bothost.parts import Context, LenientSettings
from bothost.services.chat import ChatFailed
from bothost.targets import Address

T = TypeVar("T")

STREAM_TIMEOUTS = 20
"""However steadily an answer arrives, it may take only this many times the timeout."""
_BAD_REQUEST = (400, 413, 415, 422)
# llama.cpp's two wordings. The status is 400 or 500, and the template's source is quoted too.
_TEMPLATE_ERROR = re.compile(r'Jinja Exception: ([^"]+)|"([^"]{1,300}) at row \d+, column \d+:')


class ServerSettings(LenientSettings):
    model: str
    apibase: Address = Field(repr=False)
    key: str = Field(default="", repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    timeout: PositiveFloat = 30
    """Seconds of silence."""
    retry_attempts: NonNegativeInt = 1
    retry_delay: NonNegativeFloat = 0.5
    max_concurrent: NonNegativeInt = 64
    """With 0, there is no cap."""

    @field_validator("key")
    @classmethod
    def _fits_a_header(cls, key: str) -> str:
        if not key.strip().isprintable():
            raise ValueError("it should be one line.")
        return key.strip()


class Refused(ChatFailed):
    """The server will not take the request as it is."""

    words = ""
    """The server's own, if it is the request's content that it objects to."""


class Transport:
    def __init__(self, name: str, settings: ServerSettings, context: Context, path: str) -> None:
        self._name, self._settings, self._context = name, settings, context
        base = URL(settings.apibase)
        is_whole = base.path.rstrip("/").endswith(path)
        self._url = base if is_whole else (base / path).with_query(base.query)
        bearer = {"Authorization": f"Bearer {settings.key}"} if settings.key else {}
        # Azure takes a key under another name. Its other tokens are JWTs.
        if bearer and "api-version" in base.query and not settings.key.startswith("eyJ"):
            bearer["api-key"] = settings.key
        self._headers = {**bearer, **settings.headers}
        cap = settings.max_concurrent
        self._limiter = asyncio.Semaphore(cap) if cap else nullcontext()

    async def post(self, body: JsonObject, read: Callable[[Response], Awaitable[T]]) -> T:
        settings = self._settings

        async def attempt() -> T:
            async with (
                self._limiter,
                self._context.client.stream(
                    "POST",
                    self._url,
                    json=body,
                    headers=self._headers,
                    seconds=settings.timeout * STREAM_TIMEOUTS,
                    idle_seconds=settings.timeout,
                ) as response,
            ):
                if response.status >= 300:
                    _check(await response.read())
                return await read(response)

        try:
            return await retrying(attempt, settings.retry_attempts, settings.retry_delay)
        except HttpError as error:
            hint = " Check 'model', and whether 'apibase' lacks /v1." if error.status == 404 else ""
            message = f"The model '{self._name}' at {error}{hint}"
            if error.temporary:
                raise ChatFailed(message) from None
            refusal = Refused(message)
            if error.status in (*_BAD_REQUEST, 500):
                refusal.words = str(error).partition(" ")[2]
            raise refusal from None


def _check(response: Response) -> None:
    if found := _TEMPLATE_ERROR.search(response.text):
        cause = f"has a chat template that refuses the request: {found[1] or found[2]}"
        raise response.error(cause, temporary=False)
    response.check()
