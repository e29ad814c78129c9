"""Turn a bot's configuration into the train graph and the predict graph."""

from collections import Counter
from dataclasses import dataclass

from msgspec import Struct

from bothost.graph.nodes import Component, Node
from bothost.parts import Context, Spec

SOURCES = ("nlu", "stories")
MESSAGE = "message"
DIALOGUE = "dialogue"

Edges = dict[str, list[str]]
"""Each node, in running order, with the nodes and sources that feed it."""


class NodePlan(Struct):
    kind: str
    spec: Spec
    upstream: list[str]


class Plan(Struct):
    """Both graphs, as they are kept in the model archive."""

    nodes: dict[str, NodePlan]
    train: Edges
    predict: Edges


@dataclass(frozen=True)
class Graph:
    plan: Plan
    nodes: dict[str, Node]

    def ancestors(self, name: str) -> list[str]:
        """The nodes that must run before this one, in running order."""
        found = set(self.plan.nodes[name].upstream)
        for other in reversed(self.plan.nodes):
            if other in found:
                found.update(self.plan.nodes[other].upstream)
        return [other for other in self.plan.nodes if other in found]


def plan_graph(context: Context) -> Graph:
    """Build the configured nodes, and feed each from the earlier ones that give what it needs."""
    graph = Graph(Plan({}, {}, {}), {})
    uses: Counter[str] = Counter()

    def add(kind: str, spec: Spec) -> None:
        uses[spec.type] += 1
        name = spec.type if uses[spec.type] == 1 else f"{spec.type}_{uses[spec.type]}"
        node: Node | None = context.build(kind, spec, name)
        if node is None:
            return
        for need, supplier in node.suppliers.items():
            if need in node.needs and not any(need in n.gives for n in graph.nodes.values()):
                add("components", Spec(supplier, where=spec.where))
        upstream = [other for other, earlier in graph.nodes.items() if earlier.gives & node.needs]
        graph.plan.nodes[name] = NodePlan(kind, spec, upstream)
        _attach(graph, name, node)

    for spec in context.blueprint.pipeline:
        add("components", spec)
    for spec in context.blueprint.policies:
        add("policies", spec)
    _draw_train_graph(graph)
    _draw_predict_graph(graph)
    return graph


def rebuild_graph(plan: Plan, context: Context) -> Graph:
    """Build the nodes of an archived plan."""
    graph = Graph(plan, {})
    built = {name: context.build(node.kind, node.spec, name) for name, node in plan.nodes.items()}
    context.problems.raise_errors()
    for name, node in built.items():
        _attach(graph, name, node)
    return graph


def mermaid(edges: Edges) -> str:
    names = dict.fromkeys(name for node, feeds in edges.items() for name in [*feeds, node])
    ids = {name: f"n{number}" for number, name in enumerate(names)}
    lines = ["flowchart TD"]
    for name, id_ in ids.items():
        label = name.replace('"', "#quot;")
        lines.append(f'  {id_}["{label}"]' if name in edges else f'  {id_}(["{label}"])')
    lines += [f"  {ids[feed]} --> {ids[node]}" for node, feeds in edges.items() for feed in feeds]
    return "\n".join(lines)


def _attach(graph: Graph, name: str, node: Node) -> None:
    feeds = (graph.nodes[other] for other in graph.plan.nodes[name].upstream)
    node.upstream = [feed for feed in feeds if isinstance(feed, Component)]
    graph.nodes[name] = node


def _draw_train_graph(graph: Graph) -> None:
    trained = [name for name, node in graph.nodes.items() if node.trains]
    # Policies first: they find contradictions, and should do so before NLU has taken its time.
    trained.sort(key=lambda name: graph.plan.nodes[name].kind != "policies")
    for name in (step for goal in trained for step in [*graph.ancestors(goal), goal]):
        sources = [source for source in SOURCES if source in graph.nodes[name].needs]
        graph.plan.train[name] = sources + graph.plan.nodes[name].upstream


def _draw_predict_graph(graph: Graph) -> None:
    components = {n: p for n, p in graph.plan.nodes.items() if p.kind == "components"}
    policies = {n: p for n, p in graph.plan.nodes.items() if p.kind == "policies"}
    consumed = {feed for node in components.values() for feed in node.upstream}
    predict = graph.plan.predict
    predict.update({name: node.upstream or [MESSAGE] for name, node in components.items()})
    predict[DIALOGUE] = [name for name in components if name not in consumed] or [MESSAGE]
    predict.update({name: [DIALOGUE, *node.upstream] for name, node in policies.items()})
