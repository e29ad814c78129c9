"""What the inspector knows of workflows. Their plugin is imported only for a bot that has one."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, cast

from bothost.jsonio import JsonObject
from bothost.turn import Model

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


def drawing(action: "WorkflowAction") -> JsonObject:
    from bothost_workflow.graph import NO_OPS

    nodes = [node for node in action.graph.nodes.values() if node.type not in NO_OPS]
    edges = [[node.id, edge.target.id] for node in nodes for edge in node.outgoing]
    for node in nodes:
        inner = [*node.tools, *node.starts]
        edges += ([node.id, other.id] for other in inner)
    return {"nodes": [{"id": node.id, "label": node.name} for node in nodes], "edges": edges}


def _note_run(action: "WorkflowAction", note: Callable[[JsonObject], None], run: "Run") -> None:
    from bothost_workflow.values import plain

    note({"name": action.name, "reports": plain(run.reports), **drawing(action)})
