"""What the two formats write alike."""

from collections.abc import Iterable
from typing import Any

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost_workflow.graph import Input, Node, Output
from bothost_workflow.values import UNSET, first_object, objects


def keyed(entries: Any) -> list[JsonObject]:
    return [entry for entry in objects(entries) if isinstance(entry.get("key"), str)]


def read_nodes(raw: Iterable[JsonObject], id_key: str, type_key: str) -> dict[str, Node]:
    nodes: dict[str, Node] = {}
    for position, entry in enumerate(raw, 1):
        for key in (id_key, type_key):
            if not isinstance(entry.get(key), str):
                raise BotError(f"Node {position} has no '{key}'.")
        if (node_id := entry[id_key]) in nodes:
            raise BotError(f"Two nodes have the id '{node_id}'.")
        node = nodes[node_id] = Node(node_id, entry[type_key], str(entry.get("name") or node_id))
        node.raw = entry
        for given in keyed(entry.get("inputs")):
            added = bool(given.get("canEdit") or given.get("edit"))
            value, kind = given.get("value", UNSET), str(given.get("valueType") or "")
            node.inputs[given["key"]] = Input(given["key"], value, kind, added, given)
        for output in keyed(entry.get("outputs")):
            key, kind = output["key"], str(output.get("valueType") or "")
            node.outputs[str(output.get("id") or key)] = Output(key, kind)
            if output.get("required") and "defaultValue" in output:
                node.defaults[key] = output["defaultValue"]
        app = first_object(node.literal("app")) if node.type == "app" else {}
        tool = first_object(node.tool_config.get("systemTool"))
        node.plugin = str(entry.get("pluginId") or app.get("id") or tool.get("toolId") or "")
    return nodes


def chat_setting(nodes: dict[str, Node], config: JsonObject, key: str) -> Any:
    """Older exports keep the chat's settings as inputs of a node."""
    guides = (node.literal(key) for node in nodes.values() if node.type == "userGuide")
    return config.get(key) or next(guides, None)
