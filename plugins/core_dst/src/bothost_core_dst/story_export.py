"""A conversation's log as test stories."""

from collections.abc import Iterable, Iterator

from bothost.events import LISTEN, Event
from bothost.jsonio import JsonObject, dumps
from bothost_core_dst.names import SESSION_START
from bothost_core_dst.wire import applied_events


def stories_json(name: str, log: list[Event]) -> JsonObject:
    sessions: list[list[Event]] = [[]]
    for event in log:
        if event["event"] in ("restart", "session_started"):
            sessions.append([])
        sessions[-1].append(event)
    told = [steps for session in sessions if (steps := list(_steps(applied_events(session))))]
    stories = [
        {"story": f"{name}, story {number}" if len(told) > 1 else name, "steps": steps}
        for number, steps in enumerate(told, 1)
    ]
    return {"version": "3.1", "stories": stories}


def _steps(applied: list[Event]) -> Iterator[JsonObject]:
    for event in applied:
        kind, name = event["event"], event.get("name")
        if kind == "user":
            yield _user_step(event)
        elif kind == "action" and name and name not in (LISTEN, SESSION_START):
            yield {"action": name}
        elif kind == "slot":
            yield {"slot_was_set": [{name: event.get("value")}]}
        elif kind == "active_loop":
            yield {"active_loop": name}


def _user_step(event: Event) -> JsonObject:
    parsed, text = event["parse_data"], event.get("text") or ""
    step = {"intent": name} if (name := parsed["intent"].get("name")) else {}
    if step and (not text or text.startswith(("/", "EXTERNAL: "))):
        listed = [{e["entity"]: e.get("value"), **_labels(e)} for e in parsed["entities"]]
        return {**step, "entities": listed} if listed else step
    return {**step, "user": annotate(text, parsed["entities"])}


def annotate(text: str, entities: Iterable[JsonObject]) -> str:
    """The text with its entities marked, as training data has them."""
    placed = [e for e in entities if type(e.get("start")) is type(e.get("end")) is int]
    written, done = "", 0
    for entity in sorted(placed, key=lambda entity: entity["start"]):
        if done <= (start := entity["start"]) < (end := entity["end"]):
            label = {"entity": entity["entity"], **_labels(entity)}
            value = entity.get("value")
            if value != text[start:end] and type(value) in (str, int, float):
                label["value"] = value
            mark = dumps(label).decode() if len(label) > 1 else f"({entity['entity']})"
            written, done = f"{written}{text[done:start]}[{text[start:end]}]{mark}", end
    return written + text[done:]


def _labels(entity: JsonObject) -> JsonObject:
    return {key: entity[key] for key in ("role", "group") if entity.get(key)}
