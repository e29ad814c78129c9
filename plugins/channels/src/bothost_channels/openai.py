"""Any bot as if it were a model behind OpenAI's chat completions API."""

import hashlib
import hmac
import uuid
from collections import OrderedDict
from collections.abc import Iterable
from typing import TypeVar

from aiohttp import web
from pydantic import Field

from bothost import Bot, Channel, Incoming, Settings, events
from bothost.channel import json_response, read_object
from bothost.errors import Refusal, Unauthorized
from bothost.jsonio import JsonObject, dumps
from bothost.messages import check_text
from bothost_channels.openai_wire import (
    DONE,
    Completion,
    EventStream,
    Narrator,
    Question,
    Said,
    buttons_of,
    error_body,
    usage_in,
)
from bothost_channels.requests import id_field

T = TypeVar("T")

REMEMBERED_CHATS = 50_000
ADOPTED_MESSAGES = 100
_SPEAKERS = ("user", "assistant")


class OpenAiSettings(Settings):
    key: str | None = Field(default=None, min_length=1, repr=False)


class OpenAiChannel(Channel):
    """A client names its conversation with `user`, or is recognised by the messages it resends."""

    settings: OpenAiSettings

    def prepare(self) -> None:
        self._awaited: OrderedDict[str, list[str]] = OrderedDict()
        """By a transcript's digest, the conversations that have come exactly that far."""
        self._payloads: OrderedDict[str, dict[str, str]] = OrderedDict()
        """By conversation, the last buttons' payloads by title."""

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
        completion = Completion(self.context.blueprint.name)
        if not question.stream:
            narrator = Narrator(lambda text: None)
            usage = await self._answer(question, user, narrator)
            return json_response(completion.whole(narrator.text, usage))

        stream, opening = EventStream(request), {"role": "assistant"}

        def emit(text: str) -> None:
            stream.send(completion.chunk({**opening, "content": text}))
            opening.clear()

        async def answer() -> None:
            usage = await self._answer(question, user, Narrator(emit))
            stream.send(completion.chunk(opening, "stop"))
            if question.include_usage:
                stream.send(completion.usage_chunk(usage))
            stream.send(DONE)

        return await stream.run(answer())

    async def _answer(self, question: Question, user: str | None, narrator: Narrator) -> JsonObject:
        """Take the turn, and return its usage."""
        bot, last = self.context.bot, question.last
        check_text(last.text)
        # Two people may have had the same exchange, so each conversation is claimed only once.
        waiting = [] if user else self._awaited.get(_digest(question.earlier), [])
        conversation_id = user or (waiting.pop() if waiting else uuid.uuid4().hex)
        await adopt_history(bot, conversation_id, self.name, question.earlier)

        text = self._payloads.get(conversation_id, {}).get(last.text.strip().casefold(), last.text)
        metadata, message_id = {"images": last.images} if last.images else {}, uuid.uuid4().hex
        message = Incoming(conversation_id, text, self.name, metadata, message_id)
        replies = await bot.handle(message, narrator if question.stream else None)
        for reply in () if question.stream else replies:
            narrator.reply(reply)

        buttons = [b for reply in replies for b in buttons_of(reply) if b.get("payload")]
        payloads = {str(b.get("title")).casefold(): str(b["payload"]) for b in buttons}
        _remember(self._payloads, conversation_id, payloads)
        if not user:
            digest = _digest([*question.earlier, last, Said("assistant", narrator.text, [])])
            others = self._awaited.get(digest, [])[-1_000:]
            _remember(self._awaited, digest, [*others, conversation_id])
        return usage_in(await bot.store.answer(conversation_id, message_id) or ())


def check_key(request: web.Request, key: str | None) -> None:
    given = request.headers.get("Authorization", "").removeprefix("Bearer ")
    if key and not hmac.compare_digest(given.encode(errors="replace"), key.encode()):
        raise Unauthorized("The API key is missing or wrong.")


async def adopt_history(bot: Bot, conversation_id: str, channel: str, earlier: list[Said]) -> None:
    """Open a new conversation with a client's earlier messages. Nothing acts on them."""
    said = [
        events.user(message.text, {}) if message.role == "user" else events.bot(message.text)
        for message in earlier[-ADOPTED_MESSAGES:]
        if message.role in _SPEAKERS
    ]
    if not said:
        return
    async with bot.conversation(conversation_id) as turn:
        if not turn.version:
            turn.channel = channel
            await bot.model.tracker.open(turn)
            await turn.record(*said)
            if any(event["event"] == "user" for event in said):
                # Prompts still show them, while rules and stories do not see them.
                await turn.record(events.rewind(), events.action(events.LISTEN))


def _digest(transcript: list[Said]) -> str:
    """System messages are left out: clients put the time in them, and the bot ignores them."""
    said = [(m.role, m.text.strip(), m.images) for m in transcript if m.role in _SPEAKERS]
    return hashlib.sha256(dumps(said)).hexdigest()


def _remember(memory: OrderedDict[str, T], key: str, value: T) -> None:
    memory.pop(key, None)
    if value:
        memory[key] = value
    if len(memory) > REMEMBERED_CHATS:
        memory.popitem(last=False)
