"""What the host and a bot's users rely on in a channel."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import ClientSession, web
from aiohttp.test_utils import RawTestServer

from bothost import events
from bothost.errors import StoreUnavailable
from bothost.messages import Reply
from bothost.project import Project
from bothost.store import Commit, Item, Job
from bothost.testing.bots import BotHandle
from bothost.testing.contracts.base import BotContract
from bothost.testing.memory import MemoryStore

WAIT_SECONDS = 20


class _WatchedStore(MemoryStore):
    def __init__(self) -> None:
        super().__init__()
        self.is_down = False
        self.heard: list[tuple[Commit, str]] = []

    async def commit(self, commit: Commit) -> None:
        if self.is_down:
            raise StoreUnavailable("The store is down.")
        await super().commit(commit)
        self.heard += [(commit, e["text"]) for e in commit.events if e["event"] == "user"]

    async def enqueue(self, items: list[Item], job: Job | None = None) -> None:
        if self.is_down:
            raise StoreUnavailable("The store is down.")
        await super().enqueue(items, job)

    async def until_answered(self, turns: int) -> None:
        """Wait until so many messages have been handled, and no item is left to send."""
        async with asyncio.timeout(WAIT_SECONDS):
            while len(self.heard) < turns or any(self._items.values()):  # noqa: ASYNC110
                await asyncio.sleep(0.005)


class ChannelContract(BotContract):
    """Write `exchange`, which plays the user's side of the medium."""

    async def exchange(self, http: ClientSession, user: str, text: str) -> Sequence[str] | None:
        """Send a text, and return the replies' texts, or `None` if the channel reports a failure.

        `http` has the bot's address as its base URL.
        """
        raise NotImplementedError

    def install(self, project: Project) -> None:
        project.connections.channels[self.part] = self.spec

    @asynccontextmanager
    async def open_channel(self) -> AsyncIterator[tuple[BotHandle, ClientSession]]:
        self.store = _WatchedStore()
        async with self.open_bot(self.store) as bot, bot.serve() as url, ClientSession(url) as http:
            bot.bot.channels[self.part].trusts_payloads = True  # the suite types them
            yield bot, http

    async def test_users_at_once_each_get_their_own_replies(self) -> None:
        async with self.open_channel() as (_, http):
            orders = (self.exchange(http, f"10{n}", f'/order{{"drink": "{n}"}}') for n in range(5))
            assert await asyncio.gather(*orders) == [[f"One {n}."] for n in range(5)]
        assert len({commit.conversation_id for commit, _ in self.store.heard}) == 5

    async def test_a_user_has_one_conversation_which_the_channel_owns(self) -> None:
        async with self.open_channel() as (_, http):
            for text in self.messages:
                await self.exchange(http, "101", text)
        assert [text for _, text in self.store.heard] == list(self.messages)
        [(_, owner)] = {(commit.conversation_id, commit.channel) for commit, _ in self.store.heard}
        assert owner == self.part

    async def test_another_channel_neither_takes_nor_shares_a_users_id(self) -> None:
        async with self.open_channel() as (bot, http):
            await self.exchange(http, "101", "/greet")
            taken = self.store.heard[0][0].conversation_id
            await bot.say('/order{"drink": "theirs"}', taken)
            assert (await bot.state(taken)).slots["drink"] is None
            for commit, _ in self.store.heard:
                await self.store.delete(commit.conversation_id)
            await bot.say('/order{"drink": "theirs"}', taken)
            assert await self.exchange(http, "101", '/order{"drink": "tea"}') == ["One tea."]
            assert (await bot.state(taken)).slots["drink"] == "theirs"

    async def test_text_stays_text(self) -> None:
        drink = "茶 🍵 <b>&amp;</b> 'a' *b* %s"
        async with self.open_channel() as (_, http):
            replies = await self.exchange(http, "101", f'/order{{"drink": "{drink}"}}')
        assert replies == [f"One {drink}."]

    async def test_a_turn_that_was_not_stored_is_not_acknowledged(self) -> None:
        async with self.open_channel() as (_, http):
            self.store.is_down = True
            assert await self.exchange(http, "101", "/greet") is None
            self.store.is_down = False
            assert await self.exchange(http, "102", "/greet") == ["Hello."]

    async def test_a_malformed_request_is_no_server_error(self) -> None:
        async with self.open_channel() as (bot, http):
            for route in bot.bot.channels[self.part].routes(bot.bot):
                if isinstance(route, web.RouteDef) and route.method == "POST":
                    for body in (b"", b"{", b"[]", b"null", b"{}", b"\xff", b"[" * 100_000):
                        async with http.post(route.path, data=body) as response:
                            assert response.status < 500, body[:10]
        assert self.store.heard == []

    async def test_it_can_be_handed_any_reply_outside_a_request(self) -> None:
        button = {"title": "Yes", "payload": "/greet"}
        replies = [Reply("Hi", buttons=[button]), Reply(custom={"a": 1}), Reply.of(events.bot())]
        async with self.open_channel() as (bot, http):
            await self.exchange(http, "101", "/greet")
            [(commit, _)] = self.store.heard
            await bot.bot.channels[self.part].deliver(commit.conversation_id, replies)
            assert "Hello." in (await self.exchange(http, "101", "/greet") or ())


class WebhookChannelContract(ChannelContract):
    """For a `WebhookChannel`. The suite runs a server in place of the platform's API."""

    def settings_for(self, url: str) -> Mapping[str, Any]:
        """The channel's settings, with the platform's API at this address."""
        raise NotImplementedError

    async def post(self, http: ClientSession, user: str, text: str, number: int) -> int:
        """Call the webhook as the platform would for its nth message, and return the status."""
        raise NotImplementedError

    def read(self, path: str, content: bytes) -> tuple[str, str] | None:
        """The user and the text in a call to the platform, or `None` if it sends no text."""
        raise NotImplementedError

    async def platform(self, request: web.BaseRequest) -> web.Response:
        """The platform's answer to a call."""
        return web.json_response({"ok": True})

    @asynccontextmanager
    async def open_channel(self) -> AsyncIterator[tuple[BotHandle, ClientSession]]:
        self.sent: list[tuple[str, str]] = []
        self.failures: list[int] = []
        self._numbers = itertools.count(1)

        async def answer(request: web.BaseRequest) -> web.Response:
            if message := self.read(request.path, await request.read()):
                if self.failures:
                    return web.Response(status=self.failures.pop(0))
                self.sent.append(message)
            return await self.platform(request)

        async with RawTestServer(answer, host="127.0.0.1") as server:
            self.settings = self.settings_for(str(server.make_url("")).rstrip("/"))
            async with super().open_channel() as opened:
                yield opened

    async def exchange(self, http: ClientSession, user: str, text: str) -> Sequence[str] | None:
        turns, start = len(self.store.heard), len(self.sent)
        if await self.post(http, user, text, next(self._numbers)) >= 300:
            return None
        await self.store.until_answered(turns + 1)
        return [said for to, said in self.sent[start:] if to == user]

    async def test_a_message_that_comes_again_is_answered_once(self) -> None:
        async with self.open_channel() as (_, http):
            await asyncio.gather(*(self.post(http, "101", "/greet", 1) for _ in range(3)))
            await self.store.until_answered(1)
            assert await self.post(http, "101", "/greet", 1) < 300
        assert self.sent == [("101", "Hello.")]

    async def test_replies_and_pushes_outlast_a_503_in_order(self) -> None:
        async with self.open_channel() as (bot, http):
            self.failures.append(503)
            await self.post(http, "101", "/greet", 1)
            await self.post(http, "101", '/order{"drink": "tea"}', 2)
            await self.store.until_answered(2)
            self.failures.append(503)
            async with bot.bot.conversation(self.store.heard[0][0].conversation_id) as turn:
                await turn.record(events.bot("Ready."))
                assert bot.bot.push(turn)
            await self.post(http, "101", "/greet", 3)
            await self.store.until_answered(3)
        assert self.sent == [("101", text) for text in ("Hello.", "One tea.", "Ready.", "Hello.")]

    async def test_a_rejected_reply_does_not_hold_up_the_next(self) -> None:
        async with self.open_channel() as (_, http):
            self.failures.append(400)
            assert await self.exchange(http, "101", '/order{"drink": "tea"}') == []
            assert await self.exchange(http, "101", "/greet") == ["Hello."]
