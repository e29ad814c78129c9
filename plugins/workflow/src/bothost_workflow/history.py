"""A chat's history in FastGPT's shape: `{obj: "System" | "Human" | "AI", value: [parts]}`."""

from collections.abc import Iterable
from typing import Any

from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost_workflow.values import objects

ANSWERED = "workflow.answered"
"""Marks the last message as the answer to a pause."""
DEFAULT_EXCHANGES = 6
ROLES = {"System": "system", "Human": "user", "AI": "assistant"}


def item(speaker: str, text: str) -> JsonObject:
    return {"obj": speaker, "value": [{"type": "text", "text": {"content": text}}]}


def before_this_run(events: Iterable[Event]) -> list[JsonObject]:
    """A run and its pauses make one exchange, without the questions and their answers."""
    said: list[tuple[str, str]] = []
    for event in events:
        kind, text = event["event"], event.get("text")
        if kind == ANSWERED and said and said[-1][0] == "Human":
            said.pop()
        elif kind == "user":
            said.append(("Human", text or ""))
        elif kind == "bot" and text and "workflow" not in (event.get("metadata") or {}):
            earlier = [said.pop()[1]] if said and said[-1][0] == "AI" else []
            said.append(("AI", "\n".join([*earlier, text])))
    while said and said.pop()[0] != "Human":
        pass
    return [item(speaker, text) for speaker, text in said]


def select(history: list[JsonObject], wanted: Any) -> list[JsonObject]:
    """The system messages and so many exchanges, or else the list that is given."""
    if not isinstance(wanted, int | float):
        return objects(wanted)
    if not wanted >= 0.5:
        return []
    spoken = [entry for entry in history if entry["obj"] != "System"]
    system = [entry for entry in history if entry["obj"] == "System"]
    return system + spoken[-int(min(2 * wanted, len(history))) :]


def as_messages(history: list[JsonObject]) -> list[JsonObject]:
    """In OpenAI's format."""
    messages = (
        {"role": ROLES.get(str(h.get("obj")), "user"), "content": _text(h)} for h in history
    )
    return [message for message in messages if message["content"]]


def _text(entry: JsonObject) -> str:
    if isinstance(value := entry.get("value"), str):
        return value
    texts = (text for part in objects(value) for text in objects(part.get("text")))
    return "\n".join(str(text.get("content") or "") for text in texts)
