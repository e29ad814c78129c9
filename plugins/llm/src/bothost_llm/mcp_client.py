"""The MCP client, for executers and, through `register_tool_clients`, for other plugins."""

import asyncio
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from bothost import BotError
from bothost.client import keys_in, web_address
from bothost.jsonio import JsonObject
from bothost.masking import Mask
from bothost.services.tools import text_of

if TYPE_CHECKING:
    from ssl import SSLContext

    from httpx2 import AsyncClient
    from mcp import Client
    from mcp.client import Transport


class Session:
    def __init__(self, client: "Client", keys: Mask) -> None:
        self._client, self._keys = client, keys

    async def list_tools(self) -> list[JsonObject]:
        tools = list((page := await self._client.list_tools()).tools)
        while page.next_cursor:
            tools += (page := await self._client.list_tools(cursor=page.next_cursor)).tools
        return [tool.model_dump(by_alias=True) for tool in tools]

    async def call_tool(self, name: str, arguments: JsonObject) -> JsonObject:
        from mcp import MCPError

        try:
            result = await self._client.call_tool(name, arguments)
        except MCPError as error:
            raise BotError(self._keys.text(str(error))) from None
        keys = {"content", "structured_content", "is_error"}
        found = result.model_dump(mode="json", include=keys, by_alias=True, exclude_none=True)
        if result.is_error:
            raise BotError(self._keys.text(text_of(found)) or f"The tool '{name}' failed.")
        return found


@asynccontextmanager
async def connect(url: str, headers: Mapping[str, str] = {}) -> AsyncIterator[Session]:
    """It sets no time limit."""
    await asyncio.to_thread(preload)
    from mcp.client.sse import sse_client
    from mcp.client.streamable_http import streamable_http_client

    address = web_address(url)
    async with AsyncExitStack() as stack:
        if address.path.endswith("/sse"):
            transport = sse_client(url, dict(headers), httpx_client_factory=_http)
        else:
            http = await stack.enter_async_context(_http(dict(headers)))
            transport = streamable_http_client(url, http_client=http)
        yield await stack.enter_async_context(_session(transport, keys_in(address, headers)))


@asynccontextmanager
async def launch(command: list[str], **options: Any) -> AsyncIterator[Session]:
    """Start a server process. The options are `env` and `cwd`."""
    from mcp import StdioServerParameters, stdio_client

    server = StdioServerParameters(command=command[0], args=command[1:], **options)
    # The SDK's default is whatever stood in for stderr when it was imported.
    async with _session(stdio_client(server, sys.__stderr__ or sys.stderr), Mask()) as session:
        yield session


@cache
def preload() -> "SSLContext":
    """The SDK and the certificates take long to load, so call this in a thread first."""
    import_module("mcp")
    from httpx2 import create_ssl_context

    return create_ssl_context()


@asynccontextmanager
async def _session(transport: "Transport", keys: Mask) -> AsyncIterator[Session]:
    from mcp import Client, MCPError

    try:
        async with Client(transport) as client:
            yield Session(client, keys)
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, BotError):
            raise error from None
        # The text of any other error may hold the URL, and all of that may be secret.
        cause = str(error) if isinstance(error, MCPError | OSError) else type(error).__name__
        raise BotError(f"The MCP server failed: {keys.text(cause)}") from None


def _http(
    headers: dict[str, str] | None = None, timeout: Any = None, auth: Any = None
) -> "AsyncClient":
    from httpx2 import AsyncClient

    return AsyncClient(headers=headers, timeout=timeout, auth=auth, verify=preload())
