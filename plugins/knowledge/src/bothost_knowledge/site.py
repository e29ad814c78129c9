"""A site as a source: find what has changed among its pages."""

import asyncio
import logging
import mimetypes
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from urllib.parse import urljoin

from msgspec import Struct
from yarl import URL

from bothost import BotError
from bothost.client import HttpError, Response
from bothost.jsonio import dumps, loads_as
from bothost.parts import Context
from bothost.services.retrieval import Block, Progress, read_blocks
from bothost_knowledge.changes import EMPTY, READING_VERSION, Changes, is_decoration
from bothost_knowledge.crawler import PARALLEL_REQUESTS, Crawler, OutOfBounds
from bothost_knowledge.index.records import Chunker, Entry, Key, Update, digest
from bothost_knowledge.readers.html import page_blocks, parse_html
from bothost_knowledge.settings import SourceSettings

MAX_SECONDS = 1800
MAX_FAILURES_IN_A_ROW = 8
_PAGES = ("text/html", "application/xhtml+xml")

logger = logging.getLogger("bothost")


class _Stamp(Struct, frozen=True):
    """What is kept of a page, so that an unchanged one need not be sent again."""

    source: str = ""
    settings: int = 0
    conditions: dict[str, str] = {}
    """The headers that ask for it only if it has changed."""
    links: list[str] = []


@dataclass
class _Visit:
    update: Update | None = None
    """`None` if there is nothing to index at the address."""
    links: list[str] = field(default_factory=list)
    problem: str = ""
    is_down: bool = False


class Site:
    """One sync of it."""

    def __init__(
        self,
        settings: SourceSettings,
        chunker: Chunker,
        context: Context,
        known: Mapping[Key, Entry],
    ) -> None:
        self._settings, self._chunker, self._context = settings, chunker, context
        self._crawler = Crawler(settings.path, context.client)
        self._shape = digest(READING_VERSION, chunker, settings.metadata)
        self._known = {
            entry.name: (entry, loads_as(_Stamp, entry.stamp.encode()))
            for entry in known.values()
            if entry.stamp.startswith("{")  # a file's is a number
            and self._crawler.page_at(entry.name, self._crawler.start)
        }

    @property
    def is_indexed(self) -> bool:
        return any(not self._known[name][0].problem for name in self._earlier_pages)

    @property
    def unchanged(self) -> dict[str, Update]:
        return {name: Update(entry) for name, (entry, _) in self._known.items()}

    async def add_to(self, changes: Changes, progress: Progress) -> None:
        """A site that is down loses no page."""
        pages: dict[str, Update] = {}
        try:
            await self._crawl(pages, changes.failures, progress)
        except BotError as error:
            changes.failures[self._settings.path] = f"{error} Its pages stay in the index."
            pages = self.unchanged | pages
        changes.documents |= pages

    async def _crawl(
        self, pages: dict[str, Update], failures: dict[str, str], progress: Progress
    ) -> None:
        crawler, limit = self._crawler, self._settings.max_pages
        deadline = time.monotonic() + MAX_SECONDS
        await crawler.read_robots()
        first = [] if crawler.is_sitemap else [crawler.start]
        queue = list(dict.fromkeys(map(str, [*first, *await self._listed_pages()])))
        if not queue:
            raise BotError(f"It lists no page of {crawler.start.origin()}.")
        queued, contents, done, failed = set(queue), set(), 0, 0
        while batch := queue[done : min(limit, done + (1 if crawler.pause else PARALLEL_REQUESTS))]:
            if time.monotonic() + crawler.pause > deadline:
                raise BotError(f"Reading it takes over {MAX_SECONDS // 60} minutes.")
            found = []
            for url, visit in zip(
                batch, await asyncio.gather(*map(self._visit, batch)), strict=True
            ):
                failed = failed + 1 if visit.is_down else 0
                is_start = not crawler.is_sitemap and url == queue[0]
                if failed >= MAX_FAILURES_IN_A_ROW or (is_start and visit.problem):
                    raise BotError(visit.problem)
                if visit.is_down:
                    failures[url] = visit.problem
                if (update := visit.update) and update.entry.digest not in contents:
                    pages[update.entry.name] = update
                    contents.add(update.entry.digest or None)  # one text may have several addresses
                found += [] if crawler.is_sitemap else visit.links
            done += len(batch)
            if done == len(queue) and not crawler.is_sitemap and len(pages) <= len(self._known) / 2:
                # A notice of maintenance has no links. Ask for each page before most are dropped.
                found += self._earlier_pages
            queue += [link for link in dict.fromkeys(found) if link not in queued]
            queued.update(found)
            progress("Reading pages", done, min(len(queue), limit))
        if not pages:
            raise BotError("None of its pages can be read.")
        if len(queue) > limit:
            logger.warning(
                "%s has over %d pages. Raise 'max_pages' to read more.", crawler.start, limit
            )

    async def _listed_pages(self) -> list[URL]:
        try:
            return await self._crawler.listed_pages(self._settings.max_pages)
        except HttpError:
            if self._crawler.is_sitemap:
                raise
            return list(map(URL, self._earlier_pages))  # links lead to the others

    @property
    def _earlier_pages(self) -> list[str]:
        return [name for name, (_, s) in self._known.items() if s.source == self._settings.path]

    async def _visit(self, url: str) -> _Visit:
        old, stamp = self._known.get(url, (None, _Stamp()))
        is_current = (stamp.settings, stamp.source) == (self._shape, self._settings.path)
        kept = _Visit(Update(old) if old else None, stamp.links)
        try:
            response = await self._crawler.get(URL(url), stamp.conditions if is_current else {})
        except OutOfBounds as error:
            return _Visit(problem=str(error))
        except HttpError as error:
            if not error.temporary:
                return _Visit(self._unreadable(url, error), problem=str(error))
            return _Visit(kept.update, kept.links, str(error), is_down=True)
        if response.status == 304:
            return kept
        if response.status != 200:
            return _Visit(problem=f"It gives status {response.status}.")
        try:
            return await asyncio.to_thread(self._read, response)
        except BotError as error:
            return _Visit(self._unreadable(url, error))

    def _read(self, response: Response) -> _Visit:
        url, headers = str(response.raw.url), response.raw.headers
        rules = ",".join(headers.getall("X-Robots-Tag", []))
        links: list[str] = []
        if response.raw.content_type in _PAGES:
            blocks, links, more_rules = self._read_page(response)
            rules += more_rules
        elif name := self._document_name(response):
            blocks = read_blocks(self._context.registry, name, response.content)
        else:
            return _Visit()
        links = [] if "nofollow" in rules.lower() else links
        if "noindex" in rules.lower():
            return _Visit(links=links)
        asked = {"If-None-Match": "ETag", "If-Modified-Since": "Last-Modified"}
        conditions = {name: headers[told] for name, told in asked.items() if told in headers}
        stamp = dumps(_Stamp(self._settings.path, self._shape, conditions, links)).decode()
        title = next((block.text for block in blocks if block.kind == "title"), "")
        body = [block for block in blocks if block.kind != "title"]
        entry = Entry("file", url, digest(title, body, self._shape), stamp)
        if url in self._known and entry.digest == self._known[url][0].digest:
            return _Visit(Update(entry), links)
        blocks = [Block(title, "title", metadata={"link": url}), *body]
        records = list(self._chunker.records(entry, url, blocks, self._settings.metadata))
        entry = entry if records else entry._replace(digest=0, problem=EMPTY)
        return _Visit(Update(entry, records), links)

    def _read_page(self, response: Response) -> tuple[list[Block], list[str], str]:
        """Its text, its links within the source, and what it tells robots."""
        url = response.raw.url
        page = parse_html(response.content, response.raw.charset)
        base = str(page.base.get("href", "")) if page.base else ""
        links: dict[str, None] = {}
        for link in page.select("a[href]:not([href^='#'])"):
            with suppress(ValueError):
                link["href"] = address = urljoin(urljoin(str(url), base), str(link["href"]).strip())
                if (to := self._crawler.page_at(address, url)) and not is_decoration(to.name):
                    links[str(to)] = None
        rules = " ".join(str(tag.get("content")) for tag in page.select("meta[name=robots i]"))
        return list(page_blocks(page)), list(links)[: self._settings.max_pages + 1], rules

    def _document_name(self, response: Response) -> str:
        """One by which a reader is chosen. What a site serves as JSON is for its scripts."""
        readable = set(self._context.registry.names("readers")) - {".json"}
        by_type = mimetypes.guess_extension(response.raw.content_type)
        suffixes = [PurePosixPath(response.raw.url.name).suffix.lower(), by_type]
        return next((f"page{suffix}" for suffix in suffixes if suffix in readable), "")

    def _unreadable(self, url: str, error: BotError) -> Update:
        stamp = dumps(_Stamp(self._settings.path)).decode()
        return Update(Entry("file", url, stamp=stamp, problem=str(error)), [])
