"""The one HTTP client that all of a bot's parts share."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aiohttp import ClientSession


class HttpClient:
    def __init__(self, **connector_options: Any) -> None:
        self._options = connector_options
        self._session: ClientSession | None = None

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
            )
        return self._session

    async def close(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()
