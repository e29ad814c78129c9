"""What the host and a bot's users rely on in a channel."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from aiohttp import ClientSession, web

from bothost import events
from bothost.errors import StoreUnavailable
from bothost.messages import Reply
from bothost.project import Project
from bothost.store import Commit
from bothost.testing.bots import BotHandle
from bothost.testing.contracts.base import BotContract
from bothost.testing.memory import MemoryStore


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
