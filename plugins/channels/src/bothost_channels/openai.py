"""Any bot as if it were a model behind OpenAI's chat completions API."""

from collections.abc import Iterable
from functools import partial

from aiohttp import web
from pydantic import Field

from bothost import Bot, Channel, Incoming, Reply, Settings, Turn
from bothost.channel import json_response, read_object
from bothost.errors import Refusal
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.messages import check_text
from bothost_channels.api_keys import KeyHolder, bearer
from bothost_channels.openai_chats import Chat, Running
from bothost_channels.openai_wire import (
    DONE,
    Completion,
    Question,
    TextListener,
    buttons_of,
    error_body,
    usage_in,
)
from bothost_channels.requests import id_field
from bothost_channels.streams import EventStream

BUTTONS = "channels.buttons"


class OpenAiSettings(Settings):
    key: str | None = Field(default=None, min_length=1, repr=False)


class _Stream(EventStream):
    def fail(self, refusal: Refusal) -> None:
        self.send(error_body(refusal))


class OpenAiChannel(Channel):
    """A client names its conversation with `user`, or is recognised by the messages it resends."""

    settings: OpenAiSettings

    def prepare(self) -> None:
        self._running: Running = {}

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        yield web.get("/v1/models", self._models)
        yield web.post("/v1/chat/completions", self._completions)

    def refuse(self, refusal: Refusal) -> web.StreamResponse:
        return json_response(error_body(refusal), refusal.status)

    def _authorise(self, request: web.Request) -> KeyHolder:
        return KeyHolder.check(self.context.bot, self.name, bearer(request), self.settings.key)

    async def _models(self, request: web.Request) -> web.Response:
        self._authorise(request)
        name = self.context.blueprint.name
        model = {"id": name, "object": "model", "created": 0, "owned_by": "bothost"}
        return json_response({"object": "list", "data": [model]})

    async def _completions(self, request: web.Request) -> web.StreamResponse:
        holder, body = self._authorise(request), await read_object(request)
        question, user = Question.read(body), id_field(body, "user")
        check_text(question.last.text)
        chat, completion = (
            Chat(holder, request, body, question),
            Completion(self.context.blueprint.name),
        )

        async def answer(text_listener: TextListener) -> Event:
            take_turn = partial(self._take_turn, question, text_listener)
            if user:
                return await chat.answer_as(user, take_turn)
            return await chat.answer(take_turn, self._running)

        if not question.stream:
            whole = await answer(TextListener(lambda text: None))
            return json_response(completion.whole(whole["content"], whole["usage"]))

        stream, opening = _Stream(request), {"role": "assistant"}

        def emit(text: str) -> None:
            stream.send(completion.chunk({**opening, "content": text}))
            opening.clear()

        async def stream_answer() -> None:
            whole = await answer(TextListener(emit))
            if opening and whole["content"]:  # a resend, which took no turn
                emit(whole["content"])
            stream.send(completion.chunk(opening, "stop"))
            if question.include_usage:
                stream.send(completion.usage_chunk(whole["usage"]))
            stream.send(DONE)

        return await stream.run(stream_answer())

    async def _take_turn(
        self, question: Question, text_listener: TextListener, turn: Turn
    ) -> JsonObject:
        last = question.last
        text = _offered(turn).get(last.text.strip().casefold()) or last.text
        metadata = {"images": last.images} if last.images else {}
        message = Incoming(turn.conversation_id, text, self.name, metadata)
        replies = await self.context.bot.answer(
            turn, message, text_listener if question.stream else None
        )
        for reply in () if question.stream else replies:
            text_listener.reply(reply)
        _offer(turn, replies)
        return {"content": text_listener.text, "usage": usage_in([*turn.new_events, *turn.remarks])}


def _offered(turn: Turn) -> dict[str, str]:
    """The payloads of the last turn's buttons, by title. Answering with a title presses one."""
    payloads: dict[str, str] = turn.state.notes.get(BUTTONS, {}).get("payloads", {})
    return payloads


def _offer(turn: Turn, replies: list[Reply]) -> None:
    buttons = [b for reply in replies for b in buttons_of(reply) if b.get("payload")]
    payloads = {str(b.get("title")).casefold(): str(b["payload"]) for b in buttons}
    if payloads != _offered(turn):
        turn.remarks.append({"event": BUTTONS, "payloads": payloads})
