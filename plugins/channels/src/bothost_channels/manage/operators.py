"""List, export and delete conversations, and take one over from the bot."""

import base64
from collections.abc import Iterable

import msgspec
from aiohttp import web

from bothost import Bot, Turn, handoff
from bothost.channel import Api, json_response, read_object
from bothost.errors import Refusal
from bothost.events import REPLY_PARTS
from bothost.jsonio import JsonObject, dumps, loads_as
from bothost.messages import check_id, check_text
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
            web.get("/handoffs", self._list_handoffs),
            web.get(f"{CONVERSATION}/export", self._export),
            web.post(f"{CONVERSATION}/pause", self._pause),
            web.post(f"{CONVERSATION}/reply", self._reply),
            web.post(f"{CONVERSATION}/resume", self._resume),
            web.delete(CONVERSATION, self._delete),
        ]

    async def _list(self, request: web.Request) -> web.Response:
        size = _page_size(request)
        page = await self._bot.store.conversations(size, _read_cursor(request.query.get("after")))
        cursor = base64.urlsafe_b64encode(dumps(page[-1])).decode() if len(page) == size else None
        return json_response({"conversations": page, "next": cursor})

    async def _list_handoffs(self, request: web.Request) -> web.Response:
        found = await handoff.list_open(self._bot.store, _page_size(request))
        return json_response({"handoffs": found})

    async def _export(self, request: web.Request) -> web.Response:
        since = int(number_parameter(request, "since") or 0)
        async with known_conversation(self._bot, request) as turn:
            body = {**await _standing(turn), "events": await turn.events(since)}
        return json_response(body)

    async def _delete(self, request: web.Request) -> web.Response:
        async with known_conversation(self._bot, request) as turn:
            await self._bot.delete(turn.conversation_id)
        return web.Response(status=204)

    async def _pause(self, request: web.Request) -> web.Response:
        body = await read_object(request) if request.can_read_body else {}
        operator, taken_from = _name(body, "operator") or handoff.UNNAMED, _name(body, "from")
        async with known_conversation(self._bot, request) as turn, or_nothing(turn):
            await handoff.take(self._bot, turn, operator, taken_from)
            standing = await _standing(turn)
        return json_response(standing)

    async def _resume(self, request: web.Request) -> web.Response:
        body = await read_object(request) if request.can_read_body else {}
        async with known_conversation(self._bot, request) as turn, or_nothing(turn):
            if operator := _name(body, "operator"):
                handoff.check_holder(handoff.current(turn.state), operator, handoff.UNNAMED)
            await handoff.hand_back(self._bot, turn)
            standing = await _standing(turn)
        return json_response(standing)

    async def _reply(self, request: web.Request) -> web.Response:
        body = await read_object(request)
        parts = {name: body[name] for name in ("text", *REPLY_PARTS) if body.get(name)}
        if not parts:
            raise Refusal("A reply needs 'text', 'buttons', 'image' or 'custom'.")
        if "text" in parts:
            check_text(text_field(parts, "text"))
        operator = _name(body, "operator") or handoff.UNNAMED
        async with known_conversation(self._bot, request) as turn, or_nothing(turn):
            pushed = await handoff.reply(self._bot, turn, operator, **parts)
            standing = await _standing(turn)
        return json_response({**standing, "pushed": pushed})


async def _standing(turn: Turn) -> JsonObject:
    tracker = await turn.model.tracker.describe(turn, "NONE")
    return {
        "conversation_id": turn.conversation_id,
        "channel": turn.channel,
        "version": turn.version + len(turn.new_events),
        "paused": tracker.get("paused", False),
        "handoff": handoff.current(turn.state),
        "slots": turn.state.slots,
    }


def _name(body: JsonObject, key: str) -> str | None:
    if not body.get(key):
        return None
    check_id(name := text_field(body, key), "operator's name")
    return name


def _page_size(request: web.Request) -> int:
    limit = number_parameter(request, "limit")
    if limit is not None and not 1 <= limit <= LARGEST_PAGE:
        raise Refusal(f"'limit' should be from 1 to {LARGEST_PAGE:,}.")
    return int(limit or PAGE)


def _read_cursor(cursor: str | None) -> Summary | None:
    try:
        return loads_as(Summary, base64.urlsafe_b64decode(cursor)) if cursor else None
    except (ValueError, msgspec.DecodeError):
        raise Refusal("'after' should be the 'next' of an earlier answer.") from None
