"""Read a chat completion, whole or streamed."""

from collections.abc import AsyncIterator
from typing import Any

from msgspec import Struct

from bothost.client import Response
from bothost.jsonio import JsonObject, dumps
from bothost.services.chat import ChatAnswer, OnDelta

_THINK, _END_THINK = "<think>", "</think>"


class _Function(Struct):
    name: str | None = None
    arguments: str | JsonObject | None = None


class _Call(Struct):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None


class _Message(Struct):
    content: str | list[JsonObject] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(Struct):
    message: _Message | None = None
    delta: _Message | None = None
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


async def read_completion(response: Response, on_delta: OnDelta | None) -> ChatAnswer:
    draft = _Draft(response, on_delta)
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
    def __init__(self, response: Response, on_delta: OnDelta | None) -> None:
        self.finished = False
        self._is_truncated = False
        self._response = response
        self._on_delta = on_delta
        self._opening = ""
        """Text that is held back until it is known not to be the model's thinking."""
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._calls: dict[int, JsonObject] = {}
        self._usage = _Usage()

    def add(self, completion: _Completion) -> None:
        if completion.error:
            raise self._response.broken(completion.error)
        self._usage = completion.usage or self._usage
        for choice in (completion.choices or [])[:1]:
            self.finished |= bool(choice.finish_reason) or choice.message is not None
            self._is_truncated |= choice.finish_reason == "length"
            message = choice.message or choice.delta or _Message()
            content = message.content or ""
            if isinstance(content, list):
                content = "".join(str(part.get("text") or "") for part in content)
            self._add_text(content)
            self._reasoning.append(message.reasoning_content or message.reasoning or "")
            for call in message.tool_calls or ():
                self._add_call(call)

    def answer(self) -> ChatAnswer:
        if not self.finished:
            raise self._response.broken("it stops before its end.")
        text = "".join(self._text) if self._text or _THINK in self._opening else self._opening
        tokens = self._usage.prompt_tokens or 0, self._usage.completion_tokens or 0
        calls, reasoning = [*self._calls.values()], "".join(self._reasoning)
        return ChatAnswer(text, calls, *tokens, reasoning, self._is_truncated)

    def _add_text(self, piece: str) -> None:
        if not self._text:
            piece = self._opening = (self._opening + piece).lstrip()
            if _THINK.startswith(piece[: len(_THINK)]):
                thought, ended, rest = piece.removeprefix(_THINK).partition(_END_THINK)
                if ended:
                    self._reasoning.append(thought.strip())
                    self._opening = ""
                    self._add_text(rest)
                return
        if piece:
            self._text.append(piece)
            if self._on_delta:
                self._on_delta(piece)

    def _add_call(self, piece: _Call) -> None:
        if piece.function is None:
            return
        index = piece.index
        if index is None:
            index = len(self._calls) - (piece.function.name is None)
        function = {"name": "", "arguments": ""}
        new = {"id": piece.id or f"call_{index}", "type": "function", "function": function}
        function = self._calls.setdefault(index, new)["function"]
        function["name"] = piece.function.name or function["name"]
        arguments = piece.function.arguments or ""
        function["arguments"] += (
            arguments if isinstance(arguments, str) else dumps(arguments).decode()
        )
