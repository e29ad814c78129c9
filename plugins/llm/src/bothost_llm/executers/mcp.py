"""Let a model carry out a form with the tools of an MCP server."""

import asyncio
import sys
from contextlib import AsyncExitStack
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Self

from pydantic import Field, PositiveInt, model_validator

from bothost import BotError, Turn
from bothost.jsonio import JsonObject
from bothost.prompts import clip
from bothost.services.chat import ChatRequest, chat_model, json_object_in
from bothost_llm.executers import Executer, ExecuterSettings, Outcome, as_text

if TYPE_CHECKING:
    from ssl import SSLContext

    from mcp import Client
    from mcp.client import Transport

MAX_ROUNDS = 3
TOOL_RESULT_TOKENS = 4_000


class McpSettings(ExecuterSettings):
    server_command: list[str] = []
    env: dict[str, str] | None = Field(default=None, repr=False)
    url: str | None = Field(default=None, repr=False)
    llm: str | None = None
    prompt: str = "Carry out the request with the tools, and report what came of it."
    max_tokens: PositiveInt = 500

    @model_validator(mode="after")
    def _has_one_server(self) -> Self:
        if bool(self.server_command) == bool(self.url):
            raise ValueError("An mcp executer needs either 'server_command' or 'url'.")
        return self


class McpExecuter(Executer):
    """Each run has a server process of its own, so conversations share nothing through it."""

    settings: McpSettings

    def prepare(self) -> None:
        self._model = chat_model(self.context, self.settings.llm)

    async def start(self) -> None:
        await asyncio.to_thread(import_module, "mcp")
        if self.settings.url:
            await asyncio.to_thread(_certificates)

    async def execute(self, slots: JsonObject, turn: Turn) -> Outcome:
        from mcp import Client

        url = self.settings.url
        try:
            async with AsyncExitStack() as stack:
                transport = await _over_http(url, stack) if url else self._process()
                client = await stack.enter_async_context(Client(transport))
                return await self._work(client, slots, turn)
        except ExceptionGroup as group:
            error: Exception = group
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            raise error from None

    def _process(self) -> "Transport":
        from mcp import StdioServerParameters, stdio_client

        command, *args = self.settings.server_command
        env, folder = self.settings.env, self.context.root
        server = StdioServerParameters(command=command, args=args, env=env, cwd=folder)
        # The SDK's default is whatever stood in for stderr when it was imported.
        return stdio_client(server, sys.__stderr__ or sys.stderr)

    async def _work(self, client: "Client", slots: JsonObject, turn: Turn) -> Outcome:
        tools, asked = await _tools(client), turn.state.latest_message.get("text")
        request = as_text({"action": self.name, "values": slots, "user's last message": asked})
        messages: list[JsonObject] = [
            {"role": "system", "content": self.settings.prompt},
            {"role": "user", "content": request},
        ]
        options = {"max_tokens": self.settings.max_tokens}
        results: dict[tuple[str, str], str] = {}
        for _ in range(MAX_ROUNDS):
            answer = await self._model.chat(ChatRequest(messages, None, tools, options, turn))
            if not answer.tool_calls:
                return Outcome(answer.text, {"tools": [name for name, _ in results]})
            calls = answer.tool_calls
            messages = [
                *messages,
                {"role": "assistant", "content": answer.text, "tool_calls": calls},
            ]
            for call in calls:
                key = call["function"]["name"], call["function"]["arguments"]
                if key not in results:  # a tool may have an effect, which must not be repeated
                    results[key] = await _call(client, *key)
                messages.append(
                    {"role": "tool", "tool_call_id": call["id"], "content": results[key]}
                )
        raise BotError(f"The model was still calling tools. They said: {[*results.values()]}")


async def _over_http(url: str, stack: AsyncExitStack) -> "Transport":
    from httpx2 import AsyncClient
    from mcp.client.streamable_http import streamable_http_client

    http = AsyncClient(verify=_certificates(), timeout=None)  # the executer has its own timeout
    return streamable_http_client(url, http_client=await stack.enter_async_context(http))


@cache
def _certificates() -> "SSLContext":
    """Left to itself, the SDK would load them on the event loop for each run."""
    from httpx2 import create_ssl_context

    return create_ssl_context()


async def _tools(client: "Client") -> list[JsonObject]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    functions = [
        {"name": t.name, "description": t.description or "", "parameters": t.input_schema}
        for t in tools
    ]
    return [{"type": "function", "function": function} for function in functions]


async def _call(client: "Client", name: str, arguments: str) -> str:
    from mcp import MCPError

    try:
        result = await client.call_tool(name, json_object_in(arguments or "{}"))
    except (ValueError, MCPError) as error:
        return f"Failed. {error}"
    text = "\n".join(part.text for part in result.content if part.type == "text")
    text = clip(text or as_text(result.structured_content), TOOL_RESULT_TOKENS)
    return f"Failed. {text}" if result.is_error else text
