"""Bring a conversation up to date with flows that have changed or vanished since its last turn."""

from bothost import stack
from bothost_flows import names
from bothost_flows.progress import Position, Progress


def catch_up(progress: Progress) -> bool:
    """Return whether the question that the message answers is gone."""
    _reset_abandoned(progress)
    top = progress.frames[-1] if progress.frames else None
    for group in progress.groups():
        if all(_fits(progress, frame, frame is top) for frame in group):
            continue
        if group[0].flow in progress.flows:
            progress.cancel(group)
        else:
            progress.remove(group)
            for slot, _, _ in (entry for frame in group for entry in frame.trail):
                if declared := progress.catalog.context.domain.slots.get(slot):
                    progress.change(slot, declared.initial_value)
    is_lost = top is not None and not (progress.frames and progress.frames[-1] is top)
    if is_lost:
        progress.push("pattern_code_change")
    return is_lost


def ask_added_question(progress: Progress) -> None:
    """Go back to a question that was put in before the one that the user has reached.

    If that would run an action a second time, the flow ends instead.
    """
    frame = progress.frames[-1] if progress.frames else None
    if frame is None or frame.phase != "asked":
        return
    flow, passed = progress.flows[frame.flow], {slot for slot, _, _ in frame.trail}
    for step in progress.catalog.unavoidable(flow.id, frame.step):
        if step.target in passed or progress.slots[step.target] is not None:
            continue
        ahead = (flow.steps.get(name) for name in flow.reachable(step.id, frame.step))
        between = [s for s in ahead if s and frame.step in flow.reachable(s.id)]
        responses = progress.catalog.context.domain.responses
        if any(s.kind in ("action", "call") and s.target not in responses for s in between):
            progress.cancel(progress.groups()[-1])
            progress.push("pattern_code_change")
        else:
            frame.step, frame.phase = step.id, "ready"
        return


def _reset_abandoned(progress: Progress) -> None:
    """A new session or a handoff ends flows, but keeps the slots."""
    noted = progress.state.notes.get(names.OPEN, {}).get("flows", ())
    running = [f.data["flow"] for f in progress.state.stack if f.kind == stack.FLOW]
    if abandoned := [name for name in noted if name not in running]:
        for name in progress.flows.keys() & abandoned:
            progress.reset(name, {})
        progress.note_open([name for name in running if name in progress.flows])


def _fits(progress: Progress, frame: Position, is_top: bool) -> bool:
    flow = progress.flows.get(frame.flow)
    if flow is None:
        return False
    if frame.phase == "new":
        frame.step = flow.first.id
    if (step := flow.steps.get(frame.step)) is None:
        return False
    frame.trail = [entry for entry in frame.trail if entry[1] in flow.steps]
    if frame.phase in ("new", "ready", "done"):
        return True
    is_same = not is_top or progress.slots.get(stack.REQUESTED_SLOT) in (None, step.target)
    return step.kind == "collect" and is_same
