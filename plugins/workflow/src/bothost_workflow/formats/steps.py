"""Workflows written by hand: a list of steps in YAML, compiled to an export."""

import re
from dataclasses import dataclass, field
from typing import Any

from bothost.documents import DocumentError, Section, Where, locate
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost_workflow.graph import VARIABLES
from bothost_workflow.nodes.conditions import TESTS
from bothost_workflow.placeholders import PLACEHOLDER
from bothost_workflow.values import as_list, as_text, to_json

Outlet = tuple[str, str]
"""A node, and the end of the handle by which control leaves it."""

MESSAGE = "{{start.text}}"


@dataclass(frozen=True)
class _Kind:
    type: str
    main: str
    """The input that takes the value written after the step's kind."""
    options: dict[str, str] = field(default_factory=dict)
    """Inputs, by the step's word for them."""
    outputs: dict[str, str] = field(default_factory=dict)
    defaults: JsonObject = field(default_factory=dict)
    special: tuple[str, ...] = ()


_MODEL = {"model": "model", "history": "history"}
_ASKED = {"userChatInput": MESSAGE}
_KINDS = {
    "say": _Kind("answerNode", "text", outputs={"text": "answerText"}),
    "text": _Kind("textEditor", "system_textareaInput", outputs={"text": "system_text"}),
    "chat": _Kind(
        "chatNode",
        "systemPrompt",
        {**_MODEL, "input": "userChatInput", "quotes": "quoteQA", "show": "isResponseAnswerText"},
        {"text": "answerText"},
        _ASKED,
    ),
    "classify": _Kind(
        "classifyQuestion", "userChatInput", _MODEL, {"choice": "cqResult"}, special=("options",)
    ),
    "extract": _Kind(
        "contentExtract", "content", _MODEL, {"success": "success"}, special=("fields",)
    ),
    "search": _Kind(
        "datasetSearchNode",
        "userChatInput",
        {"tokens": "limit"},
        {"quotes": "quoteQA"},
        special=("in",),
    ),
    "read": _Kind("readFiles", "fileUrlList", outputs={"text": "system_text"}),
    "http": _Kind(
        "httpRequest468",
        "system_httpReqUrl",
        {"method": "system_httpMethod", "seconds": "system_httpTimeout"},
        {"body": "httpRawResponse"},
        {"system_httpMethod": "GET"},
        ("query", "headers", "json", "outputs"),
    ),
    "js": _Kind("code", "code", defaults={"codeType": "js"}, special=("with",)),
    "python": _Kind("code", "code", defaults={"codeType": "py"}, special=("with",)),
    "choose": _Kind(
        "userSelect", "description", {}, {"choice": "selectResult"}, special=("options",)
    ),
    "form": _Kind("formInput", "description", special=("fields",)),
    "if": _Kind("ifElseNode", "", special=("then", "else")),
    "set": _Kind("variableUpdate", ""),
    "each": _Kind(
        "loop", "loopInputArray", outputs={"results": "loopArray"}, special=("do", "collect")
    ),
    "call": _Kind("pluginModule", "", special=("with",)),
    "node": _Kind("", "", special=("with",)),
    "parallel": _Kind("emptyNode", ""),
    "goto": _Kind("emptyNode", ""),
}


def compile_steps(document: Section, where: Where) -> JsonObject:
    _refuse_others(document, ["variables", "steps"], where)
    if not document.get("steps"):
        raise DocumentError(where, "The workflow has no 'steps'. Add a list of them.")
    compiler = _Compiler(where)
    compiler.add("start", "workflowStart", {}, {"text": "userChatInput", "files": "userFiles"})
    compiler.sequence(document, "steps", [("start", "-right")])
    compiler.finish()
    defaults = compiler.mapping(document, "variables")
    variables = [
        {"key": str(k), "type": "internal", "defaultValue": v} for k, v in defaults.items()
    ]
    nodes = list(compiler.nodes.values())
    return {"nodes": nodes, "edges": compiler.edges, "chatConfig": {"variables": variables}}


class _Compiler:
    def __init__(self, where: Where) -> None:
        self.where = where
        self.nodes: dict[str, JsonObject] = {}
        self.edges: list[JsonObject] = []
        self._jumps: list[tuple[list[Outlet], str, Where]] = []

    def add(
        self, node_id: str, node_type: str, inputs: JsonObject, outputs: JsonObject
    ) -> JsonObject:
        if node_id in self.nodes:
            raise DocumentError(self.where, f"Another step has the id '{node_id}'.")
        node = self.nodes[node_id] = {"nodeId": node_id, "flowNodeType": node_type}
        node["inputs"] = [_input(key, value) for key, value in inputs.items()]
        node["outputs"] = [{"id": name, "key": key} for name, key in outputs.items()]
        return node

    def connect(self, outlets: list[Outlet], target: str) -> None:
        for source, handle in outlets:
            self.edges.append(
                {"source": source, "target": target, "sourceHandle": f"{source}-source{handle}"}
            )

    def finish(self) -> None:
        for outlets, target, where in self._jumps:
            if target not in self.nodes:
                raise DocumentError(
                    where, f"No step has the id '{target}'. {did_you_mean(target, self.nodes)}"
                )
            self.connect(outlets, target)

    def mapping(self, step: Any, key: str) -> dict[Any, Any]:
        if not isinstance(found := step.get(key) or {}, dict):
            raise DocumentError(locate(step, key), f"'{key}' should hold 'key: value' lines.")
        return found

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
        kinds = [key for key in step if key in _KINDS] if isinstance(step, dict) else []
        if len(kinds) != 1:
            raise DocumentError(self.where, f"A step should have one of: {', '.join(_KINDS)}.")
        word, kind = kinds[0], _KINDS[kinds[0]]
        _refuse_others(step, [word, "id", "on_error", *kind.options, *kind.special], self.where)
        if word == "goto":
            if step[word] != "end":
                self._jumps.append((outlets, str(step[word]), self.where))
            return []
        node_id = str(step.get("id") or f"{word}_{len(self.nodes)}")
        inputs = {key: _text(value) for key, value in kind.defaults.items()}
        named = {word: kind.main, **kind.options}
        inputs |= {key: _value(step[name]) for name, key in named.items() if key and name in step}
        outputs = dict(kind.outputs)
        self._particulars(word, step, inputs, outputs)
        node = self.add(
            node_id, kind.type or str(step[word]), inputs, outputs and {**outputs, "error": "error"}
        )
        added = self.mapping(step, "with").items()
        node["inputs"] += [{**_input(str(k), _value(v)), "canEdit": True} for k, v in added]
        node |= {"catchError": "on_error" in step, "pluginId": step.get("call")}
        self.connect(outlets, node_id)
        return self._branches(word, step, node) + self._recovery(step, node_id)

    def _recovery(self, step: Any, node_id: str) -> list[Outlet]:
        return self.sequence(step, "on_error", [(node_id, "_catch")]) if "on_error" in step else []

    def _particulars(self, word: str, step: Any, inputs: JsonObject, outputs: JsonObject) -> None:
        choices = [{"key": str(k), "value": str(k)} for k in self.mapping(step, "options")]
        fields = self.mapping(step, "fields")
        outputs |= {str(key): str(key) for key in fields}
        match word:
            case "classify":
                inputs["agents"] = choices
            case "choose":
                inputs["userSelectOptions"] = choices
            case "extract":
                inputs["extractKeys"] = [{"key": str(k), "desc": v} for k, v in fields.items()]
            case "form":
                inputs["userInputForms"] = [_field(str(k), v) for k, v in fields.items()]
            case "search":
                inputs["datasets"] = [{"datasetId": name} for name in as_list(step.get("in"))]
            case "js" | "python":
                inputs["code"] = as_text(step[word])
            case "if":
                inputs["ifElseList"] = [{"condition": "AND", "list": self._conditions(step["if"])}]
            case "set":
                inputs["updateList"] = [
                    _update(str(k), v) for k, v in self.mapping(step, "set").items()
                ]
            case "http":
                for name, key in [("query", "system_httpParams"), ("headers", "system_httpHeader")]:
                    rows = self.mapping(step, name).items()
                    inputs[key] = [{"key": str(k), "value": _text(v)} for k, v in rows]
                if "json" in step:
                    # A value that is only a placeholder keeps its type.
                    body = re.sub(r'(?<!\\)"(\{\{[^{}"]+\}\})"', r"\1", to_json(step["json"]))
                    inputs |= {
                        "system_httpJsonBody": _text(body),
                        "system_httpMethod": step.get("method", "POST"),
                    }
                outputs |= {str(k): str(path) for k, path in self.mapping(step, "outputs").items()}

    def _branches(self, word: str, step: Any, node: JsonObject) -> list[Outlet]:
        node_id = node["nodeId"]
        onward = [(node_id, "-right")]
        forks: list[tuple[Any, Any, str]]
        if word == "if":
            forks = [(step, "then", "-IF"), (step, "else", "-ELSE")]
        elif word in ("choose", "classify"):
            forks = [(step["options"], key, f"-{key}") for key in self.mapping(step, "options")]
        elif word == "parallel":
            forks = [(step[word], n, "-right") for n in range(len(as_list(step[word])))]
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
        self.add(start, "loopStart", {}, {"item": "loopStartInput", "number": "loopStartIndex"})
        ends = self.sequence(step, "do", [(start, "-right")])
        self.add(
            end := f"{node['nodeId']}_end",
            "loopEnd",
            {"loopEndInput": _value(step.get("collect"))},
            {},
        )
        self.connect(ends, end)
        node["inputs"].append({"key": "childrenNodeIdList", "value": list(self.nodes)[first:]})

    def _conditions(self, written: Any) -> list[JsonObject]:
        rows = []
        for line in as_list(written):
            name, test, value = [*str(line).split(None, 2), "", ""][:3]
            if test not in (tests := [*TESTS, "reg"]):
                message = f"Write a condition as 'name test value'. {did_you_mean(test, tests)}"
                raise DocumentError(self.where, message)
            right = _value(value)
            kind = "reference" if isinstance(right, list) else "input"
            rows.append(
                {"variable": _reference(name), "condition": test, "value": right, "valueType": kind}
            )
        return rows


def _refuse_others(section: Section, known: list[str], where: Where) -> None:
    for key in section:
        if key not in known:
            message = f"There is no '{key}' here. {did_you_mean(key, known)}"
            raise DocumentError(locate(section, key) or where, message)


class _Reference(list[str]):
    """As opposed to a list that was written as one."""


def _reference(name: str) -> _Reference:
    node_id, dot, output = name.strip().partition(".")
    return _Reference([node_id, output] if dot else [VARIABLES, node_id])


def _input(key: str, value: Any) -> JsonObject:
    shown_as = "reference" if isinstance(value, _Reference) else "input"
    return {"key": key, "value": value, "renderTypeList": [shown_as]}


def _text(value: Any) -> str:
    return PLACEHOLDER.sub(lambda m: "{{$" + ".".join(_reference(m[1])) + "$}}", as_text(value))


def _value(value: Any) -> Any:
    """A text that is only a placeholder stands for the value itself, whatever its type."""
    if not isinstance(value, str):
        return value
    return _reference(whole[1]) if (whole := PLACEHOLDER.fullmatch(value)) else _text(value)


def _update(name: str, written: Any) -> JsonObject:
    value = _value(written)
    if isinstance(value, _Reference):
        return {"variable": _reference(name), "value": value, "renderType": "reference"}
    return {"variable": _reference(name), "value": ["", value], "renderType": "input"}


def _field(key: str, written: Any) -> JsonObject:
    entry = dict(written) if isinstance(written, dict) else {"label": written}
    if choices := entry.pop("options", None):
        entry = {"type": "select", "list": [{"value": c} for c in as_list(choices)], **entry}
    kind = {"number": "numberInput", "file": "fileSelect"}.get(str(entry.get("type")))
    return {"key": key, "required": True, **entry, "type": kind or entry.get("type", "input")}
