"""Write a conversation as the story that policies would have to know in order to follow it."""

from bothost.domain import Domain
from bothost.events import LISTEN, Event
from bothost.jsonio import JsonObject
from bothost_core_dst.names import SESSION_START
from bothost_workbench.history.recording import action_name

TEACHER = "teacher"
"""In place of a policy's name, on an action that was a correction."""


def story_steps(applied: list[Event], domain: Domain) -> list[JsonObject]:
    """`applied` are the events that are in force, up to the last correction's turn."""
    turns: list[list[Event]] = [[]]
    for event in applied:
        if event["event"] == "user":
            turns.append([])
        turns[-1].append(event)
    steps: list[JsonObject] = []
    slots: JsonObject = {}
    told = _told(turns)
    for number, turn in enumerate(turns):
        for event in turn:
            kind, name = event["event"], action_name(event)
            if kind == "slot" and name in domain.slots:
                if domain.slots[name].influence_conversation:
                    slots[name] = event.get("value")
            elif number in told:
                if slots and kind in ("user", "action"):
                    steps.append({"slot_was_set": [{name: v} for name, v in slots.items()]})
                    slots = {}
                if kind == "user":
                    steps.append(_user_step(event, domain))
                elif kind == "active_loop":
                    steps.append({"active_loop": name or None})
                elif kind == "action" and name not in (LISTEN, SESSION_START):
                    steps.append({"action": name})
    return steps + ([{"slot_was_set": [{name: v} for name, v in slots.items()]}] if slots else [])


def _told(turns: list[list[Event]]) -> set[int]:
    """Stories do not see the turns that rules answer, and would go astray if they were told.

    A turn inside a form makes sense only with those that began and ended the form.
    """
    told: set[int] = set()
    began: int | None = None
    for number, turn in enumerate(turns):
        actions = [e for e in turn if e["event"] == "action" and e["name"] != SESSION_START]
        is_taught = any(event.get("policy") == TEACHER for event in actions)
        if is_taught or any(e["name"] != LISTEN and not e.get("hide_rule_turn") for e in actions):
            told.update([number] if began is None else [began, number])
        for event in turn:
            if event["event"] == "active_loop":
                told.update([number] if began in told else [])
                began = number if event.get("name") else None
    return told


def _user_step(event: Event, domain: Domain) -> JsonObject:
    parsed = event["parse_data"]
    entities = [
        {found["entity"]: found.get("value")}
        | {k: found[k] for k in ("role", "group") if k in found}
        for found in parsed["entities"]
        if found["entity"] in domain.entities
    ]
    if intent := parsed["intent"].get("name"):
        return {"intent": intent, **({"entities": entities} if entities else {})}
    return {"user": event["text"]}
