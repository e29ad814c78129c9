"""What events do to the dialogue stack."""

from itertools import takewhile

from msgspec.structs import replace

from bothost.events import LISTEN, Event
from bothost.jsonio import JsonObject
from bothost.stack import CONFIRMATION, FLOW, FORM, SIDE_QUESTION, Frame

Stack = tuple[Frame, ...]


def active_loop(stack: Stack) -> Frame | None:
    for frame in reversed(stack):
        if not frame.suspended and frame.is_loop:
            return frame
    return None


def changed(stack: Stack, frame: Frame | None, **fields: object) -> Stack:
    return tuple(replace(frame, **fields) if other is frame else other for other in stack)


def without(stack: Stack, kind: str) -> Stack:
    return tuple(frame for frame in stack if frame.kind != kind)


def push(stack: Stack, event: Event) -> Stack:
    frame = Frame(event["kind"], event["name"], event["data"])
    if frame.kind == CONFIRMATION:
        stack = without(stack, CONFIRMATION)
    return _tidied((*stack, frame))


def update(stack: Stack, event: Event) -> Stack:
    if (frame := _find(stack, event["name"])) is None:
        return stack
    suspended = event.get("suspended", frame.suspended)
    return changed(stack, frame, data=frame.data | event["data"], suspended=suspended)


def pop(stack: Stack, event: Event) -> Stack:
    frame = _find(stack, event["name"])
    return _tidied(tuple(other for other in stack if other is not frame))


def activate(stack: Stack, name: str | None, message: JsonObject) -> Stack:
    """Rasa's `active_loop` event. The loops that would outrank the named one end."""
    frame = _find(stack, name)
    if frame is None or not frame.is_loop:
        kept = tuple(other for other in stack if other.suspended or not other.is_loop)
        return _tidied((*kept, Frame(FORM, name, {"trigger_message": message})) if name else kept)
    at = stack.index(frame)
    above = tuple(other for other in stack[at + 1 :] if other.suspended or not other.is_loop)
    fresh = Frame(frame.kind, frame.name, {**frame.data, "trigger_message": message})
    return _tidied(stack[:at] + ((*above, fresh) if frame.suspended else (fresh, *above)))


def after_action(stack: Stack, action: str | None) -> Stack:
    loop = active_loop(stack)
    if loop and (loop.interrupted or loop.rejected):
        is_rejected = loop.rejected and action != loop.name
        stack = changed(stack, loop, interrupted=False, rejected=is_rejected)
    while stack and stack[-1].kind == SIDE_QUESTION and _ends_side_question(stack, action):
        stack = stack[:-1]
    if action == LISTEN or (stack and stack[-1].kind == SIDE_QUESTION):
        return stack
    # One beneath a side question waits for it, even if that is a form of several turns.
    uncovered = takewhile(lambda frame: frame.kind != SIDE_QUESTION, reversed(stack))
    if any(frame.kind == CONFIRMATION and frame.name != action for frame in uncovered):
        return _tidied(without(stack, CONFIRMATION))
    return stack


def _ends_side_question(stack: Stack, action: str | None) -> bool:
    """The bot waits for the user, or is back at what it left."""
    others = without(stack, SIDE_QUESTION)
    # All flows share one name, so only the frame that was left can stand for it.
    return action in (LISTEN, *(f.name for f in others if f.kind != FLOW or f is others[-1]))


def _tidied(stack: Stack) -> Stack:
    """Drop the side questions that have nothing to return to, so that they cannot pile up."""
    return tuple(
        frame
        for at, frame in enumerate(stack)
        if frame.name or (at and stack[at - 1].kind != SIDE_QUESTION)
    )


def _find(stack: Stack, name: str | None) -> Frame | None:
    return next((frame for frame in reversed(stack) if frame.name == name), None)
