"""The dialogue stack: what a conversation is in the middle of, and the events that change it.

The loop on top gets each message first. If it rejects the message, the policies are asked.
"""

from collections.abc import Mapping
from itertools import takewhile
from typing import Any, Protocol

from msgspec import Struct

from bothost import events
from bothost.domain import Domain
from bothost.events import LISTEN, Event
from bothost.jsonio import JsonObject

PUSH, UPDATE, POP = "stack.push", "stack.update", "stack.pop"
REQUESTED_SLOT = "requested_slot"

FORM = "form"
"""What Rasa's `active_loop` event starts."""
WORKFLOW = "workflow"
FLOW = "flow"
"""A policy runs its steps, and commands answer its questions."""
CONFIRMATION = "confirmation"
"""A policy reads the answer. The frame ends when any other action runs, save in a side question."""
SIDE_QUESTION = "side_question"


class Frame(Struct, frozen=True):
    kind: str
    """One of the kinds above, or a plugin's own."""
    name: str
    """The action that asks its question."""
    data: JsonObject = {}
    rejected: bool = False
    """It has passed a message on to the policies, and has not run since."""
    interrupted: bool = False
    """The last message was not meant for it, so it should ask again."""
    suspended: bool = False
    """It is set aside, with its slot values in `data["slots"]`, and is not the active loop."""

    @property
    def is_loop(self) -> bool:
        return self.kind not in (FLOW, CONFIRMATION, SIDE_QUESTION)


class StackState(Protocol):
    """The part of a conversation's `State` that this module reads."""

    @property
    def stack(self) -> tuple[Frame, ...]:
        """What is waiting for the user, the innermost last."""

    @property
    def active_loop(self) -> str | None:
        """The name of the topmost loop that is not suspended."""

    @property
    def slots(self) -> Mapping[str, Any]: ...

    @property
    def latest_action(self) -> str | None: ...


def find(state: StackState, name: str | None) -> Frame | None:
    return next((frame for frame in reversed(state.stack) if frame.name == name), None)


def top(state: StackState) -> Frame | None:
    return state.stack[-1] if state.stack else None


def waiting(state: StackState) -> Frame | None:
    """The topmost frame that is not suspended."""
    for frame in reversed(state.stack):
        if not frame.suspended:
            return frame
    return None


def context(state: StackState) -> JsonObject:
    """What the top frame tells conditions and responses, such as which flow was cancelled."""
    return state.stack[-1].data.get("context", {}) if state.stack else {}


def loops(state: StackState) -> list[str]:
    """The loops that are not suspended. The last is the active one, and covers the others."""
    return [frame.name for frame in state.stack if frame.is_loop and not frame.suspended]


def has_answer(state: StackState, name: str) -> bool:
    """Whether the last message answers this action's question. If not, it should ask again."""
    frame = waiting(state)
    is_waiting = frame is not None and frame.name == name and not frame.interrupted
    return is_waiting and state.latest_action == LISTEN


def push(kind: str, name: str, /, **data: Any) -> Event:
    return {"event": PUSH, "kind": kind, "name": name, "data": data}


def update(name: str, /, **data: Any) -> Event:
    """Set some keys of a frame's data."""
    return {"event": UPDATE, "name": name, "data": data}


def pop(name: str) -> Event:
    return {"event": POP, "name": name}


def side_question(action: str = "") -> Event:
    """Leave what is waiting. When the bot would next listen, it asks that question again.

    If one `action` gives the whole answer, the bot returns as soon as it has run, and a waiting
    loop never sees the message or the slots that it filled.
    """
    return push(SIDE_QUESTION, action)


def suspend(state: StackState, domain: Domain) -> list[Event]:
    """Set the active loop aside with its slots, which another form may then use."""
    name, slots = str(state.active_loop), state.slots
    kept = {slot: slots.get(slot) for slot in _slots_of(name, domain)}
    return [
        {**update(name, slots=kept), "suspended": True},
        _uncover(state),
        events.slot(REQUESTED_SLOT, None),
    ]


def resume(frame: Frame) -> list[Event]:
    """Make a suspended frame the active loop again."""
    restored = (events.slot(name, value) for name, value in frame.data.get("slots", {}).items())
    return [events.active_loop(frame.name), *restored]


def finish(state: StackState, name: str) -> list[Event]:
    """End a frame. A loop that it covered becomes the active one."""
    return [pop(name), _uncover(state)] if name == state.active_loop else [pop(name)]


def cancel(state: StackState, domain: Domain, name: str) -> list[Event]:
    """End a frame and its callers, and empty the slots that it was filling."""
    slots = _slots_of(name, domain)
    if name == state.active_loop and name in domain.forms:
        slots = [*slots, REQUESTED_SLOT]
    emptied = [events.slot(slot, None) for slot in slots]
    return [*emptied, *finish(state, name), *end_callers(state, name)]


def end_callers(state: StackState, name: str) -> list[Event]:
    """End the flows that an action is a step of, or they would go on as if it had been done."""
    return [pop(frame.name) for frame in _flows_beneath(state, name)[0]]


def after_ending(state: StackState, name: str) -> Event:
    """Once a frame and its callers have ended, what they had interrupted asks again."""
    covered = [other for other in loops(state) if other != name]
    interrupted = [frame.name for frame in _flows_beneath(state, name)[1]]
    return events.followup([LISTEN, *covered, *interrupted][-1])


def _flows_beneath(state: StackState, name: str) -> tuple[list[Frame], list[Frame]]:
    """An action's callers, and the flows that those have interrupted."""
    beneath = [*takewhile(lambda frame: frame.name != name, state.stack)]
    flows = [*takewhile(lambda frame: frame.kind == FLOW, reversed(beneath))]
    depth = 1 + len([*takewhile(lambda frame: frame.data["called"], flows)])
    return flows[:depth], flows[depth:]


def _uncover(state: StackState) -> Event:
    """Tell Rasa's clients which loop is active once the present one is gone."""
    covered = loops(state)[:-1]
    return events.active_loop(covered[-1] if covered else None)


def _slots_of(name: str, domain: Domain) -> list[str]:
    return domain.forms[name].required_slots if name in domain.forms else []
