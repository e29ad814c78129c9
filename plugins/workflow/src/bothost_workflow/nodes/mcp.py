"""Tools on an MCP server, whose address is in the export or under the workflow's `mcp`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost_workflow.call import Call
from bothost_workflow.credentials import encrypted, plain_headers
from bothost_workflow.graph import Node
from bothost_workflow.surroundings import McpServer, Surroundings
from bothost_workflow.values import as_text, check_size, first_object, objects, plain

if TYPE_CHECKING:
    from ssl import SSLContext

    from httpx2 import AsyncClient
    from mcp import Client

SECONDS = 60


def _written(node: Node) -> JsonObject:
    """What the export says of the server. Its place has moved from version to version."""
    places = [node.tool_config.get("mcpToolSet"), node.tool_config.get("mcpTool")]
    return first_object([*places, node.literal("toolSetData"), node.literal("toolData")])


def _tool_id(node: Node) -> tuple[str, str]:
    """`mcp-<server>/<tool>`."""
    tool_id = str(_written(node).get("toolId") or node.plugin)
    server, _, tool = tool_id.removeprefix("mcp-").partition("/")
    return server or node.id, tool


def is_mcp(node: Node) -> bool:
    return bool(_written(node)) or node.plugin.startswith("mcp-")


def server_id(node: Node) -> str:
    return _tool_id(node)[0]


def tool_name(node: Node) -> str:
    return _tool_id(node)[1] or str(_written(node).get("name") or "") if is_mcp(node) else ""


def server_of(surroundings: Surroundings, node: Node) -> McpServer | None:
    if mapped := surroundings.settings.mcp.get(server_id(node)):
        return mapped
    url, secrets = str(_written(node).get("url") or ""), _written(node).get("headerSecret")
    if not url or encrypted(secrets):
        return None
    return McpServer(url=surroundings.web.rewritten(url) or url, headers=plain_headers(secrets))


async def list_tools(call: Call, node: Node) -> list[JsonObject]:
    """The tools that the author chose, or else all that the server has."""
    if chosen := objects(_written(node).get("toolList")):
        return chosen
    async with _connect(call, node) as client:
        tools = list((page := await client.list_tools()).tools)
        while page.next_cursor:
            tools += (page := await client.list_tools(cursor=page.next_cursor)).tools
    return [tool.model_dump(by_alias=True) for tool in tools]


async def call_tool(call: Call, node: Node, name: str, arguments: JsonObject) -> str:
    async with _connect(call, node) as client:
        result = await client.call_tool(name, plain(arguments))
    text = "\n".join(part.text for part in result.content if part.type == "text")
    check_size(len(text))
    if result.is_error:
        raise BotError(text or f"The tool '{name}' failed.")
    return text or as_text(result.structured_content)


@asynccontextmanager
async def _connect(call: Call, node: Node) -> AsyncIterator["Client"]:
    from mcp import Client, MCPError
    from mcp.client.sse import sse_client
    from mcp.client.streamable_http import streamable_http_client

    if (server := server_of(call.run.surroundings, node)) is None:
        advice = "Give its 'url' and any 'headers' under the workflow's 'mcp'."
        raise BotError(
            f"The export lacks the URL or key of the server '{server_id(node)}'. {advice}"
        )
    try:
        async with asyncio.timeout(SECONDS), AsyncExitStack() as stack:
            if server.url.partition("?")[0].endswith("/sse"):
                transport = sse_client(server.url, server.headers, httpx_client_factory=_http)
            else:
                http = await stack.enter_async_context(_http(server.headers))
                transport = streamable_http_client(server.url, http_client=http)
            yield await stack.enter_async_context(Client(transport))
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        # Only the server's own words: the text of any other error may hold the secret URL.
        cause = str(error) if isinstance(error, MCPError) else type(error).__name__
        raise BotError(f"The MCP server '{server_id(node)}' failed: {cause}") from None


def _http(
    headers: dict[str, str] | None = None, timeout: Any = SECONDS, auth: Any = None
) -> "AsyncClient":
    from httpx2 import AsyncClient

    return AsyncClient(headers=headers, timeout=timeout, auth=auth, verify=_certificates())


@cache
def _certificates() -> "SSLContext":
    """Loading them would hold up the event loop for longer than most calls take."""
    from httpx2 import create_ssl_context

    return create_ssl_context()
