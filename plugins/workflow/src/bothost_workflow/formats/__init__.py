"""Read FastGPT's two export formats into one kind of graph."""

from collections.abc import Mapping
from typing import Any

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost_workflow.formats.v1 import read_v1
from bothost_workflow.formats.v2 import read_v2
from bothost_workflow.graph import LITERAL, Graph, Input

Overrides = Mapping[str, JsonObject]
"""Values for inputs, by a node's id or name."""


def read_export(export: Any, overrides: Overrides | None = None) -> Graph:
    while isinstance(export, dict) and isinstance(export.get("workflow"), dict):
        export = export["workflow"]
    modules = export.get("modules", export.get("nodes")) if isinstance(export, dict) else export
    if not (isinstance(modules, list) and modules and all(isinstance(m, dict) for m in modules)):
        raise BotError("This is not a FastGPT export: it has no list of 'nodes' or 'modules'.")
    if "flowType" in modules[0] and "flowNodeType" not in modules[0]:
        graph = read_v1(modules)
    else:
        graph = read_v2(modules, export if isinstance(export, dict) else {})
    overrides = overrides or {}
    for node in graph.nodes.values():
        for key, value in {**overrides.get(node.name, {}), **overrides.get(node.id, {})}.items():
            node.inputs.setdefault(key, Input(key, added=True)).value = value
        for given in () if graph.is_v1 else node.inputs.values():
            is_literal = given.raw.get("renderTypeList") == [LITERAL]
            if given.key != "childrenNodeIdList" and not is_literal:
                given.references = graph.references_in(given.value)
    return graph
