"""Tool servers, such as MCP's. `registry.load("tool_clients", "mcp")` is a `Connect`."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from bothost.jsonio import JsonObject


class ToolSession(Protocol):
    async def list_tools(self) -> list[JsonObject]:
        """Each has a `name`, a `description` and an `inputSchema`."""

    async def call_tool(self, name: str, arguments: JsonObject) -> str:
        """Raises `BotError` with the server's words if the tool fails."""


class Connect(Protocol):
    def __call__(
        self, url: str, headers: Mapping[str, str] = ...
    ) -> AbstractAsyncContextManager[ToolSession]:
        """A failure is a `BotError` that quotes neither the URL nor a header."""
