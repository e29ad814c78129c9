"""Let a model carry out a form with the tools of an MCP server."""

import sys
from typing import Self

from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client import Transport
from pydantic import Field, PositiveInt, model_validator

from bothost import BotError, Turn
from bothost.jsonio import JsonObject
from bothost.prompts import clip
from bothost.services.chat import ChatRequest, chat_model, json_object_in
from bothost_llm.executers import Executer, ExecuterSettings, Outcome, as_text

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

    async def execute(self, slots: JsonObject, turn: Turn) -> Outcome:
        try:
            async with Client(self.settings.url or self._process()) as client:
                return await self._work(client, slots, turn)
        except ExceptionGroup as group:
            error: Exception = group
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            raise error from None

    def _process(self) -> Transport:
        command, *args = self.settings.server_command
        env, folder = self.settings.env, self.context.root
        server = StdioServerParameters(command=command, args=args, env=env, cwd=folder)
        # The SDK's default is whatever stood in for stderr when it was imported.
        return stdio_client(server, sys.__stderr__ or sys.stderr)

    async def _work(self, client: Client, slots: JsonObject, turn: Turn) -> Outcome:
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


async def _tools(client: Client) -> list[JsonObject]:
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


async def _call(client: Client, name: str, arguments: str) -> str:
    try:
        result = await client.call_tool(name, json_object_in(arguments or "{}"))
    except (ValueError, MCPError) as error:
        return f"Failed. {error}"
    text = "\n".join(part.text for part in result.content if part.type == "text")
    text = clip(text or as_text(result.structured_content), TOOL_RESULT_TOKENS)
    return f"Failed. {text}" if result.is_error else text
