"""Plugins and child apps: other workflows, built-in tools, and tools on an MCP server."""

import re

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost.parts import Registry
from bothost.services.tools import text_of
from bothost_workflow import history
from bothost_workflow.call import Call
from bothost_workflow.dispatch import inner_flow
from bothost_workflow.graph import Graph, Handler, Node
from bothost_workflow.nodes import mcp
from bothost_workflow.nodes.chat import history_of
from bothost_workflow.scope import Scope
from bothost_workflow.values import UNSET, as_list, coerce, plain

CHILD_NODES = frozenset({"pluginModule", "appModule", "app", "tool", "toolSet"})


async def plugin_input(call: Call) -> JsonObject:
    given = call.scope.given
    results = {}
    for key, parameter in call.node.inputs.items():
        default = call.get(key) or parameter.raw.get("defaultValue", UNSET)
        # In the v1 format, an input that stays unset would hold up all that follows.
        default = None if default is UNSET and call.scope.graph.is_v1 else default
        results[key] = coerce(given.get(key, default), parameter.type)
    return results


async def plugin_output(call: Call) -> None:
    call.scope.result = call.details["pluginOutput"] = call.inputs()


async def call_child(call: Call) -> JsonObject:
    run, plugin = call.run, call.node.plugin
    if reason := unsupported_reason(call.node, run.children):
        raise BotError(reason)
    if graph := run.children.get(plugin):
        results = await _run_workflow(call, graph)
    elif tool := built_in(run.surroundings.context.registry, plugin):
        results = await tool(call) or {}
    elif name := mcp.tool_name(call.node):
        arguments = {
            k: v for k, v in call.inputs().items() if not k.startswith(("system_", "toolData"))
        }
        result = await mcp.call_tool(call, call.node, name, arguments)
        call.give_to_model(text_of(result))
        return {"system_rawResponse": result}
    else:
        raise BotError(f"Map the plugin '{plugin}' under the workflow's 'plugins'.")
    call.give_to_model(results["answerText"] if "history" in results else results)
    return results


def unsupported_reason(node: Node, children: dict[str, Graph]) -> str | None:
    """Why a tool cannot run, if only FastGPT's server knows what it does."""
    is_http = node.tool_config.get("httpToolSet") or node.tool_config.get("httpTool")
    if node.plugin in children or mcp.is_mcp(node) or not (is_http or node.type == "toolSet"):
        return None
    if node.type == "toolSet" and node.http_tools:
        return None
    return (
        f"{node} belongs to {'an HTTP' if is_http else 'a built-in'} tool set that the export "
        "only names. Use an HTTP node for each of its tools."
    )


def built_in(registry: Registry, plugin: str) -> Handler | None:
    name = "tool:" + re.sub(r"^(community|systemTool|commercial)-", "", plugin)
    is_offered = name in registry.names("workflow_nodes")
    return registry.load("workflow_nodes", name) if is_offered else None


async def _run_workflow(call: Call, graph: Graph) -> JsonObject:
    inputs, past = call.inputs(), history_of(call)
    is_plugin = any(node.type == "pluginInput" for node in graph.entries)
    query, files = call.text("userChatInput"), as_list(call.get("fileUrlList", call.scope.files))
    scope = Scope(call.run, graph, query, files, call.scope.history if is_plugin else past, inputs)
    scope.muted = call.scope.muted or bool(call.get("system_forbid_stream"))
    state = call.resumed or {}
    scope.declare(state.get("variables", {}), {} if is_plugin else inputs)
    if state:
        scope.restore(state["scope"])
    flow = inner_flow(call, scope)
    await flow.execute(graph.entries, state.get("flow"))
    call.scope.reply_texts += () if scope.muted else scope.reply_texts
    scope.reply_texts[:0] = state.get("said", ())
    if flow.pause:
        flow.propagate_pause(
            scope=scope.save(), variables=plain(scope.variables), said=scope.reply_texts
        )
    if flow.errors:
        raise BotError(flow.errors[0])
    if is_plugin:
        call.details["pluginOutput"] = scope.result
        return scope.result
    text = "".join(scope.reply_texts).lstrip("\n")
    exchange = [history.item("Human", query), history.item("AI", text)]
    return {"answerText": text, "history": past + exchange}
