"""How far a visitor got in each flow, form and workflow."""

from collections.abc import Callable, Container
from dataclasses import dataclass

from bothost import stack
from bothost.events import Event

SEPARATOR = "\n"
"""In a label, between a flow and one of its questions."""
_WORKFLOW = "{} (workflow)"
"""A flow may have the same name."""


@dataclass
class _Run:
    position: int
    question: str = ""
    is_answered: bool = True
    is_suspended: bool = False
    asked: frozenset[str] = frozenset()


class FlowProgress:
    def __init__(self, add: Callable[[str, str, int], None], forms: Container[str]) -> None:
        self._add, self._forms = add, forms
        self._runs: dict[str, _Run] = {}
        """The one that is asking comes last."""
        self._form: str | None = None
        self._action: str | None = None
        self._is_flows_step = False
        """Whether a flow chose that action."""
        self._is_early = False
        """Whether a workflow's last words were an aside, such as an apology or a cancellation."""

    def see(self, position: int, event: Event) -> None:
        kind, name = event["event"], event.get("name")
        if kind == "action":
            self._action, self._is_early = name, False
            self._is_flows_step = event.get("policy") == "FlowPolicy"
        elif kind == "bot":
            self._is_early = "workflow" in (event.get("metadata") or {})
        elif kind in (stack.PUSH, stack.UPDATE) and "step_name" in event["data"]:
            self._see_pause(position, event["name"], event["data"]["step_name"])
        elif kind == stack.POP and _WORKFLOW.format(name) in self._runs:
            self._see_workflow_end(position, event["name"])
        elif kind == "slot" and self._runs:
            self._see_slot(position, event["name"], event.get("value"))
        elif kind == "active_loop":
            self._see_loop(position, name)
        elif kind == stack.UPDATE and event.get("suspended") and name in self._runs:
            self._runs[name].is_suspended = True
        elif kind in ("restart", "session_started"):
            self.leave_all()
        elif kind.startswith("flows.") and not event.get("flow", "pattern_").startswith("pattern_"):
            self._see_flow(position, kind, event["flow"])

    def leave_all(self) -> None:
        for name in list(self._runs):
            self._leave(name)
        self._form = None

    def _see_flow(self, position: int, kind: str, name: str) -> None:
        if kind in ("flows.started", "flows.cancelled") and name in self._runs:
            self._leave(name)
        if kind in ("flows.started", "flows.resumed"):
            self._enter(position, name)
        elif kind == "flows.completed":
            self._enter(position, name)  # it may have begun in an earlier visit
            self._complete(position, name)

    def _see_loop(self, position: int, name: str | None) -> None:
        """A form that is cancelled ends as a finished one does, but without its last answer."""
        form, self._form = self._form, name if name in self._forms else None
        if form and form != name and not (run := self._runs[form]).is_suspended:
            if self._action == form and run.is_answered:
                self._complete(position, form)
            elif name is None:
                self._leave(form)
        if self._form:
            self._enter(position, self._form)

    def _see_slot(self, position: int, slot: str, value: object) -> None:
        name, run = next(reversed(self._runs.items()))
        if slot == run.question:
            run.is_answered = value is not None
        elif slot == stack.REQUESTED_SLOT and isinstance(value, str):
            self._ask(position, name, value)

    def _see_pause(self, position: int, workflow: str, step: str) -> None:
        """To a flow, a workflow that it runs is one question."""
        name = _WORKFLOW.format(workflow)
        if self._is_flows_step and self._runs and name not in self._runs:
            self._ask(position, next(reversed(self._runs)), name)
        self._enter(position, name)
        self._ask(position, name, step)

    def _see_workflow_end(self, position: int, workflow: str) -> None:
        if self._action == workflow and not self._is_early:
            self._complete(position, _WORKFLOW.format(workflow))
        else:
            self._leave(_WORKFLOW.format(workflow))

    def _ask(self, position: int, name: str, question: str) -> None:
        run = self._runs[name]
        run.position, run.question, run.is_answered = position, question, False
        if question not in run.asked:
            run.asked |= {question}
            self._add("asked", f"{name}{SEPARATOR}{question}", position)

    def _enter(self, position: int, name: str) -> None:
        if name not in self._runs:
            self._add("started", name, position)
        run = self._runs[name] = self._runs.pop(name, _Run(position))
        run.is_suspended = False

    def _complete(self, position: int, name: str) -> None:
        del self._runs[name]
        self._add("completed", name, position)

    def _leave(self, name: str) -> None:
        run = self._runs.pop(name)
        self._add("left", f"{name}{SEPARATOR}{run.question}", run.position)
