"""Any bot as if it were a model behind OpenAI's chat completions API."""

import hmac
import uuid
from collections.abc import Iterable

from aiohttp import web
from pydantic import Field

from bothost import Bot, Channel, Incoming, Reply, Settings, Turn, events
from bothost.channel import json_response, read_object
from bothost.errors import Refusal, Unauthorized
from bothost.jsonio import JsonObject
from bothost.messages import check_text
from bothost_channels.openai_chats import Chat, has_moved_on, sweep
from bothost_channels.openai_wire import (
    DONE,
    SPEAKERS,
    Completion,
    Narrator,
    Question,
    Said,
    buttons_of,
    error_body,
    usage_in,
)
from bothost_channels.requests import id_field
from bothost_channels.streams import EventStream

ADOPTED_MESSAGES = 100
BUTTONS = "channels.buttons"


class OpenAiSettings(Settings):
    key: str | None = Field(default=None, min_length=1, repr=False)


class _Stream(EventStream):
    def fail(self, refusal: Refusal) -> None:
        self.send(error_body(refusal))


class OpenAiChannel(Channel):
    """A client names its conversation with `user`, or is recognised by the messages it resends."""

    settings: OpenAiSettings

    async def listen(self, bot: Bot) -> None:
        await sweep(bot.store)

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        yield web.get("/v1/models", self._models)
        yield web.post("/v1/chat/completions", self._completions)

    def refuse(self, refusal: Refusal) -> web.StreamResponse:
        return json_response(error_body(refusal), refusal.status)

    async def _models(self, request: web.Request) -> web.Response:
        check_key(request, self.settings.key)
        name = self.context.blueprint.name
        model = {"id": name, "object": "model", "created": 0, "owned_by": "bothost"}
        return json_response({"object": "list", "data": [model]})

    async def _completions(self, request: web.Request) -> web.StreamResponse:
        check_key(request, self.settings.key)
        body = await read_object(request)
        question, user = Question.read(body), id_field(body, "user") or None
        check_text(question.last.text)
        chat = user or Chat(question.earlier, _caller(request, body))
        completion = Completion(self.context.blueprint.name)
        if not question.stream:
            narrator = Narrator(lambda text: None)
            usage = await self._answer(question, chat, narrator)
            return json_response(completion.whole(narrator.text, usage))

        stream, opening = _Stream(request), {"role": "assistant"}

        def emit(text: str) -> None:
            stream.send(completion.chunk({**opening, "content": text}))
            opening.clear()

        async def answer() -> None:
            usage = await self._answer(question, chat, Narrator(emit))
            stream.send(completion.chunk(opening, "stop"))
            if question.include_usage:
                stream.send(completion.usage_chunk(usage))
            stream.send(DONE)

        return await stream.run(answer())

    async def _answer(self, question: Question, chat: str | Chat, narrator: Narrator) -> JsonObject:
        """Take the turn in the conversation that is named or recognised, and return its usage."""
        bot = self.context.bot
        if isinstance(chat, str):
            async with bot.admit(chat) as turn:
                return await self._take_turn(turn, question, narrator)
        while True:
            mark = await chat.claim(bot.store)
            try:
                async with bot.admit(mark.conversation_id if mark else uuid.uuid4().hex) as turn:
                    if mark and await has_moved_on(turn, mark):
                        continue
                    usage = await self._take_turn(turn, question, narrator)
                    chat.mark(turn, question.last, Said("assistant", narrator.text, []))
                    return usage
            except Refusal:  # nothing was stored, and clients send the same request again
                if mark:
                    await bot.store.schedule(mark)
                raise

    async def _take_turn(self, turn: Turn, question: Question, narrator: Narrator) -> JsonObject:
        if not turn.version:
            await _adopt(turn, self.name, question.earlier)
        last = question.last
        text = _offered(turn).get(last.text.strip().casefold(), last.text)
        metadata = {"images": last.images} if last.images else {}
        message = Incoming(turn.conversation_id, text, self.name, metadata)
        replies = await self.context.bot.answer(
            turn, message, narrator if question.stream else None
        )
        for reply in () if question.stream else replies:
            narrator.reply(reply)
        _offer(turn, replies)
        return usage_in([*turn.new_events, *turn.remarks])


def check_key(request: web.Request, key: str | None) -> None:
    given = request.headers.get("Authorization", "").removeprefix("Bearer ")
    if key and not hmac.compare_digest(given.encode(errors="replace"), key.encode()):
        raise Unauthorized("The API key is missing or wrong.")


def _caller(request: web.Request, body: JsonObject) -> list[object]:
    headers = ("Authorization", "User-Agent", "X-Forwarded-For")
    return [request.remote, *map(request.headers.get, headers), body.get("safety_identifier")]


def _offered(turn: Turn) -> dict[str, str]:
    """The payloads of the last turn's buttons, by title. Answering with a title presses one."""
    payloads: dict[str, str] = turn.state.notes.get(BUTTONS, {}).get("payloads", {})
    return payloads


def _offer(turn: Turn, replies: list[Reply]) -> None:
    buttons = [b for reply in replies for b in buttons_of(reply) if b.get("payload")]
    payloads = {str(b.get("title")).casefold(): str(b["payload"]) for b in buttons}
    if payloads != _offered(turn):
        turn.remarks.append({"event": BUTTONS, "payloads": payloads})


async def _adopt(turn: Turn, channel: str, earlier: list[Said]) -> None:
    """Open a new conversation with a client's earlier messages. Nothing acts on them."""
    said = [
        events.user(message.text, {}) if message.role == "user" else events.bot(message.text)
        for message in earlier[-ADOPTED_MESSAGES:]
        if message.role in SPEAKERS
    ]
    if not said:
        return
    turn.channel = channel
    await turn.model.tracker.open(turn)
    await turn.record(*said)
    if any(event["event"] == "user" for event in said):
        # Prompts still show them, while rules and stories do not see them.
        await turn.record(events.rewind(), events.action(events.LISTEN))
