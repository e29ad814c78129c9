"""`POST /api/v1/chat/completions`, the results that it saves, and the files that workflows make."""

import re
import time
import uuid
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from aiohttp import web

from bothost import Bot, Channel, Incoming, Reply
from bothost.channel import json_response, read_object
from bothost.errors import NotFound, Refusal
from bothost.jsonio import JsonObject
from bothost.messages import Listener, check_id
from bothost_channels.openai import OpenAiSettings, check_key
from bothost_channels.openai_wire import DONE, Completion, EventStream, Narrator
from bothost_channels.requests import object_field
from bothost_workflow.api.names import FILES_FOLDER, FILES_ROUTE

if TYPE_CHECKING:
    from bothost_workflow.api.exchange import Outcome
    from bothost_workflow.run import Caller

NOT_SAVED = "NO_RECORD_HISTORIES"
_FILE_NAME = re.compile(r"[0-9a-f]{32}/[\w -]+\.\w+")


class FastGptChannel(Channel):
    settings: OpenAiSettings

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        if any(spec.type == "workflow" for spec in self.context.blueprint.actions.values()):
            yield web.post("/api/v1/chat/completions", self._completions)
            yield web.get("/api/core/chat/getResData", self._saved_result)
            yield web.get(FILES_ROUTE + "/{name:.+}", self._file)

    def refuse(self, refusal: Refusal) -> web.StreamResponse:
        return json_response(_error_body(refusal), refusal.status)

    async def _completions(self, request: web.Request) -> web.StreamResponse:
        from bothost_workflow.api.exchange import read_request

        body = await self._authorised_body(request)
        question, caller = read_request(request, body)
        caller.chat_id = caller.chat_id or uuid.uuid4().hex
        caller.answer_id = caller.answer_id or uuid.uuid4().hex
        metadata = object_field(body, "metadata")
        message = Incoming(
            caller.chat_id, question.last.text, self.name, metadata, caller.answer_id
        )
        completion, detail = (
            Completion("", caller.chat_id),
            bool(body.get("detail")) or self._is_plugin(),
        )
        if question.stream:
            stream = _Stream(request, completion, detail)
            caller.on_event = stream.hear

            async def answer() -> None:
                stream.finish(await self._answer(message, caller, stream))

            return await stream.run(answer())

        thoughts: list[str] = []
        caller.on_event = lambda name, data: thoughts.append(data) if name == "reasoning" else None
        outcome = await self._answer(message, caller, None)
        whole = completion.whole(outcome.content(detail), outcome.usage)
        if thoughts:
            whole["choices"][0]["message"]["reasoning_content"] = "\n".join(thoughts)
        if detail:
            whole |= {"responseData": outcome.response_data, "newVariables": outcome.variables}
        whole |= {"error": outcome.error} if outcome.error else {}
        return json_response({**whole, "responseChatItemId": caller.answer_id})

    async def _authorised_body(self, request: web.Request) -> JsonObject:
        key, bearer = self.settings.key, request.headers.get("Authorization", "")
        app_id = re.search(r"-[0-9a-f]{24}$", bearer)
        check_key(
            request, key and key + (app_id[0] if app_id and not key.endswith(app_id[0]) else "")
        )
        return await read_object(request) if request.method == "POST" else {}

    def _is_plugin(self) -> bool:
        actions: Iterable[Any] = self.context.bot.model.actions.values()
        return any(
            getattr(a.settings, "is_whole_bot", False) and a.graph.parameters for a in actions
        )

    async def _answer(
        self, message: Incoming, caller: "Caller", listener: Listener | None
    ) -> "Outcome":
        from bothost_workflow.api.exchange import Outcome, handle_unsaved
        from bothost_workflow.run import CALLER

        bot, token = self.context.bot, CALLER.set(caller)
        try:
            if message.conversation_id == NOT_SAVED:
                return Outcome(caller, await handle_unsaved(bot, message, listener))
            await bot.handle(message, listener)
            saved = await bot.store.answer(message.conversation_id, message.message_id or "")
            return Outcome(caller, saved or [])
        finally:
            CALLER.reset(token)

    async def _saved_result(self, request: web.Request) -> web.Response:
        from bothost_workflow.api.exchange import reports_in

        await self._authorised_body(request)
        store, chat_id = self.context.bot.store, request.query.get("chatId", "")
        check_id(chat_id)
        check_id(answer_id := request.query.get("dataId", ""), "dataId")
        is_ours = (await store.load(chat_id)).channel == self.name
        if not is_ours or (turn := await store.answer(chat_id, answer_id)) is None:
            raise NotFound("No answer with this 'chatId' and 'dataId' is saved.")
        return json_response(
            {"code": 200, "statusText": "", "message": "", "data": reports_in(turn)}
        )

    async def _file(self, request: web.Request) -> web.StreamResponse:
        """A link needs no key: its random part is one."""
        if not _FILE_NAME.fullmatch(name := request.match_info["name"]):
            raise NotFound("There is no such file.")
        path = self.context.state_folder / FILES_FOLDER / name
        return web.FileResponse(path, headers={"Content-Disposition": "attachment"})


def _error_body(refusal: Refusal) -> JsonObject:
    about = {"code": refusal.status, "statusText": type(refusal).__name__}
    return {**about, "message": str(refusal), "data": None}


class _Stream(EventStream):
    """Hears a turn as its `Listener`, and a workflow's events as its caller."""

    def __init__(self, request: web.Request, completion: Completion, detail: bool) -> None:
        super().__init__(request)
        self._completion = completion
        self._detail = detail
        self._kind = "answer"
        self._narrator = Narrator(lambda text: self._chunk({"content": text}, self._kind))
        self._started = time.perf_counter()
        self._has_heard = False

    def hear(self, name: str, data: Any) -> None:
        from bothost_workflow.values import plain

        if name in ("answer", "fastAnswer"):
            self._kind = name
        elif name == "reasoning":
            self._chunk({"reasoning_content": data}, "answer")
        elif self._detail:
            self.send(plain(data), name)

    def delta(self, text: str) -> None:
        self._narrator.delta(text)

    def reply(self, reply: Reply) -> None:
        from bothost_workflow.api.exchange import shown

        self._kind, self._has_heard = "fastAnswer", True
        self._narrator.reply(Reply(shown(reply, self._detail)))

    def fail(self, refusal: Refusal) -> None:
        self.send(_error_body(refusal), "error")

    def finish(self, outcome: "Outcome") -> None:
        for reply in (
            () if self._has_heard else outcome.replies
        ):  # a repeated request's saved answer
            self.reply(reply)
        if outcome.interactive:
            self.hear("interactive", {"interactive": outcome.interactive})
        if outcome.error:
            self.hear("error", {"message": outcome.error})
        self.hear("updateVariables", outcome.variables)
        seconds = round(time.perf_counter() - self._started, 2)
        self.hear("workflowDuration", {"durationSeconds": seconds})
        name = "answer" if self._detail else None
        self.send({**self._completion.chunk({}, "stop"), "usage": outcome.usage}, name)
        self.hear("flowResponses", outcome.response_data)
        self.send(DONE, name)

    def _chunk(self, delta: JsonObject, name: str) -> None:
        chunk = self._completion.chunk({"role": "assistant", **delta})
        self.send(chunk, name if self._detail else None)
