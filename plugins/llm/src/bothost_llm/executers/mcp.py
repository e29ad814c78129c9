"""Let a model carry out a form with the tools of an MCP server."""

import asyncio
from typing import Self

from pydantic import Field, PositiveInt, model_validator

from bothost import BotError, Turn
from bothost.jsonio import JsonObject
from bothost.masking import HIDDEN
from bothost.prompts import clip, escape
from bothost.services.chat import ChatRequest, chat_model, json_object_in
from bothost.services.tools import function_name, text_of
from bothost_llm import mcp_client
from bothost_llm.executers import Executer, ExecuterSettings, Outcome
from bothost_llm.executers.placeholders import as_text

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
        await asyncio.to_thread(mcp_client.preload)

    async def execute(self, slots: JsonObject, turn: Turn) -> Outcome:
        settings = self.settings
        async with (
            mcp_client.connect(settings.url)
            if settings.url
            else mcp_client.launch(settings.server_command, env=settings.env, cwd=self.context.root)
        ) as session:
            return await self._work(session, slots, turn)

    async def _work(self, session: mcp_client.Session, slots: JsonObject, turn: Turn) -> Outcome:
        offered: dict[str, JsonObject] = {}
        for tool in await session.list_tools():
            offered[function_name(tool["name"], offered)] = tool
        tools = [_function(name, tool) for name, tool in offered.items()]
        asked = turn.state.latest_message.get("text")
        request = as_text({"action": self.name, "values": slots, "user's last message": asked})
        messages: list[JsonObject] = [
            {"role": "system", "content": self.settings.prompt},
            {"role": "user", "content": escape(request)},
        ]
        options = {"max_tokens": self.settings.max_tokens}
        results: dict[tuple[str, str], str] = {}
        for _ in range(MAX_ROUNDS):
            answer = await self._model.chat(ChatRequest(messages, None, tools, options, turn))
            if not answer.tool_calls:
                return Outcome(answer.text, {"tools": [name for name, _ in results]})
            messages = [*messages, answer.message]
            for call in answer.tool_calls:
                name = call["function"]["name"]
                key = offered.get(name, {}).get("name", name), call["function"]["arguments"]
                if key not in results:  # a tool may have an effect, which must not be repeated
                    results[key] = await _call(session, *key, slots)
                messages.append(
                    {"role": "tool", "tool_call_id": call["id"], "content": results[key]}
                )
        raise BotError(f"The model was still calling tools. They said: {[*results.values()]}")


def _function(name: str, tool: JsonObject) -> JsonObject:
    about = {"name": name, "description": tool["description"] or ""}
    return {"type": "function", "function": {**about, "parameters": tool["inputSchema"]}}


async def _call(session: mcp_client.Session, name: str, arguments: str, slots: JsonObject) -> str:
    try:
        # The model passes on a secret slot as it saw it.
        given = json_object_in(arguments or "{}").items()
        values = {key: slots.get(key, value) if value == HIDDEN else value for key, value in given}
        text = text_of(await session.call_tool(name, values))
    except (ValueError, BotError) as error:
        text = f"Failed. {error}"
    return escape(clip(text, TOOL_RESULT_TOKENS))
