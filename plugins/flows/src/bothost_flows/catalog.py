"""What follows from a bot's flows, worked out once so that no turn depends on their number."""

from functools import cache

from bothost.commands import FlowInfo, Question
from bothost.domain import Slot
from bothost.parts import Context
from bothost.questions import Check
from bothost_flows.definitions import Flow, Step, Validation, family


class Catalog:
    def __init__(
        self, context: Context, flows: dict[str, Flow], validations: dict[str, Validation]
    ) -> None:
        self.context = context
        self.flows = flows
        self.validations = validations
        self.collected = {s.target for flow in flows.values() for s in flow.of_kind("collect")}
        self.pattern_triggers = {
            intent: flow.id
            for flow in flows.values()
            if flow.is_pattern
            for intent in flow.triggers
        }
        for intent in ("session_start", "restart"):
            if f"pattern_{intent}" in flows:
                self.pattern_triggers[intent] = f"pattern_{intent}"
        self.unavoidable = cache(self._unavoidable)
        self.question = cache(self._question)
        self.info = cache(self._info)
        self.own_slots = cache(self._own_slots)

    def _question(self, flow: str, step_id: str) -> Question:
        step = self.flows[flow].steps[step_id]
        slot = self.context.domain.slots[step.target]
        is_open = slot.type != "list" and any(m["type"] == "from_llm" for m in slot.mappings)
        return Question(step.target, step.description, check_of(slot, step), is_open)

    def _info(self, name: str) -> FlowInfo:
        flow, questions = self.flows[name], dict[str, Question]()
        for member in family(self.flows, name, "call"):
            for step in member.of_kind("collect"):
                questions.setdefault(step.target, self.question(member.id, step.id))
        about = flow.name, flow.description, flow.examples, flow.triggers
        return FlowInfo(name, *about, questions, flow.always_include_in_prompt)

    def _unavoidable(self, name: str, step_id: str) -> list[Step]:
        """The questions that lie on every way to a step."""
        flow = self.flows[name]
        others = (step for step in flow.of_kind("collect") if step.id != step_id)
        return [step for step in others if step_id not in flow.reachable(flow.first.id, step.id)]

    def _own_slots(self, name: str) -> tuple[str, ...]:
        """Those that are reset when it ends."""
        members = family(self.flows, name, "call")
        slots = [step.target for flow in members for step in flow.of_kind("collect")]
        slots += [slot for flow in members for s in flow.of_kind("set_slots") for slot in s.values]
        persisted = {slot for flow in members for slot in flow.persisted_slots}
        steps = (
            s for flow in members for s in flow.of_kind("collect") if s.target not in persisted
        )
        slots += [step.title_slot for step in steps if step.title_slot]
        return tuple(dict.fromkeys(slot for slot in slots if slot not in persisted))


def check_of(slot: Slot, step: Step | None = None) -> Check:
    """The slot's type, and what the step adds to it."""
    implied = Check(type="text") if slot.type == "text" else Check.for_slot(slot)
    if not (step and step.check):
        return implied
    is_typed = step.check.keys() & {"type", "min", "max", "choices"}
    return Check(**({} if is_typed else implied.model_dump(exclude_none=True)) | step.check)
