"""One pass over a graph: run the nodes that are ready, side by side, until none is left."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Container, Iterable
from typing import Any

from bothost import BotError
from bothost.errors import StoreUnavailable
from bothost.jsonio import JsonObject
from bothost.services.chat import ChatFailed
from bothost.threads import cancel_all
from bothost_workflow.call import Call, Failure, FlowState, Pause
from bothost_workflow.graph import Node
from bothost_workflow.run import Budget, Halt
from bothost_workflow.scope import Scope
from bothost_workflow.values import UNSET

NODES_AT_ONCE = 10
MAX_DEPTH = 20
STEPS_BETWEEN_YIELDS = 200
_REPEATABLE = {
    *("workflowStart", "answerNode", "textEditor", "ifElseNode", "emptyNode", "code", "readFiles"),
    *("chatNode", "classifyQuestion", "contentExtract", "datasetSearchNode"),
    *("userSelect", "formInput", "cfr", "datasetConcatNode", "variableUpdate"),
    *("loop", "loopStart", "loopEnd", "parallelRun", "loopRun", "loopRunStart", "loopRunBreak"),
    *("tools", "toolParams", "stopTool", "pluginInput", "pluginOutput"),
}
"""They change nothing outside the conversation. The nodes that they run count for themselves."""

logger = logging.getLogger("bothost")


class Flow(FlowState, ABC):
    """Subclasses say what makes a node ready. A loop's pass or a tool call is a flow of its own."""

    def __init__(self, scope: Scope, budget: Budget, depth: int = 0) -> None:
        if depth > MAX_DEPTH:
            raise Halt("workflow_too_deep", limit=MAX_DEPTH)
        super().__init__(scope, budget, depth)
        self._pauses: list[tuple[Node, Pause]] = []
        self._ready: deque[tuple[Node, JsonObject | None]] = deque()

    @property
    def pause(self) -> tuple[Node, Pause] | None:
        """The one to ask about now. If several branches paused, the earlier ones follow."""
        return self._pauses[-1] if self._pauses else None

    async def execute(self, starts: Iterable[Node], saved: JsonObject | None = None) -> None:
        """Run from the starts, or from where a flow was saved."""
        if saved is None:
            self._ready.extend((node, None) for node in starts)
        elif node := self.scope.graph.nodes.get(saved["node"]):
            self.signals = dict(saved["signals"])
            self._restore(saved["progress"])
            self._pauses = [
                (other, Pause(question, state))
                for node_id, question, state in saved.get("earlier", ())
                if (other := self.scope.graph.nodes.get(node_id))
            ]
            self._ready.append((node, saved["state"]))
        else:
            raise Halt("workflow_changed")
        await self._drain()

    def save(self) -> JsonObject:
        *earlier, (node, pause) = self._pauses
        progress = self._progress()
        return {
            "node": node.id,
            "state": pause.state,
            "signals": self.signals,
            "progress": progress,
            "earlier": [[other.id, waiting.question, waiting.state] for other, waiting in earlier],
        }

    def propagate_pause(self, **state: Any) -> None:
        """If this flow paused, pause the node that began it. `call.resumed` will be `state`."""
        if self.pause:
            raise Pause(self.pause[1].question, {**state, "flow": self.save()})

    @abstractmethod
    def _succeeded(self, call: Call, results: JsonObject) -> None: ...

    @abstractmethod
    def _failed(self, call: Call, error: BotError) -> None: ...

    def _on_idle(self) -> bool:
        """Do what waits until nothing runs. Return whether there was any such thing."""
        return False

    def _progress(self) -> JsonObject:
        return {}

    def _restore(self, progress: JsonObject) -> None:
        pass

    async def _drain(self) -> None:
        ready = self._ready
        running: set[asyncio.Task[None]] = set()
        try:
            while True:
                if len(ready) == 1 and not running:
                    await self._visit(*ready.popleft())  # a task would cost more than most nodes
                elif ready and len(running) < NODES_AT_ONCE:
                    running.add(asyncio.create_task(self._visit(*ready.popleft())))
                elif running:
                    done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                    for task in done:
                        running.remove(task)
                        task.result()
                elif not self._on_idle():
                    return
        finally:
            await cancel_all(running)

    async def _visit(self, node: Node, resumed: JsonObject | None) -> None:
        run = self.scope.run
        self.budget.spend(1)
        run.total_budget.spend(1)
        if not run.total_budget.left % STEPS_BETWEEN_YIELDS:
            await asyncio.sleep(0)
        if run.before_node:
            run.before_node()
        run.has_effects = run.has_effects or not _is_repeatable(node, run.children)
        run.has_set_variables |= node.type == "variableUpdate"
        call = Call(self, node, resumed)
        report = _Report(call) if run.caller or run.is_debug else None
        try:
            results = (await node.handler(call) if node.handler else None) or {}
            results = node.defaults | {k: v for k, v in results.items() if v is not UNSET}
        except Pause as pause:
            self._pauses.append((node, pause))
            if report:
                report.finish("paused", {})
        except (Halt, StoreUnavailable):
            raise
        except Exception as error:
            failure = _log_failure(call, error)
            call.details["error"] = str(failure)
            run.has_model_failed |= isinstance(error, ChatFailed)
            if report:
                report.finish("failed", {})
            self._failed(call, failure)
        else:
            if report:
                report.finish("ran", results)
            self._succeeded(call, results)


def _is_repeatable(node: Node, children: Container[str]) -> bool:
    only_reads = node.literal("system_httpMethod") == "GET"
    return node.type in _REPEATABLE or node.plugin in children or only_reads


def _log_failure(call: Call, error: Exception) -> BotError:
    bug = None if isinstance(error, BotError) else error
    where = call.run.name, call.node, call.run.turn.conversation_id
    logger.warning("%s: the node %s failed in %r: %s", *where, error, exc_info=bug)
    return error if isinstance(error, BotError) else Failure(f"{type(error).__name__}: {error}")


class _Report:
    """A node's entry in `responseData`, to which a debug run adds the values."""

    __slots__ = ("_call", "_inputs", "_started")

    def __init__(self, call: Call) -> None:
        run = call.run
        if run.caller and run.caller.is_disconnected():
            raise Halt("workflow_disconnected")
        if call.node.raw.get("showStatus"):
            run.emit("flowNodeStatus", {"status": "running", "name": call.node.name})
        self._call = call
        self._inputs: JsonObject | None = None
        if run.is_debug:
            try:
                self._inputs = call.inputs()
            except BotError:  # the handler will meet it too, and fail the node
                self._inputs = {}
        self._started = time.perf_counter_ns()

    def finish(self, status: str, outputs: JsonObject) -> None:
        call = self._call
        entry = call.node.report_header | call.details
        entry["runningTime"] = (time.perf_counter_ns() - self._started) // 100_000 / 10_000
        if self._inputs is not None:
            entry |= {"status": status, "inputs": self._inputs, "outputs": outputs}
        call.run.reports.append(entry)
