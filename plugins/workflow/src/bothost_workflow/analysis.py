"""What is worked out from a graph's shape, once, in time linear in its size."""

from collections import Counter, deque
from collections.abc import Iterable

from bothost_workflow.graph import BRANCHING, NO_OPS, Edge, Graph, Group, Node


def group_edges(graph: Graph) -> None:
    """Sort each node's incoming edges into the groups that it waits for."""
    sources = [node for node in graph.nodes.values() if not node.incoming]
    finished = _mark_back_edges([*graph.entries, *sources, *graph.nodes.values()])
    on_cycle = _nodes_on_cycles(finished)
    branch_before = _nearest_branches(finished) if on_cycle else {}
    for node in finished:
        groups: dict[object, Group] = {}
        for edge in node.incoming:
            branch = _branch(edge, branch_before) if node in on_cycle else None
            edge.group = groups.setdefault((edge.closes_cycle, branch), Group())
            edge.group.size += 1
            node.forward_count += not edge.closes_cycle
        node.groups = list(groups.values())


def never_run(graph: Graph) -> list[Node]:
    """The nodes that nothing leads to, or that wait for such a node."""
    reached: set[Node] = set()
    arrived: Counter[Group] = Counter()
    queue = list(graph.entries)
    while queue:
        if (node := queue.pop()) in reached:
            continue
        reached.add(node)
        queue += [*node.tools, *node.starts]
        for edge in node.outgoing:
            arrived[edge.group] += 1
            if graph.is_v1 or arrived[edge.group] == edge.group.size:
                queue.append(edge.target)
    return [n for n in graph.nodes.values() if n not in reached and n.type not in NO_OPS]


def _mark_back_edges(roots: Iterable[Node]) -> list[Node]:
    """Search depth-first, marking the edges that lead back. Return the nodes as they finished."""
    finished: list[Node] = []
    is_open: dict[Node, bool] = {}
    for root in roots:
        if root in is_open:
            continue
        is_open[root] = True
        stack = [(root, iter(root.outgoing))]
        while stack:
            node, edges = stack[-1]
            if (edge := next(edges, None)) is None:
                is_open[node] = False
                finished.append(stack.pop()[0])
            elif edge.target in is_open:
                edge.closes_cycle = is_open[edge.target]
            else:
                is_open[edge.target] = True
                stack.append((edge.target, iter(edge.target.outgoing)))
    return finished


def _nodes_on_cycles(finished: list[Node]) -> set[Node]:
    """The second pass of Kosaraju's algorithm."""
    component: dict[Node, Node] = {}
    for root in reversed(finished):
        stack = [root]
        while stack:
            if (node := stack.pop()) not in component:
                component[node] = root
                stack += [edge.source for edge in node.incoming]
    return {n for n in finished if any(component[e.source] is component[n] for e in n.incoming)}


def _nearest_branches(nodes: list[Node]) -> dict[Node, Edge]:
    """For each node, the edge by which the nearest branching node leads to it."""
    nearest: dict[Node, Edge] = {}
    queue = deque((e, e) for node in nodes if node.type in BRANCHING for e in node.outgoing)
    while queue:
        edge, origin = queue.popleft()
        if edge.target not in nearest and edge.target.type not in BRANCHING:
            nearest[edge.target] = origin
            queue += [(onward, origin) for onward in edge.target.outgoing]
    return nearest


def _branch(edge: Edge, nearest: dict[Node, Edge]) -> object:
    origin = edge if edge.source.type in BRANCHING else nearest.get(edge.source)
    return origin and (origin.source, origin.branch)
