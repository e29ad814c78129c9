"""Workflows written by hand: a list of steps in YAML, compiled to an export."""

from typing import Any

from bothost import BotError
from bothost.documents import DocumentError, Section, Where, is_code, keep_text, locate
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost_workflow.formats.step_nodes import (
    LISTED,
    Reference,
    kind_of,
    mapping,
    new_node,
    node_of,
    refuse_others,
    value_of,
)
from bothost_workflow.graph import VARIABLES
from bothost_workflow.values import as_list

Outlet = tuple[str, str]
"""A node, and the end of the handle by which control leaves it."""


def compile_steps(document: Section, where: Where) -> JsonObject:
    refuse_others(document, ["variables", "steps"], where)
    if not document.get("steps"):
        raise DocumentError(where, "The workflow has no 'steps'. Add a list of them.")
    keep_text(document, when=is_code)
    compiler = _Compiler(where)
    outputs = {"text": "userChatInput", "files": "userFiles"}
    compiler.add(new_node("start", "workflowStart", {}, outputs))
    try:
        compiler.sequence(document, "steps", [("start", "-right")])
    except DocumentError:
        raise
    except BotError as error:
        raise DocumentError(compiler.where, str(error)) from None
    compiler.finish()
    defaults = mapping(document, "variables")
    variables = [{"key": k, "type": "internal", "defaultValue": v} for k, v in defaults.items()]
    nodes = list(compiler.nodes.values())
    config: JsonObject = {"variables": variables}
    if "start.files" in str(document):
        config["fileSelectConfig"] = {"canSelectFile": True}
    return {"nodes": nodes, "edges": compiler.edges, "chatConfig": config}


class _Compiler:
    def __init__(self, where: Where) -> None:
        self.where = where
        self.nodes: dict[str, JsonObject] = {}
        self.edges: list[JsonObject] = []
        self._jumps: list[tuple[list[Outlet], str]] = []
        self._named: list[tuple[str, Where]] = []

    def add(self, node: JsonObject) -> None:
        if (node_id := node["nodeId"]) in self.nodes:
            raise BotError(f"Another step has the id '{node_id}'.")
        self.nodes[node_id] = node
        sources = (i["value"][0] for i in node["inputs"] if isinstance(i["value"], Reference))
        self._named += [(source, self.where) for source in sources if source != VARIABLES]

    def connect(self, outlets: list[Outlet], target: str) -> None:
        for source, handle in outlets:
            self.edges.append(
                {"source": source, "target": target, "sourceHandle": f"{source}-source{handle}"}
            )

    def finish(self) -> None:
        for target, where in self._named:
            if target not in self.nodes:
                raise DocumentError(
                    where, f"No step has the id '{target}'. {did_you_mean(target, self.nodes)}"
                )
        for outlets, target in self._jumps:
            self.connect(outlets, target)

    def sequence(self, owner: Any, key: Any, outlets: list[Outlet]) -> list[Outlet]:
        """Chain the steps in `owner[key]`, and return the outlets that are left open."""
        steps = (owner.get(key) if isinstance(owner, dict) else owner[key]) or []
        if not isinstance(steps, list):
            raise DocumentError(locate(owner, key), f"'{key}' should be a list of steps.")
        for position, step in enumerate(steps):
            self.where = locate(steps, position) or self.where
            outlets = self._step(step, outlets)
        return outlets

    def _step(self, step: Any, outlets: list[Outlet]) -> list[Outlet]:
        word = kind_of(step, self.where)
        if word == "goto":
            if step[word] != "end":
                self._jumps.append((outlets, str(step[word])))
                self._named.append((str(step[word]), self.where))
            return []
        node_id = str(step.get("id") or f"{word}_{len(self.nodes)}")
        self.add(node := node_of(node_id, word, step))
        self.connect(outlets, node_id)
        return self._branches(word, step, node) + self._recovery(step, node_id)

    def _recovery(self, step: Any, node_id: str) -> list[Outlet]:
        return self.sequence(step, "on_error", [(node_id, "_catch")]) if "on_error" in step else []

    def _branches(self, word: str, step: Any, node: JsonObject) -> list[Outlet]:
        node_id = node["nodeId"]
        onward = [(node_id, "-right")]
        if word == "handoff":
            return []
        forks: list[tuple[Any, Any, str]]
        if word == "if":
            forks = [(step, "then", "-IF"), (step, "else", "-ELSE")]
        elif word == "choose" and not isinstance(step["options"], dict):
            return [(node_id, f"-{LISTED}")]
        elif word in ("choose", "classify"):
            forks = [(step["options"], key, f"-{key}") for key in mapping(step, "options")]
        elif word == "parallel":
            if not all(isinstance(steps, list) for steps in as_list(step[word]) or [None]):
                raise BotError("'parallel' should hold a list of steps for each branch.")
            forks = [(step[word], n, "-right") for n in range(len(step[word]))]
        else:
            if word == "each":
                self._body(step, node)
            return onward
        return [
            end
            for owner, key, handle in forks
            for end in self.sequence(owner, key, [(node_id, handle)])
        ]

    def _body(self, step: Any, node: JsonObject) -> None:
        first, start = len(self.nodes), f"{node['nodeId']}_pass"
        outputs = {"item": "loopStartInput", "number": "loopStartIndex"}
        self.add(new_node(start, "loopStart", {}, outputs))
        ends, end = self.sequence(step, "do", [(start, "-right")]), f"{node['nodeId']}_end"
        self.add(new_node(end, "loopEnd", {"loopEndInput": value_of(step.get("collect"))}, {}))
        self.connect(ends, end)
        node["inputs"].append({"key": "childrenNodeIdList", "value": list(self.nodes)[first:]})
