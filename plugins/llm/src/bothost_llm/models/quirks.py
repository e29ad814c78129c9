"""What some servers refuse of OpenAI's format, and how to ask without it."""

import re
from collections.abc import Callable, Collection
from hashlib import sha256
from typing import Any, NamedTuple

from bothost.jsonio import JsonObject, dumps
from bothost_llm.models.messages import alternating, with_instruction

_STANDARD_KEYS = ("role", "content", "name", "tool_calls", "tool_call_id")
_GEMINI_KEYWORDS = {"type", "description", "enum", "items", "properties", "required", "anyOf"}


class Quirk(NamedTuple):
    sign: str
    """A pattern for the words of the refusal."""
    remedy: Callable[[JsonObject], JsonObject]


def _without(*keys: str) -> Callable[[JsonObject], JsonObject]:
    return lambda body: {key: value for key, value in body.items() if key not in keys}


def _schema_in_words(body: JsonObject) -> JsonObject:
    if not (schema := body.get("response_format", {}).get("json_schema")):
        return body
    rule = f"Answer with JSON that follows this schema: {dumps(schema.get('schema')).decode()}"
    messages = with_instruction(body["messages"], rule)
    return {**body, "messages": messages, "response_format": {"type": "json_object"}}


def _limit_renamed(body: JsonObject) -> JsonObject:
    return {"max_completion_tokens" if k == "max_tokens" else k: v for k, v in body.items()}


def _standard_messages(body: JsonObject) -> JsonObject:
    def standard(message: JsonObject) -> JsonObject:
        kept = {key: message[key] for key in _STANDARD_KEYS if key in message}
        calls = [_without("extra_content")(call) for call in message.get("tool_calls", ())]
        return kept | {"tool_calls": calls} if calls else kept

    return {**body, "messages": [*map(standard, body["messages"])]}


def _system_as_user(body: JsonObject) -> JsonObject:
    messages = [{**m, "role": "user"} if m["role"] == "system" else m for m in body["messages"]]
    return {**body, "messages": alternating(messages)}


def _short_call_ids(body: JsonObject) -> JsonObject:
    def shortened(item: JsonObject, key: str) -> JsonObject:
        return {**item, key: sha256(item[key].encode()).hexdigest()[:9]} if key in item else item

    messages = [shortened(message, "tool_call_id") for message in body["messages"]]
    for n, message in enumerate(messages):
        if calls := message.get("tool_calls"):
            messages[n] = {**message, "tool_calls": [shortened(call, "id") for call in calls]}
    return {**body, "messages": messages}


def _one_call_a_message(body: JsonObject) -> JsonObject:
    results = {m["tool_call_id"]: m for m in body["messages"] if m["role"] == "tool"}
    messages = []
    for message in body["messages"]:
        for call in message.get("tool_calls", ()):
            messages += [{**message, "tool_calls": [call]}, results[call["id"]]]
        if not (message.get("tool_calls") or message["role"] == "tool"):
            messages.append(message)
    return {**body, "messages": messages}


def _plain_tools(body: JsonObject) -> JsonObject:
    def plain(tool: JsonObject) -> JsonObject:
        function = _without("parameters")(tool["function"])
        parameters = _plain_schema(given := tool["function"].get("parameters"), given)
        more = {"parameters": parameters} if parameters.get("properties") else {}
        return {**tool, "function": function | more}

    return {**body, "tools": [*map(plain, body["tools"])]} if "tools" in body else body


def _plain_schema(schema: Any, root: Any, depth: int = 8) -> JsonObject:
    """Gemini's part of JSON Schema: no references, one type, and only texts in an `enum`."""
    if not (isinstance(schema, dict) and depth):
        return {"type": "string"}
    if name := str(schema.get("$ref", "")).rpartition("/")[2]:
        definitions = root.get("$defs") or root.get("definitions") or {}
        return _plain_schema(definitions.get(name), root, depth - 1)
    plain = {key: value for key, value in schema.items() if key in _GEMINI_KEYWORDS}
    if isinstance(types := plain.get("type"), list):
        plain["type"] = next((name for name in types if name != "null"), "string")
    if plain.get("type") != "string":
        plain.pop("enum", None)
    if plain.get("type") == "array":
        plain["items"] = _plain_schema(plain.get("items"), root, depth - 1)
    if isinstance(options := plain.get("anyOf"), list):
        plain["anyOf"] = [_plain_schema(option, root, depth - 1) for option in options]
    if isinstance(fields := plain.get("properties"), dict):
        plain["properties"] = {k: _plain_schema(v, root, depth - 1) for k, v in fields.items()}
    return plain


_ANY_FORMAT = "response_format|initialize samplers|parse grammar"
QUIRKS = (
    Quirk("function_declarations|FunctionDeclaration", _plain_tools),
    Quirk(f"{_ANY_FORMAT}|json.schema|response_?schema|invalid schema", _schema_in_words),
    Quirk(f"{_ANY_FORMAT}|json_object|json mode|mime type", _without("response_format")),
    Quirk("stream_options", _without("stream_options")),
    Quirk(r"\bstream(ing)?\b", _without("stream", "stream_options")),
    Quirk("max_completion_tokens", _limit_renamed),
    Quirk("temperature", _without("temperature")),
    Quirk("top_?p", _without("top_p")),
    Quirk(r"\bstop(_sequences)?\b", _without("stop")),
    Quirk("penalty", _without("frequency_penalty", "presence_penalty")),
    Quirk(r"reasoning(_content|_details)?\b|extra_content", _standard_messages),
    Quirk("system role|support 'system'|developer instruction", _system_as_user),
    Quirk("tool call id.*length (of )?9", _short_call_ids),
    Quirk("single tool.call", _one_call_a_message),
)
"""In the order in which they apply."""

LIMIT = Quirk(
    "max_?(completion_?|output_?|new_?)?tokens|in the (completion|output)",
    _without("max_tokens", "max_completion_tokens"),
)
"""A limit above the server's own. It is not remembered, since a smaller one would do."""


def adapted(body: JsonObject, quirks: Collection[Quirk]) -> JsonObject:
    for quirk in (*QUIRKS, LIMIT) if quirks else ():
        body = quirk.remedy(body) if quirk in quirks else body
    return body


def quirk_behind(refusal: str, sent: JsonObject) -> Quirk | None:
    """The first that the refusal names, and whose remedy would make the request another."""
    named = (quirk for quirk in (*QUIRKS, LIMIT) if re.search(quirk.sign, refusal, re.IGNORECASE))
    return next((quirk for quirk in named if quirk.remedy(sent) != sent), None)
