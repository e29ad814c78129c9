"""Find what is wrong with flows: unknown names, bad conditions, dead ends and unreachable steps."""

from collections.abc import Collection

from bothost.documents import Where, locate
from bothost.hints import did_you_mean
from bothost.project import Project
from bothost_core_dst.layout.references import check_condition
from bothost_core_dst.names import SESSION_START
from bothost_core_dst.responses import placeholders
from bothost_flows.definitions import Flow, Step, family, is_final
from bothost_flows.layout.reader import Written
from bothost_flows.names import END


class Checks:
    def __init__(self, project: Project, flows: dict[str, Flow], unread: Collection[str]) -> None:
        """`unread` are flows with mistakes of their own, which others may still name."""
        self._problems = project.problems
        self._blueprint = project.blueprint
        self._domain = project.blueprint.domain
        self._actions = project.blueprint.actions
        self._flows = flows
        self._flow_names = {*flows, *unread}
        self._entered = {s.target for flow in flows.values() for s in flow.of_kind("call", "link")}

    def check(self, written: Written) -> None:
        flow = written.flow
        self.check_wording(written)
        for step in flow.steps.values():
            self._check_step(written, step, written.places[step.id])
        for slot in flow.persisted_slots:
            where = locate(written.body, "persisted_slots") or written.where
            self._require("slot", slot, self._domain.slots, where)
        if flow.guard is False and flow.id not in self._entered:
            message = f"Nothing can start '{flow.id}': no flow calls it or links to it."
            self._problems.note(written.where, message)
        ids = [END, *flow.steps]
        if all([self._require("step", name, ids, where) for name, where in written.jumps]):  # noqa: C419
            self._check_paths(written)

    def check_wording(self, written: Written) -> None:
        for text, where in written.conditions:
            check_condition(text, where, self._domain, self._problems)
        for name, where in written.responses:
            self._require("response", name, self._domain.responses, where)
            for variation in self._domain.responses.get(name, ()):
                if isinstance(condition := variation.get("condition"), str):
                    check_condition(condition, where, self._domain, self._problems)
                for slot in {*placeholders(variation)} - {"value"} - self._domain.slots.keys():
                    hint = did_you_mean(slot, self._domain.slots, "Add it under 'slots:'.")
                    self._problems.warning(where, f"There is no slot for {{{slot}}}. {hint}")

    def _require(self, kind: str, name: str, known: Collection[str], where: Where | None) -> bool:
        if name not in known:
            advice = "Give a step that 'id'." if kind == "step" else f"Add it under '{kind}s:'."
            hint = did_you_mean(name, known, advice)
            self._problems.error(where, f"The {kind} '{name}' is not defined. {hint}")
        return name in known

    def _check_step(self, written: Written, step: Step, where: Where | None) -> None:
        name, target = written.flow.id, step.target
        for slot in [*step.values, *filter(None, [step.choices_slot])]:
            self._require("slot", slot, self._domain.slots, where)
        for slot in [*step.values, *([target] if step.kind == "collect" else [])]:
            if slot in self._domain.slots and self._domain.slots[slot].claim:
                self._problems.error(where, f"Only its claim can fill '{slot}', and no step.")
        if step.kind == "action":
            kind = "response" if target.startswith("utter_") else "action"
            self._require(kind, target, self._actions, where)
            if target == "action_hangup":
                self._problems.warning(where, "Voice is not supported, so this does nothing.")
            self._note_if_final(written.flow, step, where)
            opens = (
                written.flow.is_pattern and step is written.flow.first and target == SESSION_START
            )
            is_last = all(branch.target == END for branch in step.next)
            if target in (SESSION_START, "action_restart") and not (opens or is_last):
                self._problems.warning(where, "This ends every flow, so no step after it runs.")
        elif step.kind == "collect" and self._require("slot", target, self._domain.slots, where):
            self._check_question(written, step, where)
        elif step.kind == "call" and target not in self._flow_names:
            hint = did_you_mean(target, self._flows, "Sub-agents are not supported.")
            self._problems.error(where, f"The flow '{target}' is not defined. {hint}")
        elif step.kind == "call" and target in self._flows:
            if any(flow.id == name for flow in family(self._flows, target, "call")):
                self._problems.error(where, f"'{name}' would call itself. Jump back with 'next'.")
        elif step.kind == "link":
            self._require("flow", target, self._flow_names, where)
            if target == name:
                self._problems.error(where, "A flow cannot link to itself. Jump back with 'next'.")

    def _note_if_final(self, flow: Flow, step: Step, where: Where | None) -> None:
        if step.repeatable is not None or not is_final(step, self._blueprint):
            return
        questions, ahead = [s.id for s in flow.of_kind("collect", "call")], flow.reachable(step.id)
        if ahead & {*questions} and any(step.id in flow.reachable(name) for name in questions):
            self._problems.note(
                where,
                f"Once '{step.target}' has run, earlier answers cannot be corrected. "
                "If it can safely run again, add 'repeatable: true'.",
            )

    def _check_question(self, written: Written, step: Step, where: Where | None) -> None:
        slot, item = step.target, written.steps[step.id]
        response, action = f"utter_ask_{slot}", f"action_ask_{slot}"
        if step.question == action and response in self._domain.responses:
            self._problems.error(where, f"Both '{response}' and '{action}' would ask. Keep one.")
        elif "utter" in item:
            self._require("response", step.question, self._actions, locate(item, "utter"))
        elif step.question not in self._actions:
            message = f"There is no question for '{slot}'. Add 'ask:' here, or '{response}'."
            is_filled = self._domain.slots[slot].initial_value is not None
            (self._problems.warning if is_filled else self._problems.error)(where, message)

    def _check_paths(self, written: Written) -> None:
        flow = written.flow
        reached = flow.reachable(flow.first.id)
        unreached = [name for name in flow.steps if name not in reached]
        # Of a row of them, the first is enough.
        led_to = {b.target for name in unreached for b in flow.steps[name].next if b.target != name}
        for name in [name for name in unreached if name not in led_to] or unreached[:1]:
            self._problems.warning(written.places[name], "No step leads to this one.")
        for name in (name for name in flow.steps if name in reached):
            if END not in (circle := flow.reachable(name)):
                steps = [flow.steps[other] for other in circle]
                waits = any(s.ask_before_filling or s.kind in ("set_slots", "call") for s in steps)
                report = self._problems.warning if waits else self._problems.error
                message = f"This is a dead end: from here on, '{flow.id}' can never finish."
                report(written.places[name], message)
                break
