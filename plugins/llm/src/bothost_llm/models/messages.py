"""Shape a request's messages so that every chat template takes them."""

import re
from typing import Any

from bothost.jsonio import JsonObject
from bothost.prompts import escape

_CONTROL_TOKEN = re.compile(
    r"<[|｜]|</?(start|end)_of_turn>|\[/?(INST|SYSTEM_PROMPT|TOOL_[A-Z]+)\]"
)


def without_control_tokens(value: Any) -> Any:
    """Servers such as llama.cpp join messages into one text, where a token would start a new one.

    A system message is the author's, who may mean one.
    """
    if isinstance(value, str):
        return _CONTROL_TOKEN.sub(lambda token: escape(token[0]), value)
    if isinstance(value, list):
        return [without_control_tokens(item) for item in value]
    if isinstance(value, dict) and value.get("role") != "system":
        return {key: without_control_tokens(item) for key, item in value.items()}
    return value


def alternating(messages: list[JsonObject]) -> list[JsonObject]:
    """Strict templates want the user to begin, nobody to speak twice, and no late system turn."""
    turns: list[JsonObject] = []
    for message in messages:
        last = turns[-1] if turns else {"role": "system"}
        if message["role"] == "system" != last["role"]:
            message = {**message, "role": "user"}
        role = message["role"]
        if role == "assistant" and last["role"] == "system":
            turns.append({"role": "user", "content": "…"})
        if turns and role == last["role"] != "tool" and not last.get("tool_calls"):
            message = {**message, "content": _joined(turns.pop()["content"], message["content"])}
        turns.append(message)
    return [{**turns[0], "role": "user"}] if len(turns) == 1 else turns


def with_instruction(messages: list[JsonObject], rule: str) -> list[JsonObject]:
    first, *rest = messages
    if first["role"] == "system":
        return [{**first, "content": _joined(first["content"], rule)}, *rest]
    return [{"role": "system", "content": rule}, *messages]


def _joined(*contents: Any) -> str | list[JsonObject]:
    if not any(isinstance(content, list) for content in contents):
        return "\n\n".join(filter(None, contents))
    lists = (c if isinstance(c, list) else [{"type": "text", "text": c}] for c in contents if c)
    return [part for parts in lists for part in parts]
