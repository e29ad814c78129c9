"""What the inspector knows of workflows. Their plugin is imported only for a bot that has one."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from bothost import Turn
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.model import Model
from bothost_workbench.interception import Run, intercept

if TYPE_CHECKING:
    from bothost_workflow.action import WorkflowAction


def workflows_of(model: Model) -> Iterator["WorkflowAction"]:
    for name, spec in model.context.blueprint.actions.items():
        if spec.type == "workflow":
            yield cast("WorkflowAction", model.actions[name])


def watch_workflows(model: Model, note: Callable[[JsonObject], None]) -> None:
    for action in workflows_of(model):
        intercept(action, "run", partial(_debug_run, note=note))


def drawing(action: "WorkflowAction") -> JsonObject:
    from bothost_workflow.graph import INERT

    nodes = [node for node in action.graph.nodes.values() if node.type not in INERT]
    edges = [[node.id, edge.target.id] for node in nodes for edge in node.outgoing]
    for node in nodes:
        inner = [*node.tools, *node.starts]
        edges += ([node.id, other.id] for other in inner)
    return {"nodes": [{"id": node.id, "label": node.name} for node in nodes], "edges": edges}


async def _debug_run(
    action: "WorkflowAction", real: Run, turn: Turn, note: Callable[[JsonObject], None]
) -> Sequence[Event]:
    from bothost_workflow.run import CALLER, Caller
    from bothost_workflow.values import plain

    # A debug run would not ask for required variables, as a user's run does.
    graph, state = action.graph, turn.state
    kept = f"workflow.variable.{action.name}:"
    wanted = [entry for entry in graph.variables if kept + entry["key"] not in state.notes]
    may_ask = any(entry.get("required") for entry in [*wanted, *graph.parameters])
    caller = None if may_ask and state.active_loop != action.name else Caller(debugs=True)
    token = CALLER.set(caller)
    try:
        results = await real(turn)
    finally:
        CALLER.reset(token)
    for run in caller.runs if caller else []:
        note({"name": action.name, "reports": plain(run.reports), **drawing(action)})
    return results
