"""List, export and delete conversations, and take one over from the bot."""

import base64
from collections.abc import Iterable
from functools import partial

import msgspec
from aiohttp import web

from bothost import Bot, Turn, events
from bothost.channel import Api, json_response, read_object
from bothost.errors import Refusal
from bothost.events import REPLY_PARTS
from bothost.jsonio import JsonObject, dumps, loads_as
from bothost.messages import check_text
from bothost.store import Summary
from bothost_channels.manage.conversations import CONVERSATION, known_conversation, or_nothing
from bothost_channels.requests import number_parameter, text_field

PAGE = 100
LARGEST_PAGE = 1_000


class OperatorApi(Api):
    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        self._bot = bot
        return [
            web.get("/conversations", self._list),
            web.get(f"{CONVERSATION}/export", self._export),
            web.post(f"{CONVERSATION}/pause", partial(self._set_paused, True)),
            web.post(f"{CONVERSATION}/reply", self._reply),
            web.post(f"{CONVERSATION}/resume", partial(self._set_paused, False)),
            web.delete(CONVERSATION, self._delete),
        ]

    async def _list(self, request: web.Request) -> web.Response:
        limit = number_parameter(request, "limit")
        if limit is not None and not 1 <= limit <= LARGEST_PAGE:
            raise Refusal(f"'limit' should be from 1 to {LARGEST_PAGE:,}.")
        size = int(limit or PAGE)
        page = await self._bot.store.conversations(size, _read_cursor(request.query.get("after")))
        cursor = base64.urlsafe_b64encode(dumps(page[-1])).decode() if len(page) == size else None
        return json_response({"conversations": page, "next": cursor})

    async def _export(self, request: web.Request) -> web.Response:
        since = int(number_parameter(request, "since") or 0)
        async with known_conversation(self._bot, request) as turn:
            body = {**await _standing(turn), "events": await turn.events(since)}
        return json_response(body)

    async def _delete(self, request: web.Request) -> web.Response:
        async with known_conversation(self._bot, request) as turn:
            await self._bot.store.delete(turn.conversation_id)
        return web.Response(status=204)

    async def _set_paused(self, paused: bool, request: web.Request) -> web.Response:
        async with known_conversation(self._bot, request) as turn, or_nothing(turn):
            await turn.model.tracker.set_paused(turn, paused)
            standing = await _standing(turn)
        return json_response(standing)

    async def _reply(self, request: web.Request) -> web.Response:
        body = await read_object(request)
        parts = {name: body[name] for name in ("text", *REPLY_PARTS) if body.get(name)}
        if not parts:
            raise Refusal("A reply needs 'text', 'buttons', 'image' or 'custom'.")
        if "text" in parts:
            check_text(text_field(parts, "text"))
        operator = text_field(body, "operator") if body.get("operator") else "operator"
        async with known_conversation(self._bot, request) as turn:
            await turn.record(turn.model.tracker.accept(events.bot(**parts, operator=operator)))
            standing = await _standing(turn)
            pushed = self._bot.push(turn)
        return json_response({**standing, "pushed": pushed})


async def _standing(turn: Turn) -> JsonObject:
    tracker = await turn.model.tracker.describe(turn, "NONE")
    return {
        "conversation_id": turn.conversation_id,
        "channel": turn.channel,
        "version": turn.version + len(turn.new_events),
        "paused": tracker.get("paused", False),
        "slots": turn.state.slots,
    }


def _read_cursor(cursor: str | None) -> Summary | None:
    try:
        return loads_as(Summary, base64.urlsafe_b64decode(cursor)) if cursor else None
    except (ValueError, msgspec.DecodeError):
        raise Refusal("'after' should be the 'next' of an earlier answer.") from None
