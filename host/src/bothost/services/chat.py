"""Chat models, found among `context.services("models")`. The first is the bot's default."""

import ast
import json
import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from bothost.bot import BotPart
from bothost.dialogue import View
from bothost.errors import BotError
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject, dumps, loads_untrusted
from bothost.parts import Context
from bothost.secret_slots import masked

T = TypeVar("T")
OnDelta = Callable[[str], None]

ANY_OBJECT: JsonObject = {"type": "object"}
USAGE = "llm.usage"
"""The event that records one call: `model`, `input_tokens`, `output_tokens`.

If the answer was truncated, `cut_after` has its last characters.
"""
FAILURE = "llm.failure"
"""The event that records a call to which `model` gave no answer."""
OUT_OF_TOKENS = "ran out of tokens before it had an answer. Give it a higher 'max_tokens'."
_WHOLE_CHARACTERS = re.compile(
    r'(?i)(?:[^"\\]|\\["\\/bfnrt]|\\ud[89ab]\w\w\\ud[c-f]\w\w|\\u(?!d[89a-f])\w{4})*'
)


class ChatFailed(BotError):
    """No usable answer could be had. Retries are already spent."""


@dataclass(frozen=True)
class ChatRequest:
    """In a turn, the values of secret slots are masked before a bot's model is given it."""

    messages: list[JsonObject]
    """In OpenAI's chat format."""
    schema: JsonObject | None = None
    """A JSON schema that the answer should follow."""
    tools: list[JsonObject] = field(default_factory=list)
    options: JsonObject = field(default_factory=dict)
    """Such as `max_tokens` and `temperature`. The model's own settings go before them."""
    turn: View | None = None
    """The turn to charge the tokens to."""
    answer_tokens: int | None = None
    """A limit that the bot's author chose. The model's own `max_tokens` can only lower it."""
    schema_details: JsonObject = field(default_factory=dict)
    """What goes beside `schema`, such as `name` and `strict`."""

    def without_secrets(self) -> "ChatRequest":
        return replace(self, messages=_without_secrets(self.messages))


@dataclass(frozen=True)
class ChatAnswer:
    text: str
    tool_calls: list[JsonObject] = field(default_factory=list)
    """In OpenAI's format."""
    input_tokens: int = 0
    output_tokens: int = 0
    reasoning: str = ""
    """What a reasoning model thought first. It is in neither `text` nor the deltas."""
    is_truncated: bool = False
    """The model was stopped at its limit of tokens."""
    reasoning_tokens: int = 0
    """Those of `output_tokens` that the server counts as thinking."""
    extras: JsonObject = field(default_factory=dict)
    """What the server wants back with its tool calls, such as `reasoning_content`."""

    @property
    def message(self) -> JsonObject:
        """The answer as the conversation's next message."""
        calls = [*map(_with_json_arguments, self.tool_calls)]
        more = {"tool_calls": calls, **self.extras} if calls else {}
        return {"role": "assistant", "content": self.text, **more}


class ChatModel(BotPart, ABC):
    vendor_name: str | None = None
    """What its provider calls the model. A workflow that asks for that name gets this one."""

    @abstractmethod
    async def chat(self, request: ChatRequest, on_delta: OnDelta | None = None) -> ChatAnswer:
        """Answer, passing each piece of text to `on_delta` as it arrives, or raise `ChatFailed`."""

    async def ask(
        self, request: ChatRequest, read: Callable[[str], T], on_delta: OnDelta | None = None
    ) -> T:
        """Answer through `read`. If that raises `ValueError`, tell the model why, once."""
        answer = await self.chat(request, on_delta)
        try:
            return read(answer.text)
        except ValueError as error:
            if answer.is_truncated:
                raise ChatFailed(f"The model '{self.name}' {OUT_OF_TOKENS}") from None
            correction = [
                {"role": "assistant", "content": answer.text or "(nothing)"},
                {"role": "user", "content": f"That answer cannot be used. {error} Answer again."},
            ]
        answer = await self.chat(replace(request, messages=[*request.messages, *correction]))
        try:
            return read(answer.text)
        except ValueError as error:
            raise ChatFailed(f"The model '{self.name}' answered badly twice. {error}") from None


def chat_model(context: Context, name: str | None = None) -> ChatModel:
    """The chat model with this name, or else the bot's first."""
    models = {n: m for n, m in context.services("models").items() if isinstance(m, ChatModel)}
    unbuilt = context.connections.services.get("models", {}).keys() - context.services("models")
    if name in unbuilt or (unbuilt and not models):
        raise BotError(f"This needs the model '{name or min(unbuilt)}'. Correct that first.")
    if not models:
        raise BotError("This needs a chat model. Add one under 'llms'.")
    if name is not None and name not in models:
        raise BotError(f"There is no chat model '{name}' in 'llms'. {did_you_mean(name, models)}")
    return models[name or next(iter(models))]


def json_object_in(text: str) -> JsonObject:
    """Read the object in a model's answer, whatever fences or prose surround it."""
    start = -1
    for _ in range(8):  # prose may have braces of its own
        if (start := text.find("{", start + 1)) < 0:
            break
        with suppress(ValueError, RecursionError, BotError):
            return _plain(json.JSONDecoder(strict=False).raw_decode(text, start)[0])
        # As Python, it may have single quotes and trailing commas.
        mistakes = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, BotError)
        with suppress(*mistakes), warnings.catch_warnings(action="ignore"):
            return _plain(ast.literal_eval(text[start : text.rfind("}") + 1]))
        if text[start + 1 :].lstrip().startswith('"'):  # what follows is only a part of this one
            break
    raise ValueError("It should be one complete JSON object.")


def field_deltas(key: str, on_delta: OnDelta, after: str = "") -> OnDelta:
    """Of a JSON answer's deltas, pass on one text field, if the pattern `after` comes before it."""
    opening = re.compile(rf'{after}(?<!\\)"{key}"\s*:\s*"', re.DOTALL)
    unread, is_open = "", False

    def read(piece: str) -> None:
        nonlocal unread, is_open
        unread += piece
        if not is_open and (found := opening.search(unread)):
            unread, is_open = unread[found.end() :], True
        if is_open and (whole := _WHOLE_CHARACTERS.match(unread)) and whole[0]:
            with suppress(ValueError):
                on_delta(json.loads(f'"{whole[0]}"', strict=False))
                unread = unread[whole.end() :]

    return read


def _with_json_arguments(call: JsonObject) -> JsonObject:
    """A server refuses the whole conversation if a call in it has broken arguments."""
    with suppress(BotError):
        if isinstance(loads_untrusted(call["function"].get("arguments") or ""), dict):
            return call
    return {**call, "function": {**call["function"], "arguments": "{}"}}


def _without_secrets(data: Any, key: str = "") -> Any:
    """A message's ids and pictures stay whole."""
    if isinstance(data, list):
        return [_without_secrets(item, key) for item in data]
    if isinstance(data, dict):
        return {name: _without_secrets(item, name) for name, item in data.items()}
    if key == "arguments":
        with suppress(BotError):  # servers refuse arguments that are no longer JSON
            return dumps(masked(loads_untrusted(data))).decode()
    return masked(data) if key in ("content", "text", "arguments") else data


def _plain(value: object) -> JsonObject:
    if not isinstance(plain := loads_untrusted(dumps(value)), dict):
        raise ValueError
    return plain
