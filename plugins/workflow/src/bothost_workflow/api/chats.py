"""`POST /api/v1/chat/completions`, the results that it saves, and the files that workflows make."""

import re
import uuid
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from functools import partial

from aiohttp import web

from bothost import Bot, Incoming, Turn, downloads
from bothost.channel import json_response, read_object
from bothost.errors import NotFound
from bothost.messages import Listener, check_id
from bothost_channels.api_keys import KeyHolder, bearer
from bothost_channels.openai_wire import Completion
from bothost_channels.requests import object_field
from bothost_workflow.action import WorkflowAction
from bothost_workflow.api.exchange import Outcome, handle_unsaved, read_request, reports_in
from bothost_workflow.api.stream import Stream
from bothost_workflow.names import FILES_ROUTE
from bothost_workflow.run import CALLER, Caller

NOT_SAVED = "NO_RECORD_HISTORIES"
_APP_ID = re.compile(r"-[0-9a-f]{24}$")
Admit = Callable[[str], AbstractAsyncContextManager[Turn]]


class Chats:
    def __init__(self, bot: Bot, channel: str, key: str | None) -> None:
        self._bot = bot
        self._channel = channel
        self._key = key

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/api/v1/chat/completions", self._completions),
            web.get("/api/core/chat/getResData", self._saved_result),
            downloads.route(FILES_ROUTE, self._bot.model.context),
        ]

    async def _completions(self, request: web.Request) -> web.StreamResponse:
        holder, body = self._authorise(request), await read_object(request)
        question, caller = read_request(request, body)
        admit = holder.admit if caller.chat_id else holder.begin
        chat_id = caller.chat_id = caller.chat_id or uuid.uuid4().hex
        resend_id, caller.answer_id = caller.answer_id, caller.answer_id or uuid.uuid4().hex
        metadata = object_field(body, "metadata")
        message = Incoming(chat_id, question.last.text, self._channel, metadata, caller.answer_id)
        completion, detail = Completion("", chat_id), bool(body.get("detail")) or self._is_plugin()
        take_turn = partial(self._answer, admit, message, caller, bool(resend_id))
        if question.stream:
            stream = Stream(request, completion, detail)
            caller.on_event = stream.on_event

            async def answer() -> None:
                stream.finish(await take_turn(stream))

            return await stream.run(answer())

        thoughts: list[str] = []
        caller.on_event = lambda name, data: thoughts.append(data) if name == "reasoning" else None
        outcome = await take_turn(None)
        whole = completion.whole(outcome.content(detail), outcome.usage)
        if thoughts:
            whole["choices"][0]["message"]["reasoning_content"] = "\n".join(thoughts)
        if detail:
            whole |= {"responseData": outcome.response_data, "newVariables": outcome.variables}
        whole |= {"error": outcome.error} if outcome.error else {}
        return json_response({**whole, "responseChatItemId": caller.answer_id})

    def _authorise(self, request: web.Request) -> KeyHolder:
        given = bearer(request)
        key = given if given == self._key else _APP_ID.sub("", given)
        return KeyHolder.check(self._bot, self._channel, key, self._key)

    def _is_plugin(self) -> bool:
        return any(
            isinstance(a, WorkflowAction) and a.settings.is_whole_bot and a.graph.parameters
            for a in self._bot.model.actions.values()
        )

    async def _answer(
        self,
        admit: Admit,
        message: Incoming,
        caller: Caller,
        may_resend: bool,
        listener: Listener | None,
    ) -> Outcome:
        bot, chat_id, token = self._bot, message.conversation_id, CALLER.set(caller)
        try:
            if chat_id == NOT_SAVED:
                alone = replace(message, conversation_id=uuid.uuid4().hex)
                return Outcome(caller, await handle_unsaved(bot, alone, listener))
            async with admit(chat_id) as turn:
                await bot.answer(turn, message, listener)
                if may_resend and turn.message:
                    turn.remarks.append(Outcome(caller, []).summary)
            if turn.message:
                return Outcome(caller, turn.new_events)
            saved = await bot.store.answer(turn.conversation_id, message.message_id or "")
            return Outcome(caller, saved or [])
        finally:
            CALLER.reset(token)

    async def _saved_result(self, request: web.Request) -> web.Response:
        chat_id = await self._authorise(request).resolve(request.query.get("chatId", ""))
        check_id(answer_id := request.query.get("dataId", ""), "dataId")
        turn = await self._bot.store.answer(await self._bot.resolve(chat_id), answer_id)
        if turn is None:
            raise NotFound("No answer with this 'chatId' and 'dataId' is saved.")
        return json_response(
            {"code": 200, "statusText": "", "message": "", "data": reports_in(turn)}
        )
