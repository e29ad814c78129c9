"""An OpenAI-compatible server that answers from a script.

async with ScriptedLlm("Hello.", {"city": "Oslo"}, Answer(status=500)) as llm:
    async with open_bot({"bot.yml": llm.config + ...}) as bot: ...
"""

import asyncio
import json
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Self

from aiohttp import web

from bothost.jsonio import JsonObject

KEY = "scripted-key"
_PIECE = 5
_TOOL_NAME = "[a-zA-Z0-9_-]{1,64}"
_DIMENSIONS = 64


@dataclass(frozen=True)
class Answer:
    """An answer with more to it than text."""

    text: str = ""
    tools: Mapping[str, JsonObject] = field(default_factory=dict)
    """The tools to call, with their arguments."""
    reasoning: str = ""
    status: int = 200
    """With any other, `text` is the error's message."""
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0
    hang: bool = False
    cut_off: bool = False
    """Stop half-way through."""
    truncated: bool = False
    """End as a model does that has reached its limit of tokens."""


Scripted = Answer | str | JsonObject
"""A dict is sent as JSON text."""


class ScriptedLlm:
    """Gives the answers in `script` in order, then those of `respond`, or else an error."""

    def __init__(
        self, *script: Scripted, respond: Callable[[JsonObject], Scripted] | None = None
    ) -> None:
        self.script = deque(script)
        self.respond = respond
        self.requests: list[JsonObject] = []
        """The bodies of the chat requests so far."""
        self.headers: list[Mapping[str, str]] = []
        self.url = ""

    @property
    def config(self) -> str:
        """The `llms` section of a bot that uses this server. Indent further settings by four."""
        settings = {"model": "scripted", "apibase": self.url, "key": KEY, "retry_delay": 0}
        return "llms:\n  main:\n" + "".join(f"    {k}: {v}\n" for k, v in settings.items())

    @property
    def prompts(self) -> list[str]:
        return [prompt_of(request) for request in self.requests]

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/v1/chat/completions", self._chat)
        app.router.add_post("/v1/embeddings", _embeddings)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._runner.cleanup()

    def _next(self, body: JsonObject) -> Answer:
        if self.script:
            answer = self.script.popleft()
        else:
            answer = self.respond(body) if self.respond else Answer("No script left.", status=400)
        if isinstance(answer, dict):
            answer = json.dumps(answer, ensure_ascii=False)
        return Answer(answer) if isinstance(answer, str) else answer

    async def _chat(self, request: web.Request) -> web.StreamResponse:
        body = await request.json()
        self.requests.append(body)
        self.headers.append(request.headers)
        fault = _fault_in(body)
        answer = Answer(fault, status=400) if fault else self._next(body)
        await (asyncio.Event().wait() if answer.hang else asyncio.sleep(answer.delay))
        if answer.status != 200:
            error = {"error": {"message": answer.text}}
            return web.json_response(error, status=answer.status, headers=answer.headers)
        sizes = {"prompt_tokens": len(prompt_of(body)) // 4, "completion_tokens": len(answer.text)}
        about = {"id": "chatcmpl-scripted", "created": 0, "model": body.get("model")}
        usage = {**sizes, "total_tokens": sum(sizes.values())}
        if body.get("stream"):
            return await _stream(request, answer, about, usage)
        choice = {"index": 0, "message": _message(answer), "finish_reason": _ending(answer)}
        text = json.dumps(
            {**about, "object": "chat.completion", "choices": [choice], "usage": usage}
        )
        return web.json_response(text=text[: len(text) // 2] if answer.cut_off else text)


def prompt_of(request: JsonObject) -> str:
    """The text of all of a request's messages."""
    contents = [message.get("content") or "" for message in request["messages"]]
    return "\n".join(
        content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
        for content in contents
    )


def _fault_in(request: JsonObject) -> str | None:
    """What OpenAI, or a strict chat template such as Gemma's, would refuse."""
    for tool in request.get("tools", ()):
        if tool["type"] == "function" and not re.fullmatch(_TOOL_NAME, tool["function"]["name"]):
            return f"A function's name must match {_TOOL_NAME}"
    roles = [message["role"] for message in request["messages"]]
    if any(role == before != "tool" for before, role in pairwise(roles)):
        return "Conversation roles must alternate."
    return None


def _message(answer: Answer) -> JsonObject:
    calls = [
        {"id": f"call_{n}", "type": "function", "function": {"name": k, "arguments": json.dumps(v)}}
        for n, (k, v) in enumerate(answer.tools.items())
    ]
    more = {"tool_calls": calls, "reasoning_content": answer.reasoning}
    return {"role": "assistant", "content": answer.text, **{k: v for k, v in more.items() if v}}


def _ending(answer: Answer) -> str:
    return "length" if answer.truncated else "tool_calls" if answer.tools else "stop"


def _pieces(text: str) -> list[str]:
    return [text[start : start + _PIECE] for start in range(0, len(text), _PIECE)]


def _deltas(answer: Answer) -> Iterator[JsonObject]:
    yield {"role": "assistant"}
    yield from ({"reasoning_content": piece} for piece in _pieces(answer.reasoning))
    yield from ({"content": piece} for piece in _pieces(answer.text))
    for index, call in enumerate(_message(answer).get("tool_calls", ())):
        function = call["function"]
        yield {"tool_calls": [{**call, "index": index, "function": {"name": function["name"]}}]}
        for piece in _pieces(function["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


async def _stream(
    request: web.Request, answer: Answer, about: JsonObject, usage: JsonObject
) -> web.StreamResponse:
    choices: list[Any] = [[{"index": 0, "delta": delta}] for delta in _deltas(answer)]
    choices.append([{"index": 0, "delta": {}, "finish_reason": _ending(answer)}])
    chunks = [*({"choices": choice} for choice in choices), {"choices": [], "usage": usage}]
    lines = [json.dumps({**about, "object": "chat.completion.chunk", **c}) for c in chunks]
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    with suppress(ConnectionError):
        await response.prepare(request)
        for line in lines[: len(choices) // 2 + 1] if answer.cut_off else [*lines, "[DONE]"]:
            await response.write(f"data: {line}\n\n".encode())
    return response


async def _embeddings(request: web.Request) -> web.Response:
    """Texts that share words get similar vectors."""
    data = []
    for index, text in enumerate((await request.json())["input"]):
        vector = [0.0] * _DIMENSIONS
        for word in text.lower().split():
            vector[zlib.crc32(word.encode()) % _DIMENSIONS] += 1
        data.append({"object": "embedding", "index": index, "embedding": vector})
    return web.json_response({"object": "list", "data": data})
