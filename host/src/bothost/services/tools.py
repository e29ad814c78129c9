"""Tool servers, such as MCP's. `registry.load("tool_clients", "mcp")` is a `Connect`."""

import re
from collections.abc import Collection, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from bothost.jsonio import JsonObject, dumps


class ToolSession(Protocol):
    async def list_tools(self) -> list[JsonObject]:
        """Each has a `name`, a `description` and an `inputSchema`."""

    async def call_tool(self, name: str, arguments: JsonObject) -> JsonObject:
        """MCP's result. Raises `BotError` with the server's words if the tool fails."""


class Connect(Protocol):
    def __call__(
        self, url: str, headers: Mapping[str, str] = ...
    ) -> AbstractAsyncContextManager[ToolSession]:
        """A failure is a `BotError` that quotes neither the URL nor a header."""


def text_of(result: JsonObject) -> str:
    """What a model is told of a tool's result."""
    text = "\n".join(part["text"] for part in result["content"] if part["type"] == "text")
    data = result.get("structuredContent")
    return text or ("" if data is None else dumps(data).decode())


def function_name(name: str, taken: Collection[str] = ()) -> str:
    """One that OpenAI and Gemini take. Names that come out alike are numbered."""
    name = re.sub(r"^(?=[0-9-])|[^A-Za-z0-9_-]", "_", name)[:60]
    number = len(taken)
    while name in taken:
        name, number = f"{name[:56]}_{number}", number + 1
    return name
