"""Tools on an MCP server, whose address is in the export or under the workflow's `mcp`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bothost import BotError
from bothost.jsonio import JsonObject, dumps
from bothost.services.tools import Connect, ToolSession, text_of
from bothost_workflow.call import Call
from bothost_workflow.credentials import encrypted, plain_headers
from bothost_workflow.graph import Node
from bothost_workflow.surroundings import McpServer, Surroundings
from bothost_workflow.values import check_size, first_object, objects, plain

SECONDS = 60


def _server_config(node: Node) -> JsonObject:
    """What the export says of the server. Its place has moved from version to version."""
    places = [node.tool_config.get("mcpToolSet"), node.tool_config.get("mcpTool")]
    return first_object([*places, node.literal("toolSetData"), node.literal("toolData")])


def _tool_id(node: Node) -> tuple[str, str]:
    """`mcp-<server>/<tool>`."""
    tool_id = str(_server_config(node).get("toolId") or node.plugin)
    server, _, tool = tool_id.removeprefix("mcp-").partition("/")
    return server or node.id, tool


def exported_url(node: Node) -> str:
    return str(_server_config(node).get("url") or "")


def is_mcp(node: Node) -> bool:
    return bool(_server_config(node)) or node.plugin.startswith("mcp-")


def server_id(node: Node) -> str:
    return _tool_id(node)[0]


def tool_name(node: Node) -> str:
    return _tool_id(node)[1] or str(_server_config(node).get("name") or "") if is_mcp(node) else ""


def server_of(surroundings: Surroundings, node: Node) -> McpServer | None:
    if mapped := surroundings.settings.mcp.get(server_id(node)):
        return mapped
    url, secrets = exported_url(node), _server_config(node).get("headerSecret")
    if not url or encrypted(secrets):
        return None
    return McpServer(url=surroundings.web.rewritten(url) or url, headers=plain_headers(secrets))


async def list_tools(call: Call, node: Node) -> list[JsonObject]:
    """The tools that the author chose, or else all that the server has."""
    if chosen := objects(_server_config(node).get("toolList")):
        return chosen
    async with _connect(call, node) as session:
        return await session.list_tools()


async def call_tool(call: Call, node: Node, name: str, arguments: JsonObject) -> JsonObject:
    async with _connect(call, node) as session:
        result = await session.call_tool(name, plain(arguments))
    check_size(len(dumps(result)))
    return result


async def call_for_model(call: Call, node: Node, name: str, arguments: JsonObject) -> str:
    return text_of(await call_tool(call, node, name, arguments))


@asynccontextmanager
async def _connect(call: Call, node: Node) -> AsyncIterator[ToolSession]:
    if (server := server_of(call.run.surroundings, node)) is None:
        advice = "Give its 'url' and any 'headers' under the workflow's 'mcp'."
        raise BotError(
            f"The export lacks the URL or key of the server '{server_id(node)}'. {advice}"
        )
    connect: Connect = call.run.surroundings.context.registry.load("tool_clients", "mcp")
    try:
        async with asyncio.timeout(SECONDS), connect(server.url, server.headers) as session:
            yield session
    except TimeoutError:
        raise BotError(f"The MCP server '{server_id(node)}' took over {SECONDS} s.") from None
