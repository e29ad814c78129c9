"""Any bot as if it were a model behind OpenAI's chat completions API."""

import hmac
import uuid
from collections.abc import Iterable

from aiohttp import web
from pydantic import Field

from bothost import Bot, Channel, Incoming, Settings, Turn, events
from bothost.channel import json_response, read_object
from bothost.errors import Overloaded, Refusal, Unauthorized
from bothost.jsonio import JsonObject
from bothost.messages import check_text, replies_in
from bothost.prompts import recent_events
from bothost_channels import openai_chats as chats
from bothost_channels.openai_wire import (
    DONE,
    SPEAKERS,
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

ADOPTED_MESSAGES = 100


class OpenAiSettings(Settings):
    key: str | None = Field(default=None, min_length=1, repr=False)


class OpenAiChannel(Channel):
    """A client names its conversation with `user`, or is recognised by the messages it resends."""

    settings: OpenAiSettings

    async def listen(self, bot: Bot) -> None:
        await chats.sweep(bot.store)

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
        known = user or await chats.claim(bot.store, question.earlier)
        conversation_id, message_id = known or uuid.uuid4().hex, uuid.uuid4().hex
        metadata = {"images": last.images} if last.images else {}
        try:
            async with bot.conversation(conversation_id) as turn:
                text = await _pressed(turn, last.text) or last.text
                if not turn.version:
                    await _adopt(turn, self.name, question.earlier)
            message = Incoming(conversation_id, text, self.name, metadata, message_id)
            replies = await bot.handle(message, narrator if question.stream else None)
        except Overloaded:  # nothing was stored, and clients send the same request again
            if known and not user:
                await chats.mark(bot.store, known, question.earlier)
            raise
        for reply in () if question.stream else replies:
            narrator.reply(reply)
        if not user:
            transcript = [*question.earlier, last, Said("assistant", narrator.text, [])]
            await chats.mark(bot.store, conversation_id, transcript)
        return usage_in(await bot.store.answer(conversation_id, message_id) or ())


def check_key(request: web.Request, key: str | None) -> None:
    given = request.headers.get("Authorization", "").removeprefix("Bearer ")
    if key and not hmac.compare_digest(given.encode(errors="replace"), key.encode()):
        raise Unauthorized("The API key is missing or wrong.")


async def _pressed(turn: Turn, text: str) -> str | None:
    """The payload of the last turn's button that has this title."""
    replies = replies_in(await recent_events(turn, turns=1))
    buttons = [b for reply in replies for b in buttons_of(reply) if b.get("payload")]
    payloads = {str(b.get("title")).casefold(): str(b["payload"]) for b in buttons}
    return payloads.get(text.strip().casefold())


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
