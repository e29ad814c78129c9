import asyncio
import gzip
import zlib
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bothost import BotError
from bothost.testing.bots import write_files
from bothost.testing.memory import MemoryStore


class Site:
    """A page is HTML, a status, or a function that gives the response."""

    def __init__(self, pages):
        self.pages, self.asked, self.sent = pages, [], []
        self.is_answering = asyncio.Event()
        self.is_answering.set()

    async def handle(self, request):
        self.asked.append(request.path)
        await self.is_answering.wait()
        page = self.pages.get(request.path, 404)
        if not isinstance(page, str):
            return page(request) if callable(page) else web.Response(status=page)
        tag = f'"{zlib.crc32(page.encode())}"'
        if request.headers.get("If-None-Match") == tag:
            return web.Response(status=304)
        self.sent.append(request.path)
        return web.Response(text=page, content_type="text/html", headers={"ETag": tag})


@pytest.fixture
async def serve(monkeypatch):
    monkeypatch.setattr("bothost.client.backoff", lambda *_: 0)
    async with AsyncExitStack() as stack:

        async def served(pages):
            site, app = Site(pages), web.Application()
            app.router.add_get("/{path:.*}", site.handle)
            server = await stack.enter_async_context(TestServer(app, host="127.0.0.1"))
            site.url = str(server.make_url("")).rstrip("/")
            return site

        yield served


def links(*paths):
    return f"<nav>{''.join(f'<a href={path}>Menu</a>' for path in paths)}</nav>"


def redirect(to):
    return lambda _: web.Response(status=302, headers={"Location": to})


async def texts(base):
    return sorted(p.text for p in await base.search("anything", 100, min_relevance=0))


async def test_a_crawl_stays_within_its_source(serve, open_base):
    other = await serve({"/help/a": "Elsewhere."})
    paths = ["a", "a?utm_source=x", "twin", "old", "away", "up", "staff", "draft", "/shop", "a.png"]
    site = await serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /help/staff",
            "/help": redirect("/help/"),
            "/help/": links(*paths, f"{other.url}/help/a", "http://[", "b.txt") + "Welcome.",
            "/help/a": (page := "<h1>Returns</h1><h2 id=how>How</h2>See <a href=b.txt>this</a>."),
            "/help/twin": page,
            "/help/b.txt": lambda _: web.Response(body="It is 9 €.".encode("cp1252")),
            "/help/old": redirect("/help/staff"),
            "/help/away": redirect(f"{other.url}/help/a"),
            "/help/up": redirect("/shop"),
            "/help/draft": "<meta name=robots content=noindex>Draft.",
        }
    )
    base = await open_base(settings=f"sources: ['{site.url}/help']", words={})
    assert await texts(base) == ["It is 9 €.", f"See [this]({site.url}/help/b.txt).", "Welcome."]
    [found] = await base.search("returns how", 1, min_relevance=0)
    assert found.metadata["title"] == "Returns"
    assert found.metadata["link"] == f"{site.url}/help/a#how"
    assert not other.asked
    assert not {"/shop", "/help/staff", "/help/a.png"} & set(site.asked)


async def test_a_sync_follows_changes_and_outlasts_an_outage(serve, open_base):
    def dated(request):
        status = 304 if request.if_modified_since else 200
        site.sent += ["/c"] * (status == 200)
        changed = {"Last-Modified": "Mon, 05 Jan 2026 09:00:00 GMT"}
        return web.Response(status=status, text="C.", headers=changed)

    pages = {"/": links("a", "b") + "Home.", "/a": links("c") + "A.", "/b": "B.", "/c": dated}
    site = await serve(pages)
    base = await open_base(settings=f"sources: [{{url: '{site.url}'}}]", words={})
    assert await texts(base) == ["A.", "B.", "C.", "Home."]

    site.sent.clear()
    pages["/b"] = "New."
    await base.sync()
    base.check_sync()
    assert site.sent == ["/b"]

    for outage in [{"/robots.txt": 503}, {"/": 403}, {"/a": 503}]:
        site.pages = pages | outage
        await base.sync()
        with pytest.raises(BotError, match="could not read http"):
            base.check_sync()
        assert await texts(base) == ["A.", "C.", "Home.", "New."]

    site.pages = pages | {"/": "Back soon."}
    await base.sync()
    assert await texts(base) == ["A.", "Back soon.", "C.", "New."]

    site.pages = pages | {"/b": 404, "/sitemap.xml": 500}
    await base.sync()
    base.check_sync()
    assert await texts(base) == ["A.", "C.", "Home."]


async def test_a_bot_answers_from_its_index_while_a_site_is_read_again(serve, open_base, tmp_path):
    site = await serve({"/": "Old."})
    base = await open_base({"a.txt": "One."}, f"sources: [docs, '{site.url}']", words={})
    site.pages["/"] = "New."
    site.is_answering.clear()
    write_files(tmp_path / "docs", {"a.txt": "Two."})
    base.context.bot = SimpleNamespace(store=MemoryStore())
    await base.start()
    assert len(await base.contents()) == 2  # the index is not locked
    assert await texts(base) == ["Old.", "Two."]
    site.is_answering.set()
    async with asyncio.timeout(60):
        while await texts(base) != ["New.", "Two."]:  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def test_a_sitemap_says_which_pages_are_read(serve, open_base, caplog):
    def sitemap(root, item, *paths):
        items = "".join(f"<{item}><loc>{site.url}{path}</loc></{item}>" for path in paths)
        return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{items}</{root}>'

    site = await serve({"/a": links("d") + "A.", "/b": "B.", "/c": "C.", "/d": "D."})
    listed = ["/a", "/b", "/c"]
    site.pages["/sitemap.xml"] = sitemap("sitemapindex", "sitemap", "/1.xml.gz", "/sitemap.xml")
    site.pages["/1.xml.gz"] = lambda _: web.Response(
        body=gzip.compress(sitemap("urlset", "url", *listed).encode())
    )
    source = f"{{url: '{site.url}/sitemap.xml', max_pages: 2}}"
    base = await open_base(settings=f"sources: [{source}]", words={})
    assert await texts(base) == ["A.", "B."]
    assert "has over 2 pages" in caplog.text
    listed[:] = ["/a"]
    await base.sync()
    assert await texts(base) == ["A."]
    site.pages["/1.xml.gz"] = "<p>Back soon.</p>"
    await base.sync()
    assert "is not a sitemap" in caplog.text
    assert await texts(base) == ["A."]
