"""The one outbound HTTP client: bounded reads, retries, and errors that quote no credential."""

import asyncio
import random
import re
import time
from base64 import b64encode
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote, unquote, urlsplit

import msgspec
from yarl import URL

from bothost.errors import BotError
from bothost.jsonio import dumps, loads_as
from bothost.masking import Mask, credentials
from bothost.proxies import Proxies

if TYPE_CHECKING:
    from aiohttp import ClientHandlerType, ClientRequest, ClientResponse, ClientSession

T = TypeVar("T")

MAX_BYTES = 32 * 2**20
MAX_WAIT_SECONDS = 30
"""A server that asks `retrying` for a longer pause is treated as down."""
_QUOTED_CHARACTERS = 300
_URL_CHARACTERS = "%/?:@!$&'()*+,;="


class HttpError(BotError):
    """No usable answer came. Of the URL it names only the host, as the rest may hold a key."""

    def __init__(
        self, cause: str, temporary: bool = True, status: int | None = None, retry_after: float = 0
    ) -> None:
        super().__init__(cause)
        self.temporary = temporary
        """The same request may work later."""
        self.status = status
        self.retry_after = retry_after


class Unreachable(HttpError):
    """No connection was made, so the request had no effect."""

    reason: OSError


class Response:
    def __init__(self, raw: "ClientResponse", max_bytes: int, keys: Callable[[], Mask]) -> None:
        self.raw = raw
        """For the headers."""
        self.status = raw.status
        self.content = b""
        self._max_bytes, self._keys = max_bytes, keys

    @property
    def text(self) -> str:
        return decode_text(self.content, self.raw.charset)

    @property
    def retry_after(self) -> float:
        from email.utils import parsedate_to_datetime

        asked = self.raw.headers.get("Retry-After", "0")
        with suppress(ValueError):
            return max(0.0, min(float(asked), 86_400.0))
        with suppress(ValueError):
            return max(0.0, parsedate_to_datetime(asked).timestamp() - time.time())
        return 0.0

    async def chunks(self) -> AsyncIterator[bytes]:
        size = 0
        while max(size, self.raw.content_length or 0) <= self._max_bytes:
            if not (chunk := await self.raw.content.readany()):
                return
            size += len(chunk)
            yield chunk
        limit = f"{self._max_bytes / 2**20:g} MB"
        raise self.error(f"sent an answer larger than {limit}.", temporary=False)

    async def read(self) -> "Response":
        self.content = b"".join([chunk async for chunk in self.chunks()])
        return self

    def check(self) -> "Response":
        """Raise unless the status is 2xx."""
        if self.status >= 300:
            temporary = self.status >= 500 or self.status in (408, 429)
            raise self.error(f"answered {self.status}: {self.text}", temporary)
        return self

    def json(self, shape: type[T], content: bytes | None = None) -> T:
        """The body, or one `content` of a stream, as a msgspec type."""
        try:
            return loads_as(shape, self.content if content is None else content)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise self.broken(error) from None

    def broken(self, how: object) -> HttpError:
        return self.error(f"gave a broken answer: {how}")

    def error(self, cause: str, temporary: bool = True) -> HttpError:
        """`cause` may quote the server, and servers quote the key that they refuse."""
        cause = self._keys().text(" ".join(cause[: 10 * _QUOTED_CHARACTERS].split()))
        cause = f"{_host(self.raw.url)} {cause[:_QUOTED_CHARACTERS].removesuffix(':')}"
        return HttpError(cause, temporary, self.status, self.retry_after)


class HttpClient:
    def __init__(self, **connector_options: Any) -> None:
        self._options = connector_options
        self._session: ClientSession | None = None

    @cached_property
    def proxies(self) -> Proxies:
        return Proxies()

    @property
    def session(self) -> "ClientSession":
        if self._session is None:
            import aiohttp

            self._session = aiohttp.ClientSession(
                # Servers may drop an idle connection after 5 s, and a POST that races that is lost.
                connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4, **self._options),
                # What a server tells one conversation must not be sent for another.
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
                middlewares=[self._through_proxy],
            )
        return self._session

    async def _through_proxy(
        self, request: "ClientRequest", send: "ClientHandlerType"
    ) -> "ClientResponse":
        if proxy := request.proxy or self.proxies.for_url(request.url):
            if proxy.scheme not in ("http", "https"):
                cause = f"needs the proxy {_host(proxy)}, which should be an HTTP proxy."
                raise HttpError(f"{_host(request.url)} {cause}", temporary=False)
            request.proxy = proxy
        return await send(request)

    async def close(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    async def request(self, method: str, url: str | URL, **options: Any) -> Response:
        """The whole answer, whatever its status. The options are those of `stream`."""
        async with self.stream(method, url, **options) as response:
            return await response.read()

    @asynccontextmanager
    async def stream(
        self,
        method: str,
        url: str | URL,
        *,
        seconds: float | None = 30,
        idle_seconds: float | None = None,
        max_bytes: int = MAX_BYTES,
        headers: Mapping[str, str] = {},
        json: object = None,
        allow_redirects: bool = False,
        **options: Any,
    ) -> AsyncIterator[Response]:
        """An answer yet to be read. Further options, such as `data` and `ssl`, are aiohttp's."""
        import aiohttp

        if json is not None:
            options["data"] = aiohttp.BytesPayload(dumps(json), content_type="application/json")
        url = web_address(url)
        idle = aiohttp.ClientTimeout(connect=idle_seconds, sock_read=idle_seconds)
        options |= {"headers": headers, "allow_redirects": allow_redirects, "timeout": idle}
        # aiohttp's errors quote the URL, so none is kept as a cause.
        try:
            async with (
                asyncio.timeout(seconds) as limit,
                self.session.request(method, url, **options) as raw,
            ):
                yield Response(raw, max_bytes, lambda: keys_in(url, headers))
        except TimeoutError:
            waited = seconds if limit.expired() else idle_seconds or 0
            raise HttpError(f"{_host(url)} did not answer within {waited:g} s.") from None
        except aiohttp.ClientConnectorError as error:
            is_proxy = isinstance(error, aiohttp.ClientProxyConnectionError)
            way = f" through the proxy {error.host}:{error.port}" if is_proxy else ""
            failure = Unreachable(f"{_host(url)} cannot be reached{way}: {error.os_error}")
            failure.reason = error.os_error
            raise failure from None
        except aiohttp.ClientHttpProxyError as error:
            cause = f"{_host(url)} cannot be reached: the proxy answered {error.status}."
            raise HttpError(cause, temporary=error.status >= 500) from None
        except aiohttp.ClientError as error:
            cause = f"{_host(url)} gave no whole answer ({type(error).__name__})."
            raise HttpError(cause) from None
        except ValueError as error:
            cause = f"The request to {_host(url)} failed: {type(error).__name__}."
            raise HttpError(cause, temporary=False) from None


async def retrying(call: Callable[[], Awaitable[T]], retries: int, first_pause: float = 0.5) -> T:
    """Call again after each temporary `HttpError`, no sooner than its `Retry-After`."""
    for attempt in range(retries):
        try:
            return await call()
        except HttpError as error:
            if not error.temporary or error.retry_after > MAX_WAIT_SECONDS:
                raise
            await asyncio.sleep(max(error.retry_after, backoff(attempt, first_pause)))
    return await call()


def backoff(earlier_tries: int, first: float, longest: float = MAX_WAIT_SECONDS) -> float:
    """A pause that doubles, with jitter so that those who failed together do not retry together."""
    return min(first * 2.0 ** min(earlier_tries, 20) * random.uniform(1, 1.5), longest)


def decode_text(content: bytes, charset: str | None) -> str:
    with suppress(LookupError):
        return content.decode(charset or "utf-8-sig", errors="replace")
    return content.decode(errors="replace")


def web_address(text: str | URL) -> URL:
    """Escapes stay as they are written, since a signature may cover them."""
    with suppress(ValueError):
        if (url := URL(text)).scheme in ("http", "https") and url.host:
            return _as_written(url, text) if isinstance(text, str) and "%" in text else url
    cause = "The URL should start with http:// or https:// and name a host."
    raise HttpError(cause, temporary=False)


def _as_written(url: URL, text: str) -> URL:
    def escaped(part: str) -> str:
        return quote(re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", part), _URL_CHARACTERS)

    written = urlsplit(text)
    is_resolved = unquote(written.path) != unquote(url.raw_path)  # it had '..'
    return URL.build(
        scheme=url.scheme,
        authority=url.raw_authority,
        path=url.raw_path if is_resolved else escaped(written.path),
        query_string=escaped(written.query),
        encoded=True,
    )


def keys_in(url: URL, headers: Mapping[str, str]) -> Mask:
    """Hides whatever in a request may be a credential. Some services put it in the path."""
    login = url.password and b64encode(f"{url.user or ''}:{url.password}".encode()).decode()
    path = [part for part in url.parts if len(part) >= 16 and any(map(str.isdigit, part))]
    sent = [v for name, v in headers.items() if name.lower() not in ("content-type", "accept")]
    return Mask(credentials([url.password, login, *url.query.values(), *path, *sent]), parts=False)


def _host(url: URL) -> str:
    return url.host_port_subcomponent or ""
