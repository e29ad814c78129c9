"""One model server: its key, timeout, retries and concurrency cap."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import nullcontext, suppress
from email.utils import parsedate_to_datetime
from typing import TypeVar

import aiohttp
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, field_validator
from yarl import URL

from bothost.jsonio import JsonObject, dumps
from bothost.parts import Context, LenientSettings
from bothost.services.chat import ChatFailed

T = TypeVar("T")

MAX_WAIT_SECONDS = 30
"""A server that asks for a longer pause than this is treated as down."""
STREAM_TIMEOUTS = 20
"""However steadily an answer arrives, it may take only this many times the timeout."""
_SHOWN_CHARACTERS = 300


class ServerSettings(LenientSettings):
    model: str
    apibase: str = Field(repr=False)
    key: str = Field(default="", repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    timeout: PositiveFloat = 30
    """Seconds of silence."""
    retry_attempts: NonNegativeInt = 1
    retry_delay: NonNegativeFloat = 0.5
    max_concurrent: NonNegativeInt = 64
    """With 0, there is no cap."""

    @field_validator("apibase")
    @classmethod
    def _is_address(cls, apibase: str) -> str:
        with suppress(ValueError):
            if (url := URL(apibase.strip())).scheme in ("http", "https") and url.host:
                return apibase.strip()
        raise ValueError("it should be an address such as http://127.0.0.1:8080/v1.")

    @field_validator("key")
    @classmethod
    def _fits_a_header(cls, key: str) -> str:
        if not key.strip().isprintable():
            raise ValueError("it should be one line.")
        return key.strip()


class Garbled(Exception):
    """An answer that is cut off or malformed. Asking again may help."""


class Refused(ChatFailed):
    """The server will not take the request as it is."""


class Transport:
    def __init__(self, name: str, settings: ServerSettings, context: Context, path: str) -> None:
        self._name, self._settings, self._context = name, settings, context
        base = URL(settings.apibase)
        is_whole = base.path.rstrip("/").endswith(path)
        self._url = base if is_whole else (base / path).with_query(base.query)
        bearer = {"Authorization": f"Bearer {settings.key}"} if settings.key else {}
        self._headers = {"Content-Type": "application/json", **bearer, **settings.headers}
        seconds, cap = settings.timeout, settings.max_concurrent
        self._timeout = aiohttp.ClientTimeout(
            total=seconds * STREAM_TIMEOUTS, connect=seconds, sock_read=seconds
        )
        self._places = asyncio.Semaphore(cap) if cap else nullcontext()
        secrets = [settings.key, base.password, *base.query.values(), *settings.headers.values()]
        self._secrets = secrets_in(secrets)

    async def post(
        self, body: JsonObject, read: Callable[[aiohttp.ClientResponse], Awaitable[T]]
    ) -> T:
        content, attempt = dumps(body), 0
        while True:
            pause = self._settings.retry_delay * 2**attempt * random.uniform(1, 1.5)
            try:
                async with self._places, self._send(content) as response:
                    if (status := response.status) == 200:
                        return await read(response)
                    said = (await response.content.read(2**16)).decode(errors="replace")
                hint = " (check 'model', and whether 'apibase' lacks /v1)" if status == 404 else ""
                cause = f"answered {status}{hint}: {' '.join(said.split())}"
                if status < 500 and status not in (408, 429):
                    raise Refused(self._describe(cause))
                pause = max(min(pause, MAX_WAIT_SECONDS), _retry_after(response))
            except TimeoutError:
                cause = f"did not answer in time (timeout: {self._settings.timeout:g})."
            except aiohttp.ClientConnectorError as error:
                cause = f"cannot be reached at {error.host}:{error.port}."
            except (aiohttp.ClientError, Garbled) as error:
                detail = error if isinstance(error, Garbled) else type(error).__name__
                cause = f"gave a broken answer: {detail}"
            attempt += 1
            if attempt > self._settings.retry_attempts or pause > MAX_WAIT_SECONDS:
                raise ChatFailed(self._describe(cause))
            await asyncio.sleep(pause)

    def _send(self, content: bytes) -> "aiohttp.client._RequestContextManager":
        return self._context.http.post(
            self._url,
            data=content,
            headers=self._headers,
            timeout=self._timeout,
            allow_redirects=False,
        )

    def _describe(self, cause: str) -> str:
        for secret in self._secrets:  # servers quote the key that they refuse
            cause = cause.replace(secret, "***")
        return f"The model '{self._name}' {cause[:_SHOWN_CHARACTERS]}"


def secrets_in(values: Iterable[str | None]) -> list[str]:
    """Each value without a scheme such as `Bearer`. A very short one would blot out plain words."""
    return [words[-1] for value in values if (words := (value or "").split()) and words[-1][3:]]


def _retry_after(response: aiohttp.ClientResponse) -> float:
    asked = response.headers.get("Retry-After", "0")
    with suppress(ValueError):
        return float(asked)
    with suppress(ValueError):
        return parsedate_to_datetime(asked).timestamp() - time.time()
    return 0
