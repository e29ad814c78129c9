"""Read a chat completion, whole or streamed."""

from collections.abc import AsyncIterator
from contextlib import suppress
from secrets import token_hex
from typing import Any

from msgspec import DecodeError, Struct

from bothost.client import Response
from bothost.jsonio import JsonObject, dumps, loads
from bothost.services.chat import ChatAnswer, OnDelta
from bothost_llm.models.thinking import Habit, Splitter

_THOUGHT_KEYS = ("reasoning_content", "reasoning")


class _Function(Struct):
    name: str | None = None
    arguments: str | JsonObject | None = None


class _Call(Struct):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None
    extra_content: JsonObject | None = None


class _Message(Struct):
    content: str | list[JsonObject] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[JsonObject] | None = None
    extra_content: JsonObject | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(Struct):
    message: _Message | None = None
    delta: _Message | None = None
    finish_reason: str | None = None


class _Details(Struct):
    reasoning_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    completion_tokens_details: _Details | None = None


class _Completion(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None
    model: str | None = None


async def read_completion(response: Response, habit: Habit, on_delta: OnDelta | None) -> ChatAnswer:
    draft = _Draft(response, Splitter(habit, on_delta))
    if response.raw.content_type != "text/event-stream":
        draft.add((await response.read()).json(_Completion))
    else:
        async for line in _lines(response):
            if line.startswith(b"data:") and (data := line[5:].strip()):
                if data == b"[DONE]":
                    draft.finished = True
                else:
                    draft.add(response.json(_Completion, data))
    return draft.answer()


async def _lines(response: Response) -> AsyncIterator[bytes]:
    unfinished = bytearray()
    async for piece in response.chunks():
        unfinished += piece
        if b"\n" in piece:
            *lines, unfinished = unfinished.split(b"\n")
            for line in lines:
                yield bytes(line)
    yield bytes(unfinished)


class _Draft:
    def __init__(self, response: Response, text: Splitter) -> None:
        self.finished = False
        self._is_truncated = False
        self._response, self._text = response, text
        self._thoughts: dict[str, list[str]] = {}
        self._extras: JsonObject = {}
        self._calls = _Calls()
        self._usage = _Usage()

    def add(self, completion: _Completion) -> None:
        if completion.error:
            raise self._response.broken(completion.error)
        self._text.expect_model(completion.model or "")
        self._usage = completion.usage or self._usage
        for choice in (completion.choices or [])[:1]:
            self.finished |= bool(choice.finish_reason) or choice.message is not None
            self._is_truncated |= choice.finish_reason == "length"
            message = choice.message or choice.delta or _Message()
            if message.refusal or choice.finish_reason == "content_filter":
                raise self._response.error("withheld its answer, for its content.", temporary=False)
            self._add_thinking(message)
            content = message.content or ""
            if isinstance(content, list):
                content = "".join(str(part.get("text") or "") for part in content)
            self._text.add(content)
            for call in message.tool_calls or ():
                self._calls.add(call)

    def answer(self) -> ChatAnswer:
        if not self.finished:
            raise self._response.broken("it stops before its end.")
        text, usage = self._text.finish(self._is_truncated), self._usage
        thoughts = {key: "".join(pieces) for key, pieces in self._thoughts.items()}
        return ChatAnswer(
            text,
            self._calls.whole(),
            usage.prompt_tokens or 0,
            usage.completion_tokens or 0,
            next(filter(None, [*thoughts.values(), self._text.thought]), ""),
            self._is_truncated,
            (usage.completion_tokens_details or _Details()).reasoning_tokens or 0,
            thoughts | self._extras,
        )

    def _add_thinking(self, message: _Message) -> None:
        for key in _THOUGHT_KEYS:
            if (piece := getattr(message, key)) is not None:
                self._thoughts.setdefault(key, []).append(piece)
            if piece:
                self._text.expect_no_thinking()
        if message.reasoning_details:
            self._extras.setdefault("reasoning_details", []).extend(message.reasoning_details)
        if message.extra_content:
            self._extras["extra_content"] = message.extra_content


class _Calls:
    """Tool calls, from their pieces. Gemini and Ollama give several one index, or none."""

    def __init__(self) -> None:
        self._calls: list[JsonObject] = []
        self._latest: dict[int | None, JsonObject] = {}

    def add(self, piece: _Call) -> None:
        function = piece.function or _Function()
        given = function.arguments or ""
        arguments = given if isinstance(given, str) else dumps(given).decode()
        call = self._latest.get(piece.index)
        if call is None or (
            function.name and _is_another(call, piece.id, function.name, arguments)
        ):
            call = {"id": piece.id, "type": "function", "function": {"name": "", "arguments": ""}}
            self._calls.append(call)
            self._latest[piece.index] = self._latest[None] = call
        call["function"]["name"] = function.name or call["function"]["name"]
        call["function"]["arguments"] += arguments
        if piece.extra_content:
            call["extra_content"] = piece.extra_content

    def whole(self) -> list[JsonObject]:
        """Each with an id of its own, and with arguments that a server takes back."""
        calls, ids = [call for call in self._calls if call["function"]["name"]], set[str]()
        for call in calls:
            if not call["id"] or call["id"] in ids:
                call["id"] = f"call_{token_hex(8)}"
            ids.add(call["id"])
            call["function"]["arguments"] = call["function"]["arguments"] or "{}"
        return calls


def _is_another(call: JsonObject, id_: str | None, name: str, arguments: str) -> bool:
    """Some servers repeat the name in each piece of one call."""
    earlier = call["function"]
    if earlier["name"] not in ("", name) or (id_ and call["id"] and id_ != call["id"]):
        return True
    with suppress(DecodeError):
        return bool(arguments.strip()) and isinstance(loads(earlier["arguments"]), dict)
    return False
