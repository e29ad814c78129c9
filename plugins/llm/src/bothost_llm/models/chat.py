"""A chat model behind OpenAI's chat completions API."""

import logging
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import PositiveInt

from bothost.client import Response
from bothost.jsonio import JsonObject, dumps
from bothost.prompts import count_tokens
from bothost.services.chat import (
    ANY_OBJECT,
    OUT_OF_TOKENS,
    ChatAnswer,
    ChatFailed,
    ChatModel,
    ChatRequest,
    OnDelta,
)
from bothost_llm.models.budgets import Budgets
from bothost_llm.models.messages import alternating, without_control_tokens
from bothost_llm.models.quirks import LIMIT, Quirk, adapted, quirk_behind
from bothost_llm.models.relay import Relay
from bothost_llm.models.thinking import Habit
from bothost_llm.models.transport import Refused, ServerSettings, Transport
from bothost_llm.models.wire import read_completion

THINKING_TOKENS = 8_000
"""What a model that thinks gets on top of a caller's limit."""
JSON_GROWTH = 4
"""JSON that is cut off is of no use, so it is asked for again with this many times the room."""
_OPTIONS = {"temperature", "top_p", "max_tokens", "frequency_penalty", "presence_penalty"}

logger = logging.getLogger("bothost")


class ChatSettings(ServerSettings):
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: PositiveInt | None = None
    frequency_penalty: float | None = None
    presence_penalty: float | None = None
    body: dict[str, Any] = {}
    """Further fields for every request. `null` leaves one out."""
    fallback_model: str | None = None
    """Another of the bot's models, or else the name of a model on the same server."""
    conversation_tokens: PositiveInt | None = None
    daily_tokens: PositiveInt | None = None


class OpenAiChat(ChatModel):
    settings: ChatSettings
    path = "chat/completions"

    def prepare(self) -> None:
        settings, folder = self.settings, self.context.state_folder
        self._transport = Transport(self.name, settings, self.context, self.path)
        self._budgets = Budgets(
            self.name, settings.conversation_tokens, settings.daily_tokens, folder
        )
        self._own = settings.model_dump(include=_OPTIONS, exclude_none=True) | settings.body
        self.vendor_name = settings.model
        self._known = cache(_Known)

    async def chat(self, request: ChatRequest, on_delta: OnDelta | None = None) -> ChatAnswer:
        await self._budgets.check(request.turn)
        request = replace(request, messages=alternating(without_control_tokens(request.messages)))
        relay = Relay(on_delta)
        try:
            return await self._complete(request, self.settings.model, relay)
        except ChatFailed as failure:
            if (fallback := self.settings.fallback_model) is None:
                raise
            logger.warning("%s Asking '%s' instead.", failure, fallback)
        other = self.context.services("models").get(fallback)
        if isinstance(other, OpenAiChat):  # its own fallback is not followed: that may be this one
            await other._budgets.check(request.turn)
            return await other._complete(request, other.settings.model, relay)
        if isinstance(other, ChatModel):
            return await other.chat(request, relay.next_attempt())
        return await self._complete(request, fallback, relay)

    def body(self, request: ChatRequest) -> JsonObject:
        """It streams even if nobody listens, so that silence can be told from a long answer."""
        stream = {"stream": True, "stream_options": {"include_usage": True}}
        body = {**stream, **request.options, **self._own, "messages": request.messages}
        if not body["stream"]:
            del body["stream_options"]
        if request.tools:
            body["tools"] = request.tools
        if request.schema and request.schema != ANY_OBJECT:
            schema = {"name": "answer", **request.schema_details, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        # Servers refuse JSON mode for a prompt that does not ask for JSON.
        elif request.schema and b"json" in dumps(request.messages).lower():
            body["response_format"] = {"type": "json_object"}
        return body

    async def read(self, response: Response, habit: Habit, on_delta: OnDelta | None) -> ChatAnswer:
        return await read_completion(response, habit, on_delta)

    async def _complete(self, request: ChatRequest, model: str, relay: Relay) -> ChatAnswer:
        """Ask again with more room if the answer is cut off and of no use."""
        known = self._known(model)
        limits = self._limits(request, known.thinks)
        answer = await self._attempt(request, limits, known, relay)
        if answer.is_truncated:
            is_json = request.schema or answer.tool_calls
            thinks = known.thinks or bool(answer.reasoning)
            wider = self._limits(request, thinks, JSON_GROWTH if is_json else 1)
            if wider != limits:
                answer = await self._attempt(request, wider, known, relay)
        if answer.is_truncated and (answer.tool_calls or not answer.text):
            raise ChatFailed(f"The model '{self.name}' {OUT_OF_TOKENS}")
        return answer

    def _limits(self, request: ChatRequest, thinks: bool, growth: int = 1) -> JsonObject:
        """The model's own limit takes the place of a caller's, but never raises an author's."""
        key = "max_completion_tokens" if "max_completion_tokens" in self._own else "max_tokens"
        own, wanted = self._own.get(key), request.answer_tokens
        if key not in self._own and not wanted:
            wanted = request.options.get("max_tokens", 0) * growth
        room = wanted and wanted + THINKING_TOKENS * thinks
        return {"max_tokens": None, key: min(filter(None, [own, room]), default=None)}

    async def _attempt(
        self, request: ChatRequest, limits: JsonObject, known: "_Known", relay: Relay
    ) -> ChatAnswer:
        whole = {**self.body(request), **limits, "model": known.model}
        whole = {key: value for key, value in whole.items() if value is not None}
        quirks = set(known.quirks)
        while True:
            body = adapted(whole, quirks)
            try:
                answer = await self._transport.post(
                    body, lambda response: self.read(response, known.habit, relay.next_attempt())
                )
                break
            except Refused as refusal:
                if (quirk := quirk_behind(refusal.words, body)) is None or quirk in quirks:
                    raise
                quirks.add(quirk)
        known.quirks |= quirks - {LIMIT}  # only now, as a refusal may name one by chance
        if not (answer.input_tokens or answer.output_tokens):
            asked = count_tokens(dumps(request.messages).decode())
            given = count_tokens(answer.reasoning + answer.text)
            answer = replace(answer, input_tokens=asked, output_tokens=given)
        known.thinks |= _shows_thinking(answer)
        await self._budgets.charge(request.turn, answer)
        return answer if "stop" in body else _stopped(answer, whole.get("stop"))


class _Known:
    """What its answers and refusals have shown of one model."""

    def __init__(self, model: str) -> None:
        self.model = model
        self.thinks = False
        self.habit = Habit(model)
        self.quirks: set[Quirk] = set()


def _shows_thinking(answer: ChatAnswer) -> bool:
    """OpenAI and Gemini hide it, so that an answer is cut off with little or nothing to show."""
    if answer.reasoning:  # with no answer after it, it may be an answer that began like a thought
        return bool(answer.text or answer.tool_calls)
    shown = count_tokens(answer.text + dumps(answer.tool_calls).decode())
    is_hidden = answer.is_truncated and not (answer.text and answer.output_tokens < 3 * shown)
    return bool(answer.reasoning_tokens or (is_hidden and not answer.tool_calls))


def _stopped(answer: ChatAnswer, stop: str | list[str] | None) -> ChatAnswer:
    """For a server that takes no `stop`."""
    for sign in [stop] if isinstance(stop, str) else stop or ():
        answer = replace(answer, text=answer.text.partition(sign)[0])
    return answer
