"""The node that one step in YAML stands for."""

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


def kind_of(step: Any, where: Where) -> str:
    words = [key for key in step if key in _KINDS] if isinstance(step, dict) else []
    if len(words) != 1:
        keys = step if isinstance(step, dict) and not words else ()
        hint = next(filter(None, (did_you_mean(key, _KINDS, " ").strip() for key in keys)), "")
        raise DocumentError(where, f"A step should have one of: {', '.join(_KINDS)}. {hint}")
    kind = _KINDS[words[0]]
    refuse_others(step, [*words, "id", "on_error", *kind.options, *kind.special], where)
    return str(words[0])


def node_of(node_id: str, word: str, step: Any, where: Where) -> JsonObject:
    kind = _KINDS[word]
    inputs = {key: _text(value) for key, value in kind.defaults.items()}
    named = {word: kind.main, **kind.options}
    inputs |= {key: value_of(step[name]) for name, key in named.items() if key and name in step}
    outputs = dict(kind.outputs)
    _particulars(word, step, inputs, outputs, where)
    outputs = outputs and {**outputs, "error": "error"}
    node = new_node(node_id, kind.type or str(step[word]), inputs, outputs)
    added = mapping(step, "with").items()
    node["inputs"] += [{**_input(str(k), value_of(v)), "canEdit": True} for k, v in added]
    return node | {"catchError": "on_error" in step, "pluginId": step.get("call")}


def new_node(node_id: str, node_type: str, inputs: JsonObject, outputs: JsonObject) -> JsonObject:
    return {
        "nodeId": node_id,
        "flowNodeType": node_type,
        "inputs": [_input(key, value) for key, value in inputs.items()],
        "outputs": [{"id": name, "key": key} for name, key in outputs.items()],
    }


def mapping(step: Any, key: str) -> dict[Any, Any]:
    if not isinstance(found := step.get(key) or {}, dict):
        raise DocumentError(locate(step, key), f"'{key}' should hold 'key: value' lines.")
    return found


def _particulars(
    word: str, step: Any, inputs: JsonObject, outputs: JsonObject, where: Where
) -> None:
    choices = [{"key": str(k), "value": str(k)} for k in mapping(step, "options")]
    fields = mapping(step, "fields")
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
            inputs["ifElseList"] = [{"condition": "AND", "list": _conditions(step["if"], where)}]
        case "set":
            inputs["updateList"] = [_update(str(k), v) for k, v in mapping(step, "set").items()]
        case "http":
            for name, key in [("query", "system_httpParams"), ("headers", "system_httpHeader")]:
                rows = mapping(step, name).items()
                inputs[key] = [{"key": str(k), "value": _text(v)} for k, v in rows]
            if "json" in step:
                # A value that is only a placeholder keeps its type.
                body = re.sub(r'(?<!\\)"(\{\{[^{}"]+\}\})"', r"\1", to_json(step["json"]))
                inputs |= {
                    "system_httpJsonBody": _text(body),
                    "system_httpMethod": step.get("method", "POST"),
                }
            outputs |= {str(k): str(path) for k, path in mapping(step, "outputs").items()}


def _conditions(written: Any, where: Where) -> list[JsonObject]:
    rows = []
    for line in as_list(written):
        name, test, value = [*str(line).split(None, 2), "", ""][:3]
        if test not in (tests := [*TESTS, "reg"]):
            message = f"Write a condition as 'name test value'. {did_you_mean(test, tests)}"
            raise DocumentError(where, message)
        right = value_of(value)
        kind = "reference" if isinstance(right, list) else "input"
        rows.append(
            {"variable": _reference(name), "condition": test, "value": right, "valueType": kind}
        )
    return rows


def refuse_others(section: Section, known: list[str], where: Where) -> None:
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


def value_of(value: Any) -> Any:
    """A text that is only a placeholder stands for the value itself, whatever its type."""
    if not isinstance(value, str):
        return value
    return _reference(whole[1]) if (whole := PLACEHOLDER.fullmatch(value)) else _text(value)


def _update(name: str, written: Any) -> JsonObject:
    value = value_of(written)
    if isinstance(value, _Reference):
        return {"variable": _reference(name), "value": value, "renderType": "reference"}
    return {"variable": _reference(name), "value": ["", value], "renderType": "input"}


def _field(key: str, written: Any) -> JsonObject:
    entry = dict(written) if isinstance(written, dict) else {"label": written}
    if choices := entry.pop("options", None):
        entry = {"type": "select", "list": [{"value": c} for c in as_list(choices)], **entry}
    kind = {"number": "numberInput", "file": "fileSelect"}.get(str(entry.get("type")))
    return {"key": key, "required": True, **entry, "type": kind or entry.get("type", "input")}
