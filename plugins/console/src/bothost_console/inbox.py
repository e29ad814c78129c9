"""The routes for handoffs: who waits, what was said, and taking over."""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Literal

from msgspec import Struct

from bothost import Bot, Turn, handoff, uploads
from bothost.errors import Conflict, NotFound, Refusal
from bothost.jsonio import JsonObject, dumps
from bothost.messages import check_id, check_text
from bothost_console.transcript import describe

LISTED = 500
POLL_SECONDS = 0.5
HOLD_SECONDS = 25
_REPLIED = "console.replied"


class Watch(Struct):
    seen: str = ""
    """The `tag` of the last answer. The next comes once there is something else to tell."""
    open: str = ""
    """A conversation to watch as well."""


class Read(Struct):
    id: str
    since: int | None = None


class Upload(Struct):
    id: str
    position: int


class Act(Struct):
    id: str
    verb: Literal["take", "reply", "hand_back"]
    taken_from: str | None = None
    text: str = ""
    key: str = ""
    """A reply that is sent again with the same key is not repeated."""


class Inbox:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self.stopping = asyncio.Event()

    async def watch(self, query: Watch, operator: str) -> JsonObject:
        store, deadline = self._bot.store, time.monotonic() + HOLD_SECONDS
        if query.open:
            check_id(query.open)
        while True:
            opened = await store.summary(query.open) if query.open else None
            news = {
                "handoffs": await handoff.list_open(store, LISTED),
                "version": opened.version if opened else 0,
            }
            tag = hashlib.sha256(dumps(news)).hexdigest()[:16]
            if tag != query.seen or time.monotonic() > deadline or self.stopping.is_set():
                return {**news, "tag": tag, "now": time.time()}
            with suppress(TimeoutError):
                await asyncio.wait_for(self.stopping.wait(), POLL_SECONDS)

    async def read(self, query: Read, operator: str) -> JsonObject:
        async with self._known(query.id) as turn:
            channel = self._bot.channels.get(turn.channel or "")
            since = None if query.since is None else max(0, query.since)
            return {**await describe(turn, since), "can_push": bool(channel and channel.can_push)}

    async def upload(self, query: Upload) -> tuple[str, bytes]:
        """The name and the content of a file that the visitor sent."""
        async with self._known(query.id) as turn:
            found = (await turn.events(query.position))[:1]
        if not (found and found[0]["event"] == uploads.EVENT):
            raise NotFound("There is no such file.")
        return await uploads.read(self._bot.store, turn.conversation_id, found[0]["address"])

    async def act(self, act: Act, operator: str) -> JsonObject:
        async with self._known(act.id) as turn:
            now = handoff.current(turn.state)
            if act.verb == "take":
                await handoff.take(self._bot, turn, operator, act.taken_from)
            elif now is None:
                raise Conflict("The bot has this conversation. Take it over first.")
            else:
                handoff.check_holder(now, operator)
                if act.verb == "reply":
                    await self._reply(turn, act, operator)
                else:
                    await handoff.hand_back(self._bot, turn)
        return {}

    async def _reply(self, turn: Turn, act: Act, operator: str) -> None:
        if not act.text.strip():
            raise Refusal("Write a reply first.")
        check_text(act.text)
        check_id(act.key, "key")
        if turn.state.notes.get(_REPLIED, {}).get("key") != act.key:
            await handoff.take(self._bot, turn, operator)
            await handoff.reply(self._bot, turn, operator, text=act.text.strip(), is_plain=True)
            await turn.record({"event": _REPLIED, "key": act.key})

    @asynccontextmanager
    async def _known(self, conversation_id: str) -> AsyncIterator[Turn]:
        async with self._bot.conversation(conversation_id) as turn:
            if not turn.version:
                raise NotFound("There is no such conversation. It may have been deleted.")
            yield turn
