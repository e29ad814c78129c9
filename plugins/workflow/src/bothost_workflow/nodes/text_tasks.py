"""The nodes that ask a model about a text: classify it, extract from it, rewrite it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from operator import contains, eq
from typing import Any

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost.prompts import escape, transcript
from bothost.services import ChatRequest
from bothost.services.chat import json_object_in
from bothost_workflow.call import Call
from bothost_workflow.formats.common import keyed
from bothost_workflow.history import as_messages
from bothost_workflow.nodes.chat import ask_model, history_of
from bothost_workflow.values import as_list, as_text, coerce, parse, to_json

MAX_REWRITES = 4


async def classify(call: Call) -> JsonObject:
    if not (classes := keyed(call.get("agents"))):
        raise BotError("There are no classes to choose from.")
    memory = call.run.memory
    answer = await _ask(
        call,
        "Classify the user's last message. Answer with the id of one class, and nothing else.",
        {
            "Classes": "\n".join(f"- id {c['key']}: {c.get('value')}" for c in classes),
            "Background": call.text("systemPrompt"),
            "Class of the message before": memory.get(call.node.id, ""),
        },
        call.text("userChatInput"),
    )
    chosen = next(_named(classes, answer.strip()), classes[-1])
    call.branch = memory[call.node.id] = chosen["key"]
    call.details |= {"cqList": classes, "cqResult": chosen.get("value")}
    return {"cqResult": chosen.get("value")}


def _named(classes: list[JsonObject], answer: str) -> Iterator[JsonObject]:
    """The best match first: all of the answer, then a part of it; in the same case, then in any."""
    for matches, fold, key in product((eq, contains), (str, str.casefold), ("key", "value")):
        names = [fold(as_text(entry.get(key) or "")) for entry in classes]
        found = [name for name in names if name and matches(fold(answer), name)]
        for entry, name in zip(classes, names, strict=True):
            # "No refund" has "refund" in it, and does not name that.
            if name in found and not any(name in other != name for other in found):
                yield entry


async def extract(call: Call) -> JsonObject:
    wanted = keyed(call.get("extractKeys"))
    schema = {entry["key"]: property_of(entry, entry.get("desc")) for entry in wanted}
    answer = await _ask(
        call,
        "Extract values from the user's last message and the conversation. Answer with one JSON "
        "object. Leave out any key whose value is not given.",
        {"Keys": to_json(schema), "Background": call.text("description")},
        call.text("content"),
    )
    found: JsonObject = {}
    with suppress(ValueError):
        found = json_object_in(answer)
    fields = {}
    for entry in wanted:
        if (value := found.get(entry["key"])) not in ("", None):
            fields[entry["key"]] = coerce(value, str(entry.get("valueType")))
        elif entry.get("required") and (entry.get("defaultValue") or not call.scope.graph.is_v1):
            fields[entry["key"]] = entry.get("defaultValue", "")
    call.details["extractResult"] = fields
    call.give_to_model(fields)
    return {"success": len(fields) == len(wanted), "fields": to_json(fields), **fields}


def property_of(entry: JsonObject, description: Any) -> JsonObject:
    """The JSON schema of one value."""
    value_type = str(entry.get("valueType")).lower()
    kind = value_type.removeprefix("array")
    schema: JsonObject = {"type": kind if kind in ("number", "boolean", "object") else "string"}
    if choices := [line for line in as_text(entry.get("enum") or "").splitlines() if line.strip()]:
        schema["enum"] = [coerce(choice, schema["type"]) for choice in choices]
    if value_type.startswith("array"):
        schema = {"type": "array", "items": schema}
    return {**schema, "description": as_text(description or "")}


async def rewrite(call: Call) -> JsonObject:
    queries = await rewrites(call, call.text("userChatInput"), call.text("systemPrompt"), "model")
    return {"system_text": to_json(queries)}


async def rewrites(call: Call, question: str, background: str, model_key: str) -> list[str]:
    """The question, then other ways to search for it."""
    if not question.strip():
        raise BotError("There is no question to rewrite.")
    answer = await _ask(
        call,
        "Rewrite the user's last message as up to three search queries in its own language, each "
        "clear without the conversation. Answer with a JSON list of strings.",
        {"Background": background},
        question,
        model_key,
    )
    listed = as_list(parse(answer[answer.find("[") : answer.rfind("]") + 1]))
    others = [query.strip() for query in listed if isinstance(query, str) and query.strip()]
    return list(dict.fromkeys([question, *others[:MAX_REWRITES]]))


async def _ask(
    call: Call, task: str, facts: dict[str, str], text: str, model_key: str = "model"
) -> str:
    """The history is quoted, not replayed, so that the model does not simply carry on chatting."""
    past = transcript(as_messages(history_of(call)))
    facts["Background"] = escape(facts["Background"])  # it may quote the user
    sections = [
        f"{name}:\n{fact}" for name, fact in {**facts, "Conversation": past}.items() if fact
    ]
    messages = [
        {"role": "system", "content": "\n\n".join([task, *sections])},
        {"role": "user", "content": text},
    ]
    request = ChatRequest(messages, options={"temperature": 0.01}, turn=call.run.turn)
    return (await ask_model(call, request, model_key=model_key)).text
