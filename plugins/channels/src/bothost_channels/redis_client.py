"""The Redis channel's connection, whose failures become `StoreUnavailable`."""

import asyncio
import logging
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import NonNegativeInt, PositiveFloat

from bothost import BotError
from bothost.errors import StoreUnavailable
from bothost.parts import LenientSettings

CONNECTIONS = 32
TIMEOUT_SECONDS = 5.0

logger = logging.getLogger("bothost")


class RedisSettings(LenientSettings):
    url: str | None = None
    """A whole URL, or else the server's host name. The other settings supply what it lacks."""
    host: str | None = None
    port: int | None = None
    db: NonNegativeInt | None = None
    username: str | None = None
    password: str | None = None
    key_prefix: str | None = None
    use_ssl: bool = False
    ssl_certfile: str | None = None
    ssl_keyfile: str | None = None
    ssl_ca_certs: str | None = None
    socket_timeout: PositiveFloat | None = None


class RedisClient:
    """It connects at the first call, and again after any failure."""

    def __init__(self, settings: RedisSettings, root: Path) -> None:
        from redis import RedisError
        from redis.asyncio import BlockingConnectionPool, Redis

        options = _connection_options(settings, root)
        place = options.get("path") or "{host}:{port}".format_map(options)
        self.prefix = f"{settings.key_prefix}:bothost:" if settings.key_prefix else "bothost:"
        self._title = f"The channel (Redis, {place}/{options['db']})"
        self._errors = RedisError, OSError
        self._is_down = False
        self._client = Redis.from_pool(
            BlockingConnectionPool(CONNECTIONS, TIMEOUT_SECONDS, **options)
        )

    async def run(self, script: str, *arguments: str | bytes | int) -> Any:
        """Run Lua, all at once, with the prefix of the keys as `KEYS[1]`."""
        return await self.call("eval", script, 1, self.prefix, *arguments)

    async def call(self, command: str, *arguments: Any, **options: Any) -> Any:
        task = asyncio.current_task()
        cancellations = task.cancelling() if task else 0
        try:
            result = await getattr(self._client, command)(*arguments, **options)
        except self._errors as error:
            if not self._is_down:
                logger.error("%s failed: %s", self._title, str(error) or type(error).__name__)
            self._is_down = True
            raise StoreUnavailable(f"{self._title} cannot be reached.") from None
        finally:
            if task and task.cancelling() > cancellations:  # the driver can swallow one
                raise asyncio.CancelledError
        if self._is_down:
            logger.warning("%s works again.", self._title)
        self._is_down = False
        return result

    async def close(self) -> None:
        await self._client.aclose()


def _connection_options(settings: RedisSettings, root: Path) -> dict[str, Any]:
    from redis.asyncio.connection import SSLConnection, parse_url

    given = settings.url or settings.host or "localhost"
    url = given if "://" in given else f"redis://{given}"
    try:
        options: dict[str, Any] = dict(parse_url(url))
        _, _, path, *rest = urlsplit(url)
        # The driver would show part of such a password as the host, and take database 0 for a word.
        if "@" in "".join([path, *rest]) or (
            path.strip("/") and not options.keys() & {"db", "path"}
        ):
            raise ValueError
    except ValueError:
        raise BotError(
            "Redis's 'url' should be a host name or redis://user:password@host:port/number, "
            "with any symbol in the password percent-encoded."
        ) from None
    defaults = settings.model_dump(include={"username", "password"}) | {
        "db": settings.db or 0,
        "socket_timeout": settings.socket_timeout or TIMEOUT_SECONDS,
        "socket_connect_timeout": TIMEOUT_SECONDS,
        "protocol": 2,
    }
    if "path" not in options:
        defaults |= {"host": "localhost", "port": settings.port or 6379, "socket_keepalive": True}
    if settings.use_ssl or options.get("connection_class") is SSLConnection:
        files = settings.model_dump(include={"ssl_certfile", "ssl_keyfile", "ssl_ca_certs"})
        defaults |= {key: str(root / name) for key, name in files.items() if name}
        defaults["connection_class"] = SSLConnection
    return defaults | options
