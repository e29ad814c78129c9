"""A working copy of the flows on the stack and of the slots, and the events that it comes to."""

from collections import ChainMap
from collections.abc import Container, Mapping
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict

from bothost import State, events, stack
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost_core_dst.conditions import parse_condition
from bothost_core_dst.responses import language_of
from bothost_flows import names
from bothost_flows.catalog import Catalog
from bothost_flows.definitions import Flow, Step

Phase = Literal["new", "ready", "open", "asked", "refused", "validated", "done"]
"""`new`: the flow has not begun. `ready`: the step has not. `open`: its question is to be asked."""


class Position(Struct):
    """The data of a flow's frame. Its values are replaced, never changed: old states share them."""

    flow: str
    step: str
    phase: Phase = "new"
    called: bool = False
    """It belongs to the frame beneath it, and they are cancelled together."""
    trail: list[list[str]] = []
    """Each slot that it has passed, with the step and that step's kind, the latest last.

    The last action that must not run again is among them, with no slot."""
    context: JsonObject = {}
    saved: JsonObject = {}
    """The values that interrupted flows had in the slots that this one shares with them."""
    corrected: list[str] = []
    """Slots that the user has corrected, until it is past them again."""
    offer: JsonObject | None = None
    """The `buttons` that go with a `response`."""


class Progress:
    def __init__(self, catalog: Catalog, state: State) -> None:
        self.catalog = catalog
        self.flows = catalog.flows
        self.state = state
        self.slots = ChainMap[str, Any]({}, state.slots)  # type: ignore[arg-type]
        frames = state.stack
        start = len(frames)
        while start and frames[start - 1].kind == stack.FLOW:
            start -= 1
        self.beneath = frames[:start]
        """Frames of other kinds, and whatever they cover."""
        self._covered = [f.data["flow"] for f in self.beneath if f.kind == stack.FLOW]
        self._stored = [frame.data for frame in frames[start:]]
        self.frames = [Position(**data) for data in self._stored]
        self._events: list[Event] = []

    def events(self) -> list[Event]:
        """All that has changed."""
        old, new = self._stored, [asdict(frame) for frame in self.frames]
        same = 0
        while same < min(len(old), len(new)) and old[same] == new[same]:
            same += 1
        is_updated = same < min(len(old), len(new)) and old[same]["flow"] == new[same]["flow"]
        changes = [stack.pop(names.RESUME)] * (len(old) - same - is_updated)
        if is_updated:
            fields = {key: value for key, value in new[same].items() if value != old[same][key]}
            changes.append(stack.update(names.RESUME, **fields))
        changes += (stack.push(stack.FLOW, names.RESUME, **d) for d in new[same + is_updated :])
        if changes[is_updated:]:
            self.note_open(self._under_way())
        return [*self._events, *changes]

    def _under_way(self) -> list[str]:
        roots = [*self._covered, *(group[0].flow for group in self.groups())]
        return [name for name in roots if name in self.flows]

    def _slots_in_use(self) -> Container[str]:
        return {slot for name in self._under_way() for slot in self.catalog.own_slots(name)}

    def note_open(self, flows: list[str]) -> None:
        flows = [name for name in flows if self.catalog.own_slots(name)]
        if flows != self.state.notes.get(names.OPEN, {}).get("flows", []):
            self.add({"event": names.OPEN, "flows": flows, "lasting": True})

    def add(self, *more: Event) -> None:
        self._events += more

    def set(self, slot: str, value: Any) -> None:
        self.slots[slot] = value
        self.add(events.slot(slot, value))

    def change(self, slot: str, value: Any) -> None:
        """Like `set`, with no event if nothing changes."""
        if self.slots.get(slot) != value:
            self.set(slot, value)

    def announce(self, kind: str, frame: Position) -> None:
        self.add({"event": kind, "flow": frame.flow, "step": frame.step})

    def holds(self, condition: str | bool, context: Mapping[str, Any] | None = None) -> bool:
        if isinstance(condition, bool):
            return condition
        return parse_condition(condition).holds(self.slots, context or {})

    def can_start(self, name: str) -> bool:
        flow = self.flows.get(name)
        if flow is None or flow.is_pattern or name in self._covered:
            return False
        is_reserved = flow.triggers and all(i.startswith("EXTERNAL_") for i in flow.triggers)
        if is_reserved and self.state.latest_message["intent"].get("name") not in flow.triggers:
            return False
        return self.holds(flow.guard)

    def step_of(self, frame: Position) -> Step:
        return self.flows[frame.flow].steps[frame.step]

    def title(self, name: str) -> str:
        flow = self.flows[name]
        return flow.translated_names.get(language_of(self.slots), flow.name)

    def tasks(self) -> list[list[Position]]:
        """Each flow that is no pattern, with the flows that it has called. The active one last."""
        return [g for g in self.groups() if not self.flows[g[0].flow].is_pattern]

    def groups(self) -> list[list[Position]]:
        groups: list[list[Position]] = []
        for frame in self.frames:
            if not (frame.called and groups):
                groups.append([])
            groups[-1].append(frame)
        return groups

    def task(self, name: str | None) -> list[Position] | None:
        return next((task for task in reversed(self.tasks()) if task[0].flow == name), None)

    def push(self, name: str, **context: Any) -> Position:
        flow: Flow = self.flows[name]
        frame = Position(name, flow.first.id, context=context)
        self.frames.append(frame)
        return frame

    def start(self, name: str) -> Position:
        """Push a flow that is nobody's child."""
        own, shared = self.catalog.own_slots, self._slots_in_use()
        frame = self.push(name)
        frame.saved = {slot: self.slots[slot] for slot in own(name) if slot in shared}
        return frame

    def remove(self, frames: list[Position]) -> None:
        gone = set(map(id, frames))
        self.frames = [frame for frame in self.frames if id(frame) not in gone]

    def bring_forward(self, task: list[Position]) -> None:
        self.remove(task)
        self.frames += task

    def cancel(self, group: list[Position]) -> None:
        self.remove(group)
        for frame in reversed(group):
            self.announce(names.CANCELLED, frame)
        self.reset(group[0].flow, group[0].saved)

    def reset(self, name: str, saved: Mapping[str, Any]) -> None:
        """Put back the slots of a flow that has left the stack."""
        own, declared = self.catalog.own_slots, self.catalog.context.domain.slots
        shared = self._slots_in_use()
        for slot in own(name):
            if slot not in shared:
                self.change(slot, declared[slot].initial_value)
            elif slot in saved:
                self.change(slot, saved[slot])

    def is_settled(self, slot: str) -> bool:
        """Whether going back to its question would lead through an action that is final."""
        for task in reversed(self.tasks()):
            if found := earliest(task, [slot]):
                trail = task[found[0]].trail
                step = trail[found[1]][1]
                # A called flow is run again from its start.
                again = [entry for entry in trail if entry[1] == step] + trail[found[1] :]
                again += (entry for frame in task[found[0] + 1 :] for entry in frame.trail)
                return any(kind == "action" for _, _, kind in again)
            if slot in self.catalog.info(task[0].flow).questions:
                break
        return False

    def correct(self, values: Mapping[str, Any]) -> None:
        """Set slots, and take the flows that have passed them back to the earliest."""
        unclaimed = set(values)
        for task in reversed(self.tasks()):
            # An interrupted flow gets its own value of a shared slot back.
            own = unclaimed.intersection(self.catalog.info(task[0].flow).questions)
            found = earliest(task, unclaimed)
            unclaimed -= own
            if found:
                depth, at = found
                frame = task[depth]
                self.remove(task[depth + 1 :])
                # What the abandoned way has set would steer the new one.
                earlier = {slot for slot, _, _ in frame.trail[:at]}
                for slot, _, kind in frame.trail[at:]:
                    if kind == "set_slots" and slot not in earlier:
                        self.change(slot, self.catalog.context.domain.slots[slot].initial_value)
                frame.step, frame.phase = frame.trail[at][1], "ready"
                frame.trail = frame.trail[:at]
                frame.corrected = list(values)
        for slot, value in values.items():
            self.set(slot, value)


def earliest(task: list[Position], slots: Container[str]) -> tuple[int, int] | None:
    """The frame and the place in its trail at which one of these slots was first collected."""
    for depth, frame in enumerate(task):
        for at, (slot, _, kind) in enumerate(frame.trail):
            if kind == "collect" and slot in slots:
                return depth, at
    return None


def answered(task: list[Position]) -> list[str]:
    return [slot for frame in task for slot, _, kind in frame.trail if kind == "collect"]
