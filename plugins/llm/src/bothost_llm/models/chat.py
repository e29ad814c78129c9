"""A chat model behind OpenAI's chat completions API."""

import logging
import re
from dataclasses import replace
from typing import Any

from pydantic import PositiveInt

from bothost.client import Response
from bothost.jsonio import JsonObject, dumps
from bothost.prompts import count_tokens, escape
from bothost.services.chat import (
    ANY_OBJECT,
    ChatAnswer,
    ChatFailed,
    ChatModel,
    ChatRequest,
    OnDelta,
)
from bothost_llm.models.budgets import Budgets
from bothost_llm.models.transport import Refused, ServerSettings, Transport
from bothost_llm.models.wire import read_completion

_CONTROL_TOKEN = re.compile(
    r"<[|｜]|</?(start|end)_of_turn>|\[/?(INST|SYSTEM_PROMPT|TOOL_[A-Z]+)\]"
)

logger = logging.getLogger("bothost")

_OPTIONS = {"temperature", "top_p", "max_tokens", "frequency_penalty", "presence_penalty"}
# What some servers lack, with the words by which their refusal shows it.
_FEATURES = {
    "json_schema": ("json_schema", "response_format"),
    "json_object": ("json_object", "response_format"),
    "stream_options": ("stream_options",),
    "max_tokens": ("max_completion_tokens",),
    "temperature": ("temperature",),
    "top_p": ("top_p",),
}


class ChatSettings(ServerSettings):
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: PositiveInt | None = None
    frequency_penalty: float | None = None
    presence_penalty: float | None = None
    body: dict[str, Any] = {}
    """Further fields for every request."""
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
        self._defaults = settings.model_dump(include=_OPTIONS, exclude_none=True) | settings.body
        self.vendor_name = settings.model
        self._lacks: set[str] = set()

    async def chat(self, request: ChatRequest, on_delta: OnDelta | None = None) -> ChatAnswer:
        await self._budgets.check(request.turn)
        request = replace(request, messages=_without_control_tokens(request.messages))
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

    def body(self, request: ChatRequest, stream: bool) -> JsonObject:
        body = {**self._defaults, **request.options, "messages": request.messages}
        if "max_tokens" in self._lacks and "max_tokens" in body:
            body["max_completion_tokens"] = body.pop("max_tokens")
        for option in self._lacks & {"temperature", "top_p"}:  # reasoning models take neither
            body.pop(option, None)
        if request.tools:
            body["tools"] = request.tools
        if stream:
            body["stream"] = True
            if "stream_options" not in self._lacks:
                body["stream_options"] = {"include_usage": True}
        return body | self._format(request) if request.schema else body

    async def read(self, response: Response, on_delta: OnDelta | None) -> ChatAnswer:
        return await read_completion(response, on_delta)

    def _format(self, request: ChatRequest) -> JsonObject:
        messages = request.messages
        if request.schema != ANY_OBJECT:
            if "json_schema" not in self._lacks:
                schema = {"name": "answer", "schema": request.schema}
                return {"response_format": {"type": "json_schema", "json_schema": schema}}
            rule = f"Answer with JSON that follows this schema: {dumps(request.schema).decode()}"
            messages = _with_instruction(messages, rule)
        # Servers refuse JSON mode for a prompt that does not ask for JSON.
        if "json_object" in self._lacks or b"json" not in dumps(messages).lower():
            return {"messages": messages}
        return {"messages": messages, "response_format": {"type": "json_object"}}

    async def _complete(self, request: ChatRequest, model: str, relay: "Relay") -> ChatAnswer:
        while True:
            body = {**self.body(request, stream=relay.is_heard), "model": model}
            try:
                answer = await self._transport.post(
                    body, lambda response: self.read(response, relay.next_attempt())
                )
                break
            except Refused as refusal:
                if not self._do_without(body, str(refusal), request):
                    raise
        if not (answer.input_tokens or answer.output_tokens):
            asked = count_tokens(dumps(request.messages).decode())
            answer = replace(answer, input_tokens=asked, output_tokens=count_tokens(answer.text))
        await self._budgets.charge(request.turn, answer)
        return answer

    def _do_without(self, body: JsonObject, refusal: str, request: ChatRequest) -> bool:
        """Learn what the server lacks. Return whether the request would now be another."""
        used = {*body, body.get("response_format", {}).get("type")}
        for feature, signs in _FEATURES.items():
            if feature in used and any(sign in refusal for sign in signs):
                self._lacks.add(feature)
                return {**self.body(request, "stream" in body), "model": body["model"]} != body
        return False


class Relay:
    """Passes on deltas. A retry goes on where the stream broke, if it says the same up to there."""

    def __init__(self, on_delta: OnDelta | None) -> None:
        self.is_heard = on_delta is not None
        self._on_delta = on_delta
        self._sent: list[str] = []

    def next_attempt(self) -> OnDelta | None:
        on_delta, expected = self._on_delta, "".join(self._sent)
        if on_delta is None:
            return None

        def deliver(piece: str) -> None:
            nonlocal expected
            repeated, new = piece[: len(expected)], piece[len(expected) :]
            if not expected.startswith(repeated):
                self._on_delta = None
            expected = expected[len(repeated) :]
            if new and self._on_delta:
                self._sent.append(new)
                on_delta(new)

        return deliver


def _without_control_tokens(value: Any) -> Any:
    """Servers such as llama.cpp join messages into one text, where a token would start a new one.

    A system message is the author's, who may mean one.
    """
    if isinstance(value, str):
        return _CONTROL_TOKEN.sub(lambda token: escape(token[0]), value)
    if isinstance(value, list):
        return [_without_control_tokens(item) for item in value]
    if isinstance(value, dict) and value.get("role") != "system":
        return {key: _without_control_tokens(item) for key, item in value.items()}
    return value


def _with_instruction(messages: list[JsonObject], rule: str) -> list[JsonObject]:
    first, *rest = messages
    if first["role"] == "system" and isinstance(first["content"], str):
        return [{**first, "content": f"{first['content']}\n\n{rule}"}, *rest]
    return [{"role": "system", "content": rule}, *messages]
