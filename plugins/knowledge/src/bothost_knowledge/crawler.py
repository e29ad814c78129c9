"""Requests to one site: within its bounds, and as its robots.txt allows."""

import asyncio
import zlib
from collections.abc import Mapping
from contextlib import suppress

from lxml import etree  # type: ignore[import-untyped]
from protego import Protego
from yarl import URL

from bothost import BotError
from bothost.client import HttpClient, HttpError, Response, retrying

USER_AGENT = "bothost"
MAX_BYTES = 32 * 2**20
MAX_REDIRECTS = 5
MAX_SITEMAPS = 50
MAX_URL_LENGTH = 2000
TIMEOUT_SECONDS = 20
PARALLEL_REQUESTS = 4


class OutOfBounds(BotError):
    """The address is not part of the source, or robots.txt forbids it."""


class Crawler:
    def __init__(self, address: str, client: HttpClient) -> None:
        self.start = start = URL(address).with_fragment(None)
        self.is_sitemap = start.name.endswith((".xml", ".xml.gz"))
        folder = start.path.removesuffix(start.name) if "." in start.name else start.path
        self._folder = "/" if self.is_sitemap else f"{folder.rstrip('/')}/"
        self._client = client
        self._robots = Protego.parse("")

    @property
    def pause(self) -> float:
        """The seconds that the site asks for between two requests."""
        return self._robots.crawl_delay(USER_AGENT) or 0

    def page_at(self, link: str, base: URL) -> URL | None:
        """Where a link leads, if that is part of the source."""
        url = self._on_site(link, base)
        if url is None or not f"{url.path}/".startswith(self._folder):
            return None
        tracking = [name for name in url.query if name.startswith("utm_")]
        return url.without_query_params(*tracking)

    async def read_robots(self) -> None:
        """By RFC 9309, a missing file allows everything, and a failing server nothing."""
        with suppress(OutOfBounds):
            response = await self.get(self.start.origin() / "robots.txt", anywhere=True)
            self._robots = Protego.parse(response.text if response.status == 200 else "")

    async def listed_pages(self, limit: int) -> list[URL]:
        """Those of the sitemap that is the source, or else of the sitemaps that the site has."""
        usual = list(self._robots.sitemaps) or ["/sitemap.xml"]
        named = [str(self.start)] if self.is_sitemap else usual
        sitemaps = [url for link in named if (url := self._on_site(link, self.start))]
        pages: dict[URL, None] = {}
        for number, sitemap in enumerate(sitemaps):  # it grows
            if number >= MAX_SITEMAPS or len(pages) > limit:
                break
            try:
                is_index, links = await self._sitemap(sitemap)
            except BotError as error:
                if self.is_sitemap or (isinstance(error, HttpError) and error.temporary):
                    raise
                continue
            find = self._on_site if is_index else self.page_at
            found = {url: None for link in links if (url := find(link, sitemap))}
            if is_index:
                sitemaps += [url for url in found if url not in sitemaps[:MAX_SITEMAPS]]
            else:
                pages |= found
        return list(pages)

    async def get(
        self, url: URL, headers: Mapping[str, str] = {}, anywhere: bool = False
    ) -> Response:
        """Raises if the server fails. `anywhere` lets it go to any part of the site."""
        for _ in range(MAX_REDIRECTS + 1):
            if not self._robots.can_fetch(str(url), USER_AGENT):
                raise OutOfBounds("The site's robots.txt forbids it.")
            response = await retrying(lambda: self._request(url, headers), 1)  # noqa: B023
            target = response.raw.headers.get("Location")
            if response.status not in (301, 302, 303, 307, 308) or not target:
                return response
            if not (onward := (self._on_site if anywhere else self.page_at)(target, url)):
                shown = target.partition("?")[0][:200]
                raise OutOfBounds(f"It redirects to {shown}, which is outside the source.")
            url, headers = onward, {}  # what is known of one address says nothing of another
        raise OutOfBounds(f"It redirects more than {MAX_REDIRECTS} times.")

    async def _request(self, url: URL, headers: Mapping[str, str]) -> Response:
        await asyncio.sleep(self.pause)
        response = await self._client.request(
            "GET",
            url,
            headers={"User-Agent": USER_AGENT, **headers},
            seconds=TIMEOUT_SECONDS,
            max_bytes=MAX_BYTES,
        )
        if response.status >= 500 or response.status in (408, 429):
            raise response.error(f"answered {response.status}.")
        return response

    async def _sitemap(self, url: URL) -> tuple[bool, list[str]]:
        response = await self.get(url, anywhere=True)
        if response.status != 200:
            raise BotError(f"The sitemap {url} gives status {response.status}.")
        try:
            return await asyncio.to_thread(_read_sitemap, response.content)
        except (ValueError, zlib.error, etree.XMLSyntaxError):
            raise BotError(f"{url} is not a sitemap of up to {MAX_BYTES >> 20} MB.") from None

    def _on_site(self, link: str, base: URL) -> URL | None:
        with suppress(ValueError):
            url = base.join(URL(link.strip())).with_fragment(None)
            if url.scheme == "http" and self.start.scheme == "https" and url.is_default_port():
                url = url.with_port(None).with_scheme("https")
            site = self.start.scheme, self.start.host, self.start.port
            if (url.scheme, url.host, url.port) == site and len(link) <= MAX_URL_LENGTH:
                return url.with_user(None).with_path(url.raw_path, encoded=True, keep_query=True)
        return None


def _read_sitemap(data: bytes) -> tuple[bool, list[str]]:
    """Whether it lists other sitemaps, and the addresses in it."""
    if data.startswith(b"\x1f\x8b"):
        data = zlib.decompressobj(wbits=31).decompress(data, MAX_BYTES)
    root = etree.fromstring(data.strip(), etree.XMLParser(resolve_entities=False))
    if (kind := etree.QName(root).localname) not in ("urlset", "sitemapindex"):
        raise ValueError(kind)
    return kind == "sitemapindex", [loc.text or "" for loc in root.iterfind("*/{*}loc")]
