"""From the settings to a Redis server, whose failures become `StoreUnavailable`."""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import cache
from hashlib import sha1
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bothost import BotError
from bothost.errors import require_driver
from bothost_stores.batches import Batches
from bothost_stores.outage import TIMEOUT_SECONDS, Outage, cancellable
from bothost_stores.settings import RedisSettings

_Call = tuple[str, tuple[str | bytes | float, ...]]

CONNECTIONS = 32
_FILES = ("ssl_certfile", "ssl_keyfile", "ssl_ca_certs")


class RedisServer:
    """`str()` of it says where it is, with no secrets."""

    def __init__(self, settings: RedisSettings, root: Path, role: str) -> None:
        require_driver("Redis", "redis", "redis")
        self._options = _connection_options(settings, root)
        self.db: int = self._options["db"]
        self.prefix = f"{settings.key_prefix}:bothost:" if settings.key_prefix else "bothost:"
        self.title = f"{role} ({self})"
        self.outage = Outage(self.title)
        self._calls = Batches(self._run_all)

    def __str__(self) -> str:
        place = self._options.get("path") or "{host}:{port}".format_map(self._options)
        return f"Redis, {place}/{self.db}"

    def connect(self, stack: AsyncExitStack) -> None:
        """The first call makes the connection, and so does the next after any failure."""
        from redis import RedisError
        from redis.asyncio import BlockingConnectionPool, Redis

        self._errors = RedisError, OSError
        # Unlike the client's own pool, this repeats no command, which may have run.
        pool = BlockingConnectionPool(CONNECTIONS, TIMEOUT_SECONDS, **self._options)
        self.client: Any = Redis.from_pool(pool)
        stack.push_async_callback(self.client.aclose)
        stack.push_async_callback(self._calls.finish)

    async def open(self, stack: AsyncExitStack) -> None:
        """Connect, and make sure that the server answers."""
        try:
            self.connect(stack)
            await self.client.ping()
        except (*self._errors, TypeError) as error:  # the latter from an unknown option in a URL
            raise BotError(f"{self.title} cannot be used. {error}") from None

    @contextmanager
    def calling(self) -> Iterator[None]:
        try:
            with cancellable():
                yield
        except self._errors as error:
            raise self.outage.report(str(error) or type(error).__name__) from None

    def run(self, script: str, *arguments: str | bytes | float) -> asyncio.Future[Any]:
        """Run Lua, all at once, with the prefix of the keys as `KEYS[1]`."""
        # Encoded here, so that a text with no UTF-8 form fails alone.
        values = tuple(value.encode() if isinstance(value, str) else value for value in arguments)
        return self._calls.submit((script, values))

    async def _run_all(self, calls: list[_Call]) -> list[Any]:
        from redis.exceptions import NoScriptError

        results = await self._send("EVALSHA", [(_digest(script), rest) for script, rest in calls])
        if unknown := [n for n, result in enumerate(results) if isinstance(result, NoScriptError)]:
            again = await self._send("EVAL", [calls[n] for n in unknown])
            for n, result in zip(unknown, again, strict=True):
                results[n] = result
        return [self.outage.report(str(r)) if isinstance(r, Exception) else r for r in results]

    async def _send(self, command: str, calls: list[_Call]) -> list[Any]:
        pipeline = self.client.pipeline(transaction=False)
        for script, arguments in calls:
            pipeline.execute_command(command, script, 1, self.prefix, *arguments)
        with self.calling():
            results: list[Any] = await pipeline.execute(raise_on_error=False)
        return results


@cache
def _digest(script: str) -> str:
    return sha1(script.encode(), usedforsecurity=False).hexdigest()


def _connection_options(settings: RedisSettings, root: Path) -> dict[str, Any]:
    """What a whole URL leaves out is taken from the other settings."""
    from redis.asyncio.connection import SSLConnection, parse_url

    given = settings.url or settings.host or "localhost"
    try:
        url = given if "://" in given else f"redis://{given}"
        in_url = dict(parse_url(url))
        if "@" in "".join(urlsplit(url)[2:]):  # part of a password would be shown as the host
            raise ValueError
        if urlsplit(url).path.strip("/") and not in_url.keys() & {"db", "path"}:
            raise ValueError  # the driver would take database 0 for one that is no number
    except ValueError:
        raise BotError(
            "Redis's 'url' should be a host name or redis://user:password@host:port/number, "
            "with any symbol in the password percent-encoded."
        ) from None
    options: dict[str, Any] = {
        "db": settings.db or 0,
        "username": settings.username,
        "password": settings.password,
        "socket_timeout": settings.socket_timeout or TIMEOUT_SECONDS,
        "socket_connect_timeout": TIMEOUT_SECONDS,
        "protocol": 2,
    }
    if "path" not in in_url:
        options |= {"host": "localhost", "port": settings.port or 6379, "socket_keepalive": True}
    if settings.use_ssl or in_url.get("connection_class") is SSLConnection:
        options["connection_class"] = SSLConnection
        options |= {key: str(root / name) for key in _FILES if (name := getattr(settings, key))}
    return options | in_url
