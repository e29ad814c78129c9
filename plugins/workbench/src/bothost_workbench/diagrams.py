"""Flows and workflows as nodes and edges, and `bothost draw`, which prints them as Mermaid.

Their plugins are imported only for a bot that has one.
"""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from bothost import BotError
from bothost.cli.options import takes_bot
from bothost.hints import did_you_mean

if TYPE_CHECKING:
    from bothost.parts import Blueprint
    from bothost.project import Project
    from bothost_flows.definitions import Flow
    from bothost_workflow.graph import Edge, Graph

Diagram = dict[str, Any]
"""`nodes`, each with an `id`, a `label` and a `kind`, and `edges` as `[from, to, label]`."""

LONGEST_LABEL = 40
_DOTTED = ("tool", "each")


@click.command()
@takes_bot
@click.option("--flow", "--workflow", "name", metavar="NAME", help="Which, if there are several.")
def draw(project: "Project", name: str | None) -> None:
    """Print a flow or a workflow as a Mermaid flowchart."""
    project.problems.raise_errors()
    found = {**flow_diagrams(project.blueprint, name), **_workflow_diagrams(project.blueprint)}
    if not found:
        raise BotError("The bot has no flows and no workflows.")
    if (name := name or (next(iter(found)) if len(found) == 1 else "")) not in found:
        raise BotError(f"Name one with --flow or --workflow. {did_you_mean(name, found)}")
    click.echo(_mermaid(found[name]))


def flow_diagrams(blueprint: "Blueprint", pattern: str | None = None) -> dict[str, Diagram]:
    """Of the bot's own flows, and of one repair pattern if it is named."""
    if all(policy.type != "FlowPolicy" for policy in blueprint.policies):
        return {}
    from bothost_flows.definitions import flows_of

    flows = flows_of(blueprint).items()
    shown = {name: flow for name, flow in flows if not flow.is_pattern or name == pattern}
    return {name: _flow(flow, blueprint.domain.responses) for name, flow in shown.items()}


def workflow_diagram(graph: "Graph") -> Diagram:
    from bothost_workflow.graph import BRANCHING, NO_OPS

    shown = [n for n in graph.nodes.values() if n.type not in NO_OPS or n.incoming or n.outgoing]
    nodes, edges = [], []
    for node in shown:
        kind = "branch" if node.type in BRANCHING else ""
        nodes.append({"id": node.id, "label": node.name, "kind": kind})
        edges += [[node.id, edge.target.id, _label(edge)] for edge in node.outgoing]
        for label, inner in zip(_DOTTED, [node.tools, node.starts], strict=True):
            edges += [[node.id, other.id, label] for other in inner]
    return {"nodes": nodes, "edges": edges}


def _workflow_diagrams(blueprint: "Blueprint") -> dict[str, Diagram]:
    if not (specs := {n: s for n, s in blueprint.actions.items() if s.type == "workflow"}):
        return {}
    from bothost_workflow.formats import read_export

    return {n: workflow_diagram(read_export(s.settings["export"])) for n, s in specs.items()}


def _flow(flow: "Flow", responses: Mapping[str, Sequence[dict[str, Any]]]) -> Diagram:
    nodes, edges = [], []
    for step in flow.steps.values():
        label = f"{step.kind} {step.target or ', '.join(step.values)}".removeprefix("action ")
        if step.kind == "noop" and step.next[1:]:
            label = "if"
        elif step.kind == "action" and (variations := responses.get(step.target)):
            text = str(variations[0].get("text", step.target))
            label = f"say {text[:LONGEST_LABEL]}{'…' * (len(text) > LONGEST_LABEL)}"
        kind = "branch" if step.next[1:] else "user" if step.kind == "collect" else ""
        nodes.append({"id": step.id, "label": label.strip(), "kind": kind})
        otherwise = "else" if step.next[1:] else ""
        edges += [[step.id, way.target, way.condition or otherwise] for way in step.next]
    ends = {target for _, target, _ in edges} - flow.steps.keys()
    nodes += [{"id": end, "label": end, "kind": "checkpoint"} for end in ends]
    return {"nodes": nodes, "edges": edges}


def _label(edge: "Edge") -> str:
    from bothost_workflow.formats.common import keyed

    choices = keyed(edge.source.literal("agents") or edge.source.literal("userSelectOptions"))
    titles = {choice["key"]: choice.get("value") for choice in choices}
    return "error" if edge.on_error else str(titles.get(edge.branch) or edge.branch or "")


def _mermaid(diagram: Diagram) -> str:
    ids = {node["id"]: f"n{number}" for number, node in enumerate(diagram["nodes"])}
    lines = ["flowchart TD"]
    for node in diagram["nodes"]:
        shape = "{{{}}}" if node["kind"] == "branch" else "[{}]"
        lines.append(f"  {ids[node['id']]}{shape.format(_quoted(node['label']))}")
    for source, target, label in diagram["edges"]:
        arrow = f"-.->|{label}|" if label in _DOTTED else f"-->|{_quoted(label)}|"
        lines.append(f"  {ids[source]} {arrow if label else '-->'} {ids[target]}")
    return "\n".join(lines)


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["#<>&`\n\r]', lambda match: f"#{ord(match[0])};", text) + '"'
