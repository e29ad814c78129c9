"""What follows from a bot's flows, worked out once so that no turn depends on their number."""

from functools import cache
from typing import Any

from bothost.commands import FlowInfo, Question
from bothost.domain import Slot
from bothost.parts import Context
from bothost.questions import Check
from bothost_flows.definitions import Flow, Step, Validation, family

_CHECK_TYPES = {"text": "text", "bool": "boolean", "float": "number"}


class Catalog:
    def __init__(
        self, context: Context, flows: dict[str, Flow], validations: dict[str, Validation]
    ) -> None:
        self.context = context
        self.flows = flows
        self.validations = validations
        self.collected = {s.target for flow in flows.values() for s in flow.of_kind("collect")}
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

    def _own_slots(self, name: str) -> tuple[str, ...]:
        """Those that are reset when it ends."""
        members = family(self.flows, name, "call")
        slots = [step.target for flow in members for step in flow.of_kind("collect")]
        slots += [slot for flow in members for s in flow.of_kind("set_slots") for slot in s.values]
        persisted = {slot for flow in members for slot in flow.persisted_slots}
        return tuple(dict.fromkeys(slot for slot in slots if slot not in persisted))


def check_of(slot: Slot, step: Step | None = None) -> Check:
    """The slot's type, and what the step adds to it."""
    settings: dict[str, Any] = {"choices": slot.values} if slot.values else {}
    written = step.check if step else {}
    if slot.type in _CHECK_TYPES and not written.keys() & {"min", "max", "choices"}:
        settings["type"] = _CHECK_TYPES[slot.type]
    return Check(**settings | written)
