"""A conversation as an agent sees it: who said what, what was thought, what actions returned."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from bothost import stack
from bothost.action import pass_arguments
from bothost.dialogue import State
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.parts import Blueprint
from bothost.prompts import clip, escape
from bothost_llm.names import ASK_CONFIRMATION, CHOICE, REPLY, RESULT, SELECTOR, USER

_SLOT_TOKENS = 500
_SPEAKERS = (USER, REPLY, SELECTOR, "thought", "default_user", "default_bot", "user", "assistant")
_LABEL = re.compile(r"\W*+([\w/.-]++)\s*+[(:：]")


@dataclass
class Record:
    kind: str
    """The type of the event: `user`, `bot`, `CHOICE` or `RESULT`."""
    name: str
    text: str
    slots: JsonObject = field(default_factory=dict)
    failed: bool = False

    def __str__(self) -> str:
        if self.kind == CHOICE:
            return f"thought:{escape(self.text)}"
        slots = f"({clip(as_json(self.slots), _SLOT_TOKENS)})" if self.slots else ""
        return f"{self.name}{slots}:{escape(self.text)}"


def records_in(events: Iterable[Event]) -> list[Record]:
    records: list[Record] = []
    chosen = None
    silent: Record | None = None
    """A chosen action that has reported nothing so far, such as a custom one that sets slots."""
    for event in events:
        kind = event["event"]
        if kind == "user":
            records.append(Record(kind, USER, event.get("text") or ""))
        elif kind == CHOICE:
            chosen = event["action"]
            records.append(Record(kind, SELECTOR, event.get("thought") or ""))
        elif kind == "action":
            # An event with no confidence is a placeholder for a form that is still running.
            has_run = chosen and chosen == event["name"] and event.get("confidence") is not None
            silent = Record(RESULT, event["name"], "Done.") if has_run else None
            records += [silent] if silent else []
            chosen = None
        elif kind == "slot" and silent:
            silent.slots[event["name"]] = event.get("value")
        elif kind in ("bot", RESULT) or (kind, event.get("name")) == ("followup", ASK_CONFIRMATION):
            if silent and records[-1] is silent:
                records.pop()
            if kind == RESULT:
                about = event["action"], event["text"], event["slots"], "error" in event
                records.append(Record(kind, *about))
            elif kind == "bot":
                name = (event.get("metadata") or {}).get("utter_action") or REPLY
                records.append(Record(kind, escape(str(name)), str(event.get("text") or "")))
    return records


def without_thoughts(events: Iterable[Event]) -> list[Record]:
    return [record for record in records_in(events) if record.kind != CHOICE]


def suffixes(log: Sequence[Record]) -> list[Sequence[Record]]:
    """The log from each of the user's messages on, the longest first."""
    return [log[start:] for start, record in enumerate(log) if record.kind == "user"]


def since_last(events: Sequence[Event], *kinds: str) -> Sequence[Event]:
    """From the last event of one of these types on, or nothing."""
    start = next((n for n in reversed(range(len(events))) if events[n]["event"] in kinds), None)
    return () if start is None else events[start:]


def confirmation(action: str, question: str, **fields: Any) -> Event:
    """An action waits for the user's consent."""
    return stack.push(
        stack.CONFIRMATION, ASK_CONFIRMATION, action=action, question=question, **fields
    )


def pending(state: State) -> JsonObject:
    """What waits for consent, as `confirmation` wrote it. It is empty if nothing does."""
    frame = stack.find(state, ASK_CONFIRMATION)
    return frame.data if frame else {}


def with_arguments(chosen: Event) -> list[Event]:
    """A choice, with its values as any action can read them."""
    return [pass_arguments(chosen["slots"]), chosen] if chosen.get("slots") else [chosen]


def choice(action: str, **fields: Any) -> JsonObject:
    return {"event": CHOICE, "action": action, **fields}


def result(action: str, text: str, slots: JsonObject, **fields: Any) -> Event:
    return {"event": RESULT, "action": action, "text": text, "slots": slots, **fields}


def as_json(value: object, indent: int | None = None) -> str:
    """For a prompt. It is still the same JSON."""
    lines = json.dumps(value, ensure_ascii=False, indent=indent).split("\n")
    return "\n".join(map(escape, lines))


def as_data(value: Any, blueprint: Blueprint) -> Any:
    """For a variable that may begin a line: in quotes, if it begins as a line of history does."""
    if isinstance(value, list):
        return [as_data(item, blueprint) for item in value]
    if isinstance(value, dict):
        return {escape(key): as_data(item, blueprint) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    label = _LABEL.match(value)
    if label and resolve(label[1], [*_SPEAKERS, blueprint.name, *blueprint.actions]):
        return as_json(value)
    return escape(value)


def resolve(name: str, known: Collection[str]) -> str | None:
    """An action's name as it was defined, from any letter case."""
    if name in known:
        return name
    return next((other for other in known if other.casefold() == name.casefold()), None)
