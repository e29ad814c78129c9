"""What the workbench knows of workflows. Their plugin is imported only for a bot that has one."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, cast

from bothost.jsonio import JsonObject
from bothost.turn import Model
from bothost_workbench.diagrams import workflow_diagram

if TYPE_CHECKING:
    from bothost_workflow.action import WorkflowAction
    from bothost_workflow.run import Run


def workflows_of(model: Model) -> Iterator["WorkflowAction"]:
    for name, spec in model.context.blueprint.actions.items():
        if spec.type == "workflow":
            yield cast("WorkflowAction", model.actions[name])


def watch_workflows(model: Model, note: Callable[[JsonObject], None]) -> None:
    for action in workflows_of(model):
        action.observers.append(partial(_note_run, action, note))


def _note_run(action: "WorkflowAction", note: Callable[[JsonObject], None], run: "Run") -> None:
    from bothost_workflow.values import plain

    note({"name": action.name, "reports": plain(run.reports), **workflow_diagram(action.graph)})
