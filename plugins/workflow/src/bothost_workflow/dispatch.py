"""When a node runs: by the status of its edges, or in the v1 format, once its inputs are set."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost_workflow.call import Call, Failure
from bothost_workflow.flow import Flow
from bothost_workflow.graph import Edge, Group, Node
from bothost_workflow.run import Budget
from bothost_workflow.scope import Scope
from bothost_workflow.values import UNSET, as_text

SKIP_COST = 0.1
HTTP_TYPES = frozenset({"httpRequest468", "httpRequest", "lafModule"})


def new_flow(scope: Scope, budget: Budget, depth: int = 0) -> Flow:
    return (PushFlow if scope.graph.is_v1 else EdgeFlow)(scope, budget, depth)


def inner_flow(call: Call, scope: Scope | None = None, own_budget: bool = False) -> Flow:
    budget = call.flow.budget
    budget = Budget(budget.limit) if own_budget else budget
    return new_flow(scope or call.scope, budget, call.flow.depth + 1)


class EdgeFlow(Flow):
    """An edge is waiting, active or skipped.

    A node runs when one of its groups has an active edge and no waiting one. It is skipped when all
    edges that lead forward into it are, so a skip passes through a cycle but cannot go round it.
    """

    def __init__(self, scope: Scope, budget: Budget, depth: int = 0) -> None:
        super().__init__(scope, budget, depth)
        self._is_active: dict[Edge, bool] = {}
        """The edges that are not waiting."""
        self._arrived: defaultdict[Group, int] = defaultdict(int)
        self._active: defaultdict[Group, int] = defaultdict(int)
        self._skipped: defaultdict[Node, int] = defaultdict(int)
        self._skip_candidates: deque[Node] = deque()
        """Targets of skipped edges. They wait for quiet, as a cycle may yet activate the edge."""

    def _succeeded(self, call: Call, results: JsonObject) -> None:
        self.scope.store(call.node, results)
        branch = call.branch
        self._leave(
            call.node, lambda e: not e.on_error and (branch is None or e.branch in (None, branch))
        )

    def _failed(self, call: Call, error: BotError) -> None:
        node, message = call.node, str(error)
        failure = error if isinstance(error, Failure) else Failure(message)
        self.scope.store(node, {"error": message, "system_error_text": message, **failure.outputs})
        call.give_to_model(message)
        is_old = node.catches_errors is None and (node.type in HTTP_TYPES or node.type == "code")
        if is_old and not failure.fatal:
            if node.type == "code":
                self.scope.store(node, {"error": {"message": message}})
            self._leave(node, lambda edge: not edge.on_error)
            is_handled = bool(node.outgoing)
        else:
            self._leave(node, lambda edge: edge.on_error and bool(node.catches_errors))
            is_handled = bool(node.catches_errors)
        if not is_handled:
            self.errors.append(f"{node.name}: {message}")

    def _leave(self, node: Node, is_active: Callable[[Edge], bool]) -> None:
        for edge in node.outgoing:
            self._set(edge, is_active(edge))
        for edge in node.outgoing:
            if self._is_active.get(edge):
                self._run_if_ready(edge.target)
            elif edge in self._is_active:
                self._skip_candidates.append(edge.target)

    def _set(self, edge: Edge, is_active: bool | None) -> None:
        before = self._is_active.pop(edge, None)
        if is_active is not None:
            self._is_active[edge] = is_active
        self._arrived[edge.group] += (is_active is not None) - (before is not None)
        self._active[edge.group] += (is_active is True) - (before is True)
        if not edge.closes_cycle:
            self._skipped[edge.target] += (is_active is False) - (before is False)

    def _run_if_ready(self, node: Node) -> bool:
        for group in node.groups:
            if self._active[group] and self._arrived[group] == group.size:
                self._enter(node)
                self._ready.append((node, None))
                return True
        return False

    def _enter(self, node: Node) -> None:
        for edge in node.incoming:
            self._set(edge, None)

    def _on_idle(self) -> bool:
        if self.pause or not self._skip_candidates:
            return False
        node = self._skip_candidates.popleft()
        if not self._run_if_ready(node) and 0 < node.forward_count == self._skipped[node]:
            self.budget.spend(SKIP_COST)
            self._enter(node)
            for edge in node.outgoing:
                if not self._is_active.get(edge):
                    self._set(edge, False)
                    self._skip_candidates.append(edge.target)
            if self.scope.run.is_debug:
                self.scope.run.reports.append({**node.report_header, "status": "skipped"})
        return True

    def _progress(self) -> JsonObject:
        edges = {edge.name: is_active for edge, is_active in self._is_active.items()}
        return {"edges": edges, "doubtful": [node.id for node in self._skip_candidates]}

    def _restore(self, progress: JsonObject) -> None:
        nodes = self.scope.graph.nodes
        for node in nodes.values():
            for edge in node.outgoing:
                self._set(edge, progress["edges"].get(edge.name))
        self._skip_candidates.extend(nodes[key] for key in progress["doubtful"] if key in nodes)


class PushFlow(Flow):
    """A module runs when none of its inputs is unset. A branch is an output that is left unset."""

    _has_failed = False

    async def execute(self, starts: Iterable[Node], saved: JsonObject | None = None) -> None:
        await super().execute(starts, saved)
        if starts is self.scope.graph.entries and not self.errors:
            nodes = self.scope.graph.nodes.values()
            await super().execute(node for node in nodes if node.type == "pluginOutput")

    def _succeeded(self, call: Call, results: JsonObject) -> None:
        node = call.node
        if node.type == "contentExtract" and not results["success"]:
            del results["success"]
            results["failed"] = True
        elif node.type == "datasetSearchNode":
            results["unEmpty" if results["quoteQA"] else "isEmpty"] = True
        elif call.branch is not None:
            results[call.branch] = True
        elif node.type in HTTP_TYPES and results.get("answerText"):
            call.say(as_text(results["answerText"]))
        self._push(call, results)

    def _failed(self, call: Call, error: BotError) -> None:
        call.give_to_model(str(error))
        carries_on = call.node.type in HTTP_TYPES
        if not (carries_on and any(e.branch in ("failed", "finish") for e in call.node.outgoing)):
            self.errors.append(f"{call.node.name}: {error}")
        if carries_on:
            self._push(call, {"failed": True})
        else:
            self._has_failed = True
            self._ready.clear()

    def _push(self, call: Call, results: JsonObject) -> None:
        results = {"userChatInput": call.value("userChatInput"), "finish": True, **results}
        self.scope.store(call.node, results)
        arguments, targets = self.scope.arguments, {}
        for edge in call.node.outgoing:
            if (value := results.get(edge.branch or "", UNSET)) is not UNSET:
                arguments[edge.target.id] = {**arguments.get(edge.target.id, {}), edge.into: value}
                targets[edge.target] = arguments[edge.target.id]
        for target, pushed in targets.items():
            is_ready = all(k in pushed or i.value is not UNSET for k, i in target.inputs.items())
            if is_ready and target.type != "pluginOutput" and not self._has_failed:
                pushed.pop("switch", None)
                self._ready.append((target, None))
