"""Run the top flow's steps until one needs an action."""

from bothost import BotError, stack
from bothost.events import LISTEN
from bothost_flows import names, questions
from bothost_flows.definitions import Step, is_final
from bothost_flows.progress import Position, Progress

MAX_STEPS = 1_000
MAX_FRAMES = 50


def next_action(progress: Progress) -> str:
    """Move on, and name the action that must run now."""
    top = progress.frames[-1]
    has_just_asked = top.phase == "asked" and progress.state.latest_action != LISTEN
    if has_just_asked and progress.slots[progress.step_of(top).target] is None:
        return LISTEN
    for _ in range(MAX_STEPS):
        if not progress.frames:
            progress.change(stack.REQUESTED_SLOT, None)
            return names.RESUME if progress.beneath else LISTEN
        if len(progress.frames) > MAX_FRAMES:
            raise BotError(f"Flows are nested more than {MAX_FRAMES} deep.")
        if action := _take_step(progress, top := progress.frames[-1]):
            return action
    raise BotError(f"The flow '{top.flow}' goes round in a circle, at '{top.step}'.")


def _take_step(progress: Progress, frame: Position) -> str | None:
    step = progress.step_of(frame)
    if frame.phase == "new":
        progress.announce(names.STARTED, frame)
        frame.phase = "ready"
    if frame.phase == "done":
        _leave(progress, frame, step)
        return None
    if step.kind == "collect":
        return _collect(progress, frame, step)
    frame.phase = "done"
    match step.kind:
        case "action":
            progress.change(stack.REQUESTED_SLOT, None)
            if is_final(step, progress.catalog.context.blueprint):
                _pass(frame, "", step.id, step.kind)
            return step.target
        case "set_slots":
            for slot, value in step.values.items():
                progress.set(slot, value)
                _pass(frame, slot, step.id, step.kind)
        case "call":
            child = progress.push(step.target)
            child.called, child.corrected = True, frame.corrected
        case "link":
            _finish(progress, frame)
            linked = progress.start(step.target)
            linked.called, linked.context = frame.called, frame.context
    return None


def _collect(progress: Progress, frame: Position, step: Step) -> str | None:
    slot = step.target
    if frame.phase == "ready" and step.ask_before_filling and slot not in frame.corrected:
        progress.change(slot, None)
    if (value := progress.slots[slot]) is None:
        return _ask(progress, frame, step)
    if slot in frame.corrected:
        frame.corrected = [other for other in frame.corrected if other != slot]
    if frame.phase != "validated" and not (value == "" and step.check.get("optional")):
        try:
            # The choices may not have been known yet when the user gave the value.
            if step.choices_slot or step.check:
                check = questions.question_at(progress, frame.flow, step.id).check
                progress.change(slot, value := questions.read(progress, check, value))
            questions.screen(progress, slot, value, step.rejections)
        except questions.Refused as refusal:
            progress.set(slot, None)
            frame.phase = "refused"
            questions.explain(progress, slot, value, refusal)
            return None
        if (validator := f"validate_{slot}") in progress.catalog.context.blueprint.actions:
            frame.phase = "validated"
            return validator
    frame.phase = "done"
    return None


def _ask(progress: Progress, frame: Position, step: Step) -> str:
    slot, action = step.target, step.question
    validation = progress.catalog.validations.get(slot)
    if validation and validation.refill and frame.phase == "refused":
        action = validation.refill
    frame.phase = "asked"
    buttons = questions.buttons_for(progress, frame) if step.has_buttons else None
    frame.offer = {"response": action, "buttons": buttons} if buttons else None
    progress.change(stack.REQUESTED_SLOT, slot)
    return action


def _leave(progress: Progress, frame: Position, step: Step) -> None:
    if step.kind == "collect":
        _pass(frame, step.target, step.id, step.kind)
        frame.offer = None
        if step.title_slot:
            question = questions.question_at(progress, frame.flow, step.id)
            title = questions.title_of(question.check, progress.slots[step.target])
            progress.change(step.title_slot, title)
    target = next(
        branch.target
        for branch in step.next
        if branch.condition is None or progress.holds(branch.condition, frame.context)
    )
    if target != names.END:
        frame.step, frame.phase = target, "ready"
        return
    _finish(progress, frame)
    flow = progress.flows[frame.flow]
    # An answer from documents is a task done, unlike the other patterns.
    if frame.called or (flow.is_pattern and (flow.id != "pattern_search" or progress.frames)):
        return
    if progress.frames:
        announce_return(progress)
    elif flow.run_pattern_completed and not progress.beneath:
        progress.push("pattern_completed", previous_flow_name=progress.title(flow.id))


def announce_return(progress: Progress) -> None:
    """Say that an interrupted flow goes on, if one has come to the top."""
    tasks = progress.tasks()
    if not tasks or tasks[-1][-1] is not progress.frames[-1] or tasks[-1][0].phase == "new":
        return
    progress.announce(names.RESUMED, tasks[-1][0])
    titles = [progress.title(task[0].flow) for task in reversed(tasks)]
    progress.push(
        "pattern_continue_interrupted",
        previous_flow_name=titles[0],
        interrupted_flow_names=titles,
        interrupted_flow_options=", ".join(titles),
        multiple_flows_interrupted=len(titles) > 1,
    )


def _finish(progress: Progress, frame: Position) -> None:
    progress.frames.pop()
    progress.announce(names.COMPLETED, frame)
    if not (frame.called and progress.frames):
        progress.reset(frame.flow, frame.saved)
        return
    parent = progress.frames[-1]
    for slot, _, kind in frame.trail:
        _pass(parent, slot, parent.step, kind)
    parent.corrected = frame.corrected


def _pass(frame: Position, slot: str, step: str, kind: str) -> None:
    """A slot that a loop passes again takes its new place, so the trail does not grow."""
    others = [entry for entry in frame.trail if (entry[0], entry[2]) != (slot, kind)]
    frame.trail = [*others, [slot, step, kind]]
