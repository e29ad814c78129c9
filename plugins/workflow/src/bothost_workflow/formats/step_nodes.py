"""The node that one step in YAML stands for."""

import re
from dataclasses import dataclass, field
from typing import Any

from bothost import BotError
from bothost.documents import DocumentError, Where, as_written, is_lossy, keep_text, locate
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost_workflow.comparisons import TESTS
from bothost_workflow.graph import LITERAL, VARIABLES
from bothost_workflow.placeholders import PLACEHOLDER
from bothost_workflow.values import as_list, as_text, to_json

MESSAGE = "{{start.text}}"
LISTED = "listed"
"""The one branch of a choice whose options have no steps of their own."""
_PATH = re.compile(r"[\w-]+(\.[\w-]+){2,}")
_TEXT_KEYS = [
    *("say", "text", "chat", "classify", "extract", "search", "choose", "form", "call", "goto"),
    *("handoff", "id", "input", "model", "in", "query", "headers", "outputs"),
]
_FIELD_KEYS = [
    *("label", "description", "type", "options", "option_label", "required"),
    *("defaultValue", "min", "max", "maxLength", "maxFiles"),
]
_FIELD_TYPES = {
    **{"text": "input", "number": "numberInput", "file": "fileSelect", "date": "timePointSelect"},
    **{kind: kind for kind in ("switch", "textarea", "password", "select", "multipleSelect")},
}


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
    "js": _Kind("code", "", defaults={"codeType": "js"}, special=("with",)),
    "python": _Kind("code", "", defaults={"codeType": "py"}, special=("with",)),
    "choose": _Kind(
        "userSelect",
        "description",
        {},
        {"choice": "selectResult"},
        special=("options", "option_label"),
    ),
    "handoff": _Kind("handoff", "text"),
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
    keep_text(step, *_TEXT_KEYS)
    return str(words[0])


def node_of(node_id: str, word: str, step: Any) -> JsonObject:
    if "." in node_id:
        raise BotError(f"The id '{node_id}' may not have a dot in it.")
    kind = _KINDS[word]
    inputs = {key: _text(value) for key, value in kind.defaults.items()}
    named = {word: kind.main, **kind.options}
    inputs |= {key: value_of(step[name]) for name, key in named.items() if key and name in step}
    outputs = dict(kind.outputs)
    _add_step_inputs(word, step, inputs, outputs)
    outputs = outputs and {**outputs, "error": "error"}
    node = new_node(node_id, kind.type or str(step[word]), inputs, outputs)
    added = mapping(step, "with").items()
    for key, raw in added:
        is_left_to_node = word == "node" and not isinstance(raw, str)
        value = raw if is_left_to_node else value_of(raw)
        node["inputs"].append({**_input(key, value), "canEdit": True})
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


def _add_step_inputs(word: str, step: Any, inputs: JsonObject, outputs: JsonObject) -> None:
    if word == "choose" and isinstance(step.get("options"), list | str):
        keep_text(step, "options")
        choices = [{"key": LISTED, **_option(each, step)} for each in as_list(step["options"])]
    else:
        choices = [{"key": k, **_option(k, step)} for k in mapping(step, "options")]
    if word in ("choose", "classify") and not choices:
        raise BotError(f"'{word}' needs 'options', each with the steps that follow it.")
    fields = mapping(step, "fields")
    outputs |= {key: key for key in fields}
    match word:
        case "classify":
            inputs["agents"] = choices
        case "choose":
            inputs["userSelectOptions"] = choices
        case "extract":
            inputs["extractKeys"] = [{"key": k, "desc": as_written(fields, k)} for k in fields]
        case "form":
            inputs["userInputForms"] = [_field(key, as_written(fields, key)) for key in fields]
        case "search":
            inputs["datasets"] = [{"datasetId": name} for name in as_list(step.get("in"))]
        case "js" | "python":
            inputs["code"] = as_text(step[word])
        case "if":
            inputs["ifElseList"] = [{"condition": "AND", "list": _conditions(step["if"])}]
        case "set":
            inputs["updateList"] = [_update(k, v) for k, v in mapping(step, "set").items()]
        case "http":
            for name, key in [("query", "system_httpParams"), ("headers", "system_httpHeader")]:
                rows = mapping(step, name).items()
                inputs[key] = [{"key": k, "value": _text(v)} for k, v in rows]
            if "json" in step:
                # A value that is only a placeholder keeps its type.
                body = re.sub(r'(?<!\\)"(\{\{[^{}"]+\}\})"', r"\1", to_json(step["json"]))
                inputs |= {
                    "system_httpJsonBody": _text(body),
                    "system_httpMethod": step.get("method", "POST"),
                }
            outputs |= {k: str(path) for k, path in mapping(step, "outputs").items()}


def _conditions(raw: Any) -> list[JsonObject]:
    rows = []
    for line in as_list(raw) or [""]:
        words = PLACEHOLDER.sub(lambda m: m[0].replace(" ", ""), str(line)).split(None, 2)
        name, test, value = [*words, "", ""][:3]
        if test not in (tests := [*TESTS, "reg"]):
            raise BotError(f"Write a condition as 'name test value'. {did_you_mean(test, tests)}")
        is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
        name, right = name.strip("{}"), value_of(value[1:-1] if is_quoted else value)
        kind = "reference" if isinstance(right, list) else "input"
        rows.append(
            {"variable": _reference(name), "condition": test, "value": right, "valueType": kind}
        )
    return rows


def refuse_others(section: Any, known: list[str], where: Where | None) -> None:
    for key in section:
        if key not in known:
            message = f"There is no '{key}' here. {did_you_mean(key, known)}"
            raise DocumentError(locate(section, key) or where, message)


class Reference(list[str]):
    """As opposed to a list that was written as one."""


def _reference(name: str) -> Reference:
    if _PATH.fullmatch(name := name.strip()):
        raise BotError(f"'{name}' looks inside an output. Have a script return that part.")
    node_id, dot, output = name.partition(".")
    return Reference([node_id, output] if dot else [VARIABLES, node_id])


def _input(key: str, value: Any) -> JsonObject:
    shown_as = "reference" if isinstance(value, Reference) else LITERAL
    return {"key": key, "value": value, "renderTypeList": [shown_as]}


def _text(value: Any) -> str:
    return PLACEHOLDER.sub(lambda m: "{{$" + ".".join(_reference(m[1])) + "$}}", as_text(value))


def value_of(value: Any) -> Any:
    """A text that is only a placeholder stands for the value itself, whatever its type."""
    if not isinstance(value, str):
        if found := PLACEHOLDER.search(to_json(value)):
            raise BotError(f"{found[0]} cannot stand in a list or mapping. Build it in a script.")
        return value
    return _reference(whole[1]) if (whole := PLACEHOLDER.fullmatch(value)) else _text(value)


def _update(name: str, raw: Any) -> JsonObject:
    value = value_of(raw)
    if isinstance(value, Reference):
        return {"variable": _reference(name), "value": value, "renderType": "reference"}
    return {"variable": _reference(name), "value": ["", value], "renderType": "input"}


def _option(written: Any, owner: Any) -> JsonObject:
    """One with a placeholder is filled when it is shown. A list then gives an option an item."""
    if not (isinstance(written, str) and PLACEHOLDER.search(written)):
        return {"value": written}
    return {"value": written, "template": _text(written), "shown_by": owner.get("option_label")}


def _field(key: str, raw: Any) -> JsonObject:
    raw = raw if isinstance(raw, dict) else {"label": raw}
    refuse_others(raw, _FIELD_KEYS, None)
    keep_text(raw, "label", "description")
    keep_text(raw, "min", "max", "maxLength", "maxFiles", when=lambda text: False)
    is_text = raw.get("type") != "number"
    keep_text(raw, "options", "defaultValue", when=lambda text: is_text and is_lossy(text))
    entry = {name: value for name, value in raw.items() if name != "option_label"}
    if choices := entry.pop("options", None):
        entry = {"type": "select", "list": [_option(c, raw) for c in as_list(choices)], **entry}
    if (kind := str(entry.get("type", "text"))) not in _FIELD_TYPES:
        raise BotError(f"A field has no type '{kind}'. {did_you_mean(kind, _FIELD_TYPES)}")
    return {"key": key, "required": True, **entry, "type": _FIELD_TYPES[kind]}
