"""Before there was a stack, plugins kept what they waited for in events of their own."""

from collections.abc import Iterator

from bothost import stack
from bothost.events import Event
from bothost_core_dst.frames import Stack

_PAUSE, _ANSWERS = "workflow.pause.", "workflow.answers."
PREFIXES = (_PAUSE, _ANSWERS, "llm.pending", "llm.suspended", "knowledge.aside")


def translate(event: Event, frames: Stack) -> Iterator[Event]:
    """The stack events that mean the same. A side question always ended within its turn."""
    kind = event["event"]
    data = {key: value for key, value in event.items() if key not in ("event", "timestamp")}
    if kind.startswith(_PAUSE):
        name = kind.removeprefix(_PAUSE)
        if "question" not in data:
            yield stack.pop(name)
        elif any(frame.name == name for frame in frames):
            yield stack.update(name, **data)
        else:
            yield stack.push(stack.WORKFLOW, name, **data)
    elif kind.startswith(_ANSWERS):
        yield stack.update(kind.removeprefix(_ANSWERS), answers=data.get("values", {}))
    elif kind == "llm.pending":
        yield stack.push(stack.CONFIRMATION, "action_ask_confirmation", **data)
    elif kind == "llm.suspended":
        forms = dict(data.get("forms", ()))
        yield from (stack.pop(frame.name) for frame in frames if frame.suspended)
        for name, slots in forms.items():
            yield stack.pop(name)
            yield stack.push(stack.FORM, name)
            yield {**stack.update(name, slots=slots), "suspended": True}
            yield stack.side_question()
