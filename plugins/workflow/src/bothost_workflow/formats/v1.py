"""The format of FastGPT up to 4.7: modules whose outputs push values into others' inputs."""

from bothost.jsonio import JsonObject
from bothost_workflow.formats.common import chat_setting, keyed, read_nodes
from bothost_workflow.graph import Edge, Graph, Input, Node
from bothost_workflow.values import UNSET, objects

_OWN_ROUTES = "/api/plugins/"


def read_v1(modules: list[JsonObject]) -> Graph:
    nodes = read_nodes(modules, "moduleId", "flowType")
    graph = Graph(nodes, keyed(chat_setting(nodes, {}, "variables")), is_v1=True)
    graph.welcome = str(chat_setting(nodes, {}, "welcomeText") or "")
    for node in nodes.values():
        for output in keyed(node.raw.get("outputs")):
            for end in objects(output.get("targets")):
                if (target := nodes.get(str(end.get("moduleId")))) is None:
                    graph.dangling_edges.append(f"{node.id} -> {end.get('moduleId')}")
                elif output["key"] == "selectedTools":
                    node.tools.append(target)
                else:
                    Edge(node, target, output["key"], into=str(end.get("key")))
    tools = {tool for node in nodes.values() for tool in node.tools}
    for node in nodes.values():
        node.inputs = {k: given for k, given in node.inputs.items() if _kept(given, node in tools)}
        _translate(node)
    return graph


def _kept(given: Input, of_tool: bool) -> bool:
    raw = given.raw
    if given.key == "selectedTools":
        return False
    is_filled = raw.get("connected") or raw.get("type") == "systemInput"
    return bool(is_filled or "value" in raw or (of_tool and raw.get("toolDescription")))


def _translate(node: Node) -> None:
    for given in node.inputs.values():
        if given.type not in ("string", "number", "boolean"):
            given.type = ""
    if isinstance(messages := node.literal("history"), int):
        node.inputs["history"].value = messages / 2  # handlers count exchanges
    if (plugin := node.literal("pluginId")) is not UNSET:
        node.plugin = str(plugin)
    if (url := str(node.literal("system_httpReqUrl"))).startswith(_OWN_ROUTES):
        node.type, node.plugin = "pluginModule", url.removeprefix(_OWN_ROUTES)
