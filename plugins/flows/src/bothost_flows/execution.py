"""Carry out a message's commands, in an order that does not depend on how they were listed."""

from collections.abc import Sequence
from typing import Any

from bothost import events
from bothost.commands import (
    CancelFlow,
    Chitchat,
    Clarify,
    Command,
    GoBack,
    HumanHandoff,
    Question,
    Repeat,
    Search,
    SetSlot,
    SkipQuestion,
    Source,
    StartFlow,
)
from bothost.masking import HIDDEN
from bothost_flows import names, questions
from bothost_flows.catalog import check_of
from bothost_flows.definitions import Rejection, family
from bothost_flows.progress import Position, Progress, answered, earliest
from bothost_flows.steps import announce_return

MAX_STARTS = 5
MAX_OPTIONS = 5
_PATTERNS: dict[type, str] = {
    HumanHandoff: "pattern_human_handoff",
    Search: "pattern_search",
    Repeat: "pattern_repeat_bot_messages",
}

Sourced = tuple[Command, Source]


class Execution:
    def __init__(self, progress: Progress, commands: Sequence[Sourced], is_offered: bool) -> None:
        """`is_offered`: the message is a payload that one of the bot's buttons had."""
        self._progress = progress
        self._catalog = progress.catalog
        self._is_offered = is_offered
        self._asking = progress.frames[-1] if progress.frames else None
        self._question = questions.pending_question(progress)
        self._commands = self._without_distractions(commands)
        self._remarks: list[Position] = []
        """Patterns, in the order in which they are to run."""
        self._has_acted = False

    def run(self) -> bool:
        """Return whether the commands came to anything."""
        progress, kinds = self._progress, {type(command) for command, _ in self._commands}
        if CancelFlow in kinds:
            self._cancel()
        if StartFlow in kinds:
            self._start([c.flow for c, _ in self._commands if isinstance(c, StartFlow)])
        if CancelFlow in kinds and self._has_acted:
            announce_return(progress)
        if SetSlot in kinds:
            self._set_slots()
        if GoBack in kinds and not self._has_acted:
            self._go_back()
        if SkipQuestion in kinds and not self._has_acted:
            self._skip()
        for kind, pattern in _PATTERNS.items():
            if kind in kinds:
                self._remark(pattern)
        for command, _ in self._commands:
            if not (self._has_acted or self._remarks):
                self._as_last_resort(command)
        progress.frames += reversed(self._remarks)
        return self._has_acted or bool(self._remarks)

    def _without_distractions(self, commands: Sequence[Sourced]) -> Sequence[Sourced]:
        """With `force_slot_filling`, the answer alone counts. Without one, the user may leave."""
        if not (self._question and self._asking):
            return commands
        if not self._progress.step_of(self._asking).force_slot_filling:
            return commands
        slot = self._question.slot
        answers = [c for c in commands if isinstance(c[0], SetSlot) and c[0].name == slot]
        exits = [c for c in commands if isinstance(c[0], CancelFlow | HumanHandoff)]
        text = self._progress.state.latest_message.get("text") or "/"
        return answers or exits or ([] if text[0] == "/" else [(SetSlot(slot, text), "text")])

    def _remark(self, pattern: str, **context: Any) -> Position:
        self._progress.push(pattern, **context)
        self._remarks.append(self._progress.frames.pop())
        return self._remarks[-1]

    def _leaves_it_to(self, pattern: str, action: str) -> bool:
        """Whether a pattern decides for itself if and when its action is to run."""
        flow = self._progress.flows[pattern]
        return flow.first.target != action and any(s.target == action for s in flow.steps.values())

    def _drop_patterns(self) -> None:
        """The user has moved on from what a pattern was asking."""
        progress = self._progress
        while progress.frames and progress.flows[progress.groups()[-1][0].flow].is_pattern:
            progress.cancel(progress.groups()[-1])
            self._has_acted = True

    def _cancel(self) -> None:
        progress = self._progress
        self._drop_patterns()
        if not (tasks := progress.tasks()):
            if self._has_acted:
                self._say("cancelled")
            return
        name = tasks[-1][0].flow
        pattern = self._remark("pattern_cancel_flow", canceled_name=progress.title(name))
        if self._leaves_it_to(pattern.flow, names.CANCEL):
            pattern.context = {**pattern.context, "canceled_flow": name}
        else:
            progress.cancel(tasks[-1])
            self._has_acted = True

    def _start(self, wanted: list[str]) -> None:
        progress = self._progress
        allowed = [n for n in dict.fromkeys(wanted) if progress.task(n) or progress.can_start(n)]
        if not allowed:
            return
        self._drop_patterns()
        self._has_acted = True
        active = next(reversed(progress.tasks()), None)
        for name in reversed(allowed[:MAX_STARTS]):
            progress.bring_forward(progress.task(name) or [progress.start(name)])
        if active is None or active[0].flow in allowed:
            return
        name, step = allowed[0], progress.step_of(active[-1])
        rules = [r for r in (step.digressions, progress.flows[active[0].flow].digressions) if r]
        is_blocked = any(_covers(rule.blocked, name) for rule in rules)
        if is_blocked or any(_covers(rule.confirmed, name) for rule in rules):
            progress.bring_forward(active)
            self._remark(
                "pattern_handle_digressions",
                is_blocked=is_blocked,
                interrupting_flow_id=name,
                interrupting_flow_name=progress.title(name),
                interrupted_flow_name=progress.title(active[0].flow),
            )
        else:
            progress.announce(names.INTERRUPTED, active[0])

    def _set_slots(self) -> None:
        progress, corrections, seen = self._progress, dict[str, Any](), dict[str, Source]()
        is_too_late = False
        for command, source in self._commands:
            if not isinstance(command, SetSlot) or seen.setdefault(command.name, source) != source:
                continue
            slot, value = command.name, command.value
            group, question = self._owner(slot)
            if not self._may_set(command, source, question):
                continue
            self._has_acted = True
            old, is_passed = progress.slots[slot], earliest(group, {slot: value}) is not None
            is_asked = self._is_asked(slot)
            try:
                value = self._read(slot, value, question, group if is_passed else [])
            except questions.Refused as refusal:
                questions.explain(progress, slot, value, refusal)
                self._remarks.append(progress.frames.pop())
                if is_asked:
                    progress.frames[-1].phase = "refused"
                continue
            is_under_way = bool(group) and group[0].phase != "new"
            was_given = old not in (None, self._catalog.context.domain.slots[slot].initial_value)
            is_correction = slot in group[-1].corrected if is_asked else is_passed or was_given
            if value != old and is_passed and not is_asked and progress.is_settled(slot):
                is_too_late = True
            elif value != old and is_under_way and is_correction:
                corrections[slot] = value
            elif value != old or is_asked:
                progress.set(slot, value)
        if is_too_late:
            self._say("already_done")
        if corrections:
            self._correct(corrections)

    def _say(self, key: str) -> None:
        self._progress.add(events.bot(self._catalog.context.language.message(key)))

    def _is_asked(self, slot: str) -> bool:
        frames, question = self._progress.frames, self._question
        return bool(question and question.slot == slot and frames and frames[-1] is self._asking)

    def _owner(self, slot: str) -> tuple[list[Position], Question | None]:
        """The topmost flow that collects a slot, and its question."""
        for group in reversed(self._progress.groups()):
            if self._is_asked(slot):
                return group, self._question
            for frame in group:  # a called flow may have linked to another
                if question := self._catalog.info(frame.flow).questions.get(slot):
                    return group, question
        return [], None

    def _may_set(self, command: SetSlot, source: Source, question: Question | None) -> bool:
        slot = self._catalog.context.domain.slots.get(command.name)
        if slot is None or slot.claim or (slot.secret and HIDDEN in str(command.value)):
            return False
        if question is None:
            # An old button must not leave an answer behind for a flow that starts later.
            is_the_bots = source == "nlu" or (source == "payload" and self._is_offered)
            return is_the_bots and command.name not in self._catalog.collected
        if source != "text":
            return True
        if not question.is_open:
            offered = map(str, questions.offered_values(question))
            return str(command.value).casefold() in map(str.casefold, offered)
        if self._progress.slots[command.name] is None:
            return True
        is_from_nlu = any(m["type"] in ("from_entity", "from_intent") for m in slot.mappings)
        return not is_from_nlu or any(m.get("allow_nlu_correction") for m in slot.mappings)

    def _read(
        self, slot: str, value: Any, question: Question | None, passed: list[Position]
    ) -> Any:
        """A correction must also meet the step that has accepted the old value."""
        if value is None:
            return None
        progress, rejections = self._progress, list[Rejection]()
        check = question.check if question else check_of(self._catalog.context.domain.slots[slot])
        for flow in family(progress.flows, passed[0].flow, "call") if passed else ():
            for step in flow.of_kind("collect"):
                if step.target == slot and not self._is_asked(slot):
                    check = questions.question_at(progress, flow.id, step.id).check
                    rejections += step.rejections
        value = questions.read(progress, check, value)
        questions.screen(progress, slot, value, rejections)
        return value

    def _correct(self, values: dict[str, Any]) -> None:
        progress, declared = self._progress, self._catalog.context.domain.slots
        shown = [
            self._as_shown(slot, value)
            for slot, value in values.items()
            if value is not None and type(value) is not bool and not declared[slot].secret
        ]
        context = {
            "corrected_slots": values,
            "corrected_values": ", ".join(shown),
            "is_reset_only": all(value is None for value in values.values()),
        }
        for task in progress.tasks():
            if found := earliest(task, values):
                frame = task[found[0]]
                context |= {"reset_flow_id": frame.flow, "reset_step_id": frame.trail[found[1]][1]}
        is_pending = self._leaves_it_to("pattern_correction", names.CORRECT)
        self._remark("pattern_correction", **context, is_pending=is_pending)
        if not is_pending:
            progress.correct(values)

    def _as_shown(self, slot: str, value: Any) -> str:
        for frame in self._progress.frames:
            for step in self._progress.flows[frame.flow].of_kind("collect"):
                if step.target == slot and step.choices_slot:
                    question = questions.question_at(self._progress, frame.flow, step.id)
                    return questions.title_of(question.check, value)
        return str(value)

    def _go_back(self) -> None:
        progress = self._progress
        if not (tasks := progress.tasks()):
            return
        self._drop_patterns()
        self._has_acted = True
        if not (previous := answered(tasks[-1])[-1:]):
            self._say("cannot_go_back")
        elif progress.is_settled(previous[0]):
            self._say("already_done")
        else:
            progress.correct(dict.fromkeys(previous))
            progress.frames[-1].corrected = []  # the new answer needs no remark

    def _skip(self) -> None:
        if self._asking and self._question:
            if self._question.check.optional:
                self._progress.set(self._question.slot, "")
                self._has_acted = True
            else:
                self._remark("pattern_skip_question")

    def _as_last_resort(self, command: Command) -> None:
        progress = self._progress
        match command:
            case Clarify(options):
                flows = [n for n in dict.fromkeys(options) if progress.can_start(n)][:MAX_OPTIONS]
                titles = [progress.title(name) for name in flows]
                pattern = self._remark(
                    "pattern_clarification",
                    flows=flows,
                    names=titles,
                    clarification_options=", ".join(titles),
                )
                buttons = [
                    {"title": title, "payload": f"/StartFlow({name})"}
                    for name, title in zip(flows, titles, strict=True)
                ]
                pattern.offer = {"response": "utter_clarification_options_rasa", "buttons": buttons}
            case Chitchat():
                self._remark("pattern_chitchat", reason="cannot_handle_chitchat")


def _covers(rule: bool | list[str], flow: str) -> bool:
    return rule if isinstance(rule, bool) else flow in rule
