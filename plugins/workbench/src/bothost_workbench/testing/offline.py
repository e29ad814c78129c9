"""Run a part for real, and stop it at the point where it would reach outside the bot."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

from bothost.turn import Model
from bothost_workbench.workflows import workflows_of

P = ParamSpec("P")
T = TypeVar("T")

STOPPABLE_ACTIONS = {
    *("workflow", "knowledge_answer", "knowledge_search"),
    *("llm_form", "llm_question", "llm_confirmation", "llm_execute", "llm_reply", "llm_fallback"),
}
"""These reach outside only through a chat model, an executer or a workflow's node."""

# Listing the safe types, and not the others, covers the nodes of plugins yet to be written.
_INNER_NODES = {
    *("workflowStart", "questionInput", "historyNode", "answerNode", "textEditor", "code"),
    *("variableUpdate", "customFeedback", "handoff", "ifElseNode", "userSelect", "formInput"),
    *("loop", "parallelRun", "loopRun", "loopStart", "loopRunStart", "loopEnd", "loopRunBreak"),
    *("pluginInput", "pluginOutput", "datasetSearchNode", "datasetConcatNode"),
}

_IS_OFFLINE = ContextVar("workbench_offline", default=False)


class ReachesOutside(BaseException):
    """Like a cancellation, this is no failure of the part's, and passes its handlers."""


@contextmanager
def offline(is_on: bool = True) -> Iterator[None]:
    token = _IS_OFFLINE.set(is_on)
    try:
        yield
    finally:
        _IS_OFFLINE.reset(token)


def stop_if_offline(what: str) -> None:
    if _IS_OFFLINE.get():
        raise ReachesOutside(what)


def guard_exits(model: Model) -> None:
    """Make executers and nodes stop when offline. An interceptor does so for chat models."""
    for executer in model.context.services("executers").values():
        executer.execute = _guarded("its executer", executer.execute)
    for action in workflows_of(model):
        graphs: list[Any] = [action.graph, *action.children.values()]
        for node in (node for graph in graphs for node in graph.nodes.values()):
            if (
                node.handler
                and node.type not in _INNER_NODES
                and node.plugin not in action.children
            ):
                node.handler = _guarded(f"the node '{node.name}'", node.handler)


def _guarded(what: str, call: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T]]:
    async def guarded(*arguments: P.args, **options: P.kwargs) -> T:
        stop_if_offline(what)
        return await call(*arguments, **options)

    return guarded
