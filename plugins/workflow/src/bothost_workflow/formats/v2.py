"""The format of FastGPT 4.8 and later: nodes, edges that carry control, and references."""

from bothost.jsonio import JsonObject
from bothost_workflow.analysis import group_edges
from bothost_workflow.formats.common import chat_setting, keyed, read_nodes
from bothost_workflow.graph import BRANCHING, Edge, Graph, Node
from bothost_workflow.values import as_list, first_object, objects

_SIDES = frozenset({"right", "left", "top", "bottom", ""})


def read_v2(raw: list[JsonObject], export: JsonObject) -> Graph:
    nodes = read_nodes(raw, "nodeId", "flowNodeType")
    config = first_object(export.get("chatConfig"))
    graph = Graph(nodes, keyed(chat_setting(nodes, config, "variables")))
    graph.welcome = str(chat_setting(nodes, config, "welcomeText") or "")
    for edge in objects(export.get("edges")):
        source, target = (nodes.get(str(edge.get(end))) for end in ("source", "target"))
        if source and target:
            _connect(source, target, str(edge.get("sourceHandle") or ""))
        else:
            graph.dangling_edges.append(f"{edge.get('source')} -> {edge.get('target')}")
    for node in nodes.values():
        children = map(str, as_list(node.literal("childrenNodeIdList")))
        node.body += [nodes[child] for child in children if child in nodes]
        if parent := nodes.get(str(node.raw.get("parentNodeId"))):
            parent.body.append(node)
        if isinstance(catches_errors := node.raw.get("catchError"), bool):
            node.catches_errors = catches_errors
        if node.type == "ifElseNode":
            _group_conditions(node)
    for node in nodes.values():
        node.body = list(dict.fromkeys(node.body))
    group_edges(graph)
    return graph


def _connect(source: Node, target: Node, handle: str) -> None:
    if handle == "selectedTools":
        source.tools.append(target)
        return
    outlet = handle.removeprefix(source.id).partition("-source")[2]
    if outlet.startswith("_catch"):
        Edge(source, target, on_error=True)
    else:
        is_branch = source.type in BRANCHING or outlet[1:] not in _SIDES
        Edge(source, target, outlet[1:] if is_branch else None)


def _group_conditions(node: Node) -> None:
    """The first exports of this format have one flat list of rows, and no ELSE IF."""
    rows = objects(node.literal("ifElseList"))
    if rows and "list" not in rows[0]:
        joiner = str(node.literal("condition") or "AND").upper()
        node.inputs["ifElseList"].value = [{"condition": joiner, "list": rows}]
