"""Call a platform, within its rate limits. No error quotes an address, which may hold a token."""

import asyncio
import time
from collections import OrderedDict
from typing import Any, NamedTuple

from aiohttp import BytesPayload, ClientError, ClientSession
from yarl import URL

from bothost.errors import Refusal
from bothost.jsonio import JsonObject, dumps, loads_untrusted

CALL_SECONDS = 30.0
MAX_ANSWER_BYTES = 2 * 2**20
"""It is also the size of the largest picture that is taken in."""
FIRST_RETRY_SECONDS = 1.0
LONGEST_RETRY_SECONDS = 60.0


class Rejected(Refusal):
    """The platform will never take this request."""


class Outage(Exception):
    """The same request may work later."""

    def __init__(self, cause: str, status: int | None = None, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.status = status
        self.retry_after = retry_after

    def delay(self, earlier_tries: int) -> float:
        backoff = min(FIRST_RETRY_SECONDS * 2.0 ** min(earlier_tries, 20), LONGEST_RETRY_SECONDS)
        return max(self.retry_after, backoff)


class Answer(NamedTuple):
    status: int
    content_type: str
    retry_after: float
    content: bytes

    def json(self) -> JsonObject:
        """The body, or an empty object if a proxy's error page came in its place."""
        try:
            body = loads_untrusted(self.content)
        except Refusal:
            return {}
        return body if isinstance(body, dict) else {}

    def check(self, cause: str = "") -> None:
        """A refused token counts as an outage, since the bot's owner can mend it."""
        cause = f"HTTP {self.status} {cause}".strip()
        if self.status >= 500 or self.status in (401, 408, 429):
            raise Outage(cause, self.status, self.retry_after)
        if self.status >= 300:
            raise Rejected(cause)


async def call(
    http: ClientSession,
    method: str,
    url: str | URL,
    seconds: float = CALL_SECONDS,
    body: JsonObject | None = None,
    **options: Any,
) -> Answer:
    if body is not None:
        options["data"] = BytesPayload(dumps(body), content_type="application/json")
    content = bytearray()
    try:
        async with (
            asyncio.timeout(seconds),
            http.request(method, url, allow_redirects=False, **options) as response,
        ):
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > MAX_ANSWER_BYTES:
                    raise Rejected(f"The answer is larger than {MAX_ANSWER_BYTES:,} bytes.")
    except (ClientError, TimeoutError) as error:
        raise Outage(f"no answer ({type(error).__name__})") from None
    asked = response.headers.get("Retry-After", "")
    retry_after = float(asked) if asked.isdecimal() else 0.0
    return Answer(response.status, response.content_type, retry_after, bytes(content))


class Pace:
    """Lets a short burst of calls pass for each key, and spaces out the rest."""

    def __init__(self, seconds_apart: float, burst: int = 1) -> None:
        self._apart = seconds_apart
        self._credit = seconds_apart * burst
        self._rested_at: OrderedDict[object, float] = OrderedDict()

    async def wait(self, key: object = None) -> None:
        now, rested_at = time.monotonic(), self._rested_at
        while rested_at and next(iter(rested_at.values())) < now:
            rested_at.popitem(last=False)
        rested_at[key] = max(rested_at.pop(key, now), now) + self._apart
        if (delay := rested_at[key] - now - self._credit) > 0:
            await asyncio.sleep(delay)
