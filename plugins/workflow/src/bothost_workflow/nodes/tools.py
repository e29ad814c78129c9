"""`tools`: a model calls the nodes that hang from this one, until it has an answer."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost.prompts import clip
from bothost.services.tools import function_name
from bothost_workflow.call import Call
from bothost_workflow.dispatch import inner_flow
from bothost_workflow.flow import Flow
from bothost_workflow.graph import Node
from bothost_workflow.nodes import http_tools, mcp
from bothost_workflow.nodes.chat import answer_with_model, conversation
from bothost_workflow.nodes.children import unsupported_reason
from bothost_workflow.nodes.text_tasks import property_of
from bothost_workflow.values import as_text, first_object, parse

MAX_ROUNDS = 30
RESULT_TOKENS = 16_000


@dataclass(frozen=True)
class _Tool:
    node: Node
    description: str
    parameters: JsonObject
    remote: Callable[[JsonObject], Awaitable[Any]] | None = None
    """Calls one tool of a set."""


async def parameters(call: Call) -> JsonObject:
    return call.inputs()


async def call_tools(call: Call) -> JsonObject:
    tools = await _available_tools(call)
    functions = [
        {
            "type": "function",
            "function": {"name": name, "description": t.description, "parameters": t.parameters},
        }
        for name, t in tools.items()
    ]
    state = call.resumed or {"messages": await conversation(call), "text": "", "waiting": []}
    messages, text, waiting = list(state["messages"]), state["text"], list(state["waiting"])
    saved, is_stopped = state.get("flow"), state.get("is_stopped", False)
    for _ in range(MAX_ROUNDS):
        while waiting:
            flow = inner_flow(call)
            result, saved = await _call_tool(call, flow, tools, waiting[0], saved), None
            flow.propagate_pause(
                messages=messages, text=text, waiting=waiting, is_stopped=is_stopped
            )
            messages.append(
                {"role": "tool", "tool_call_id": waiting.pop(0)["id"], "content": result}
            )
            is_stopped = is_stopped or "stopTool" in flow.signals
        if is_stopped:
            return {"answerText": text}
        answer = await answer_with_model(call, list(messages), functions)
        text, waiting = text + answer.text, list(answer.tool_calls)
        if not waiting:
            call.give_to_model(text)
            return {"answerText": text}
        messages.append(answer.message)
    raise BotError(f"The model was still calling tools after {MAX_ROUNDS} rounds.")


async def _available_tools(call: Call) -> dict[str, _Tool]:
    tools: dict[str, _Tool] = {}

    def add(name: str, tool: _Tool) -> None:
        tools[function_name(name, tools)] = tool

    for node in call.node.tools:
        if reason := unsupported_reason(node, call.run.children):
            raise BotError(reason)
        if node.type != "toolSet" or node.plugin in call.run.children:
            add(node.id, _Tool(node, str(node.raw.get("intro") or node.name), _schema(node)))
            continue
        for listed in node.http_tools or await mcp.list_tools(call, node):
            name, schema = str(listed.get("name")), listed.get("inputSchema") or {"type": "object"}
            if node.http_tools:
                remote = partial(http_tools.call_tool, call, node, listed)
            else:
                remote = partial(mcp.call_for_model, call, node, name)
            add(name, _Tool(node, str(listed.get("description") or name), schema, remote))
    return tools


def _schema(node: Node) -> JsonObject:
    described = [i.raw for i in node.inputs.values() if i.raw.get("toolDescription")]
    return {
        "type": "object",
        "properties": {i["key"]: property_of(i, i["toolDescription"]) for i in described},
        "required": [i["key"] for i in described if i.get("required")],
    }


async def _call_tool(
    call: Call, flow: Flow, tools: dict[str, _Tool], tool_call: JsonObject, saved: JsonObject | None
) -> str:
    name, raw = tool_call["function"]["name"], tool_call["function"].get("arguments") or ""
    if (tool := tools.get(name) or tools.get(function_name(name))) is None:
        return f"There is no tool named {name}."
    arguments = first_object(parse(raw))
    about = {"id": tool_call["id"], "toolName": tool.node.name, "functionName": name}
    call.run.emit("toolCall", {"tool": {**about, "params": "", "response": ""}})
    call.run.emit("toolParams", {"tool": {**about, "params": raw, "response": ""}})
    if tool.remote:
        flow.budget.spend(1)
        call.run.has_effects = True
        try:
            flow.tool_result = await tool.remote(arguments)
        except BotError as error:
            flow.tool_result = str(error)
    else:
        # Only what was offered: a model must not set the node's URL or its script.
        offered = {k: v for k, v in arguments.items() if k in tool.parameters["properties"]}
        if saved is None:
            call.scope.arguments[tool.node.id] = offered
        await flow.execute([tool.node], saved)
    result = clip(as_text(flow.tool_result), RESULT_TOKENS) or "none"
    if not flow.pause:
        call.run.tool_calls.append({**about, "params": raw, "response": result})
        call.run.emit("toolResponse", {"tool": {**about, "params": "", "response": result}})
    return result
