"""`bothost draw`: a workflow as a Mermaid flowchart."""

import re
from typing import TYPE_CHECKING

import click

from bothost import BotError
from bothost.cli.options import takes_bot
from bothost.hints import did_you_mean

if TYPE_CHECKING:
    from bothost.project import Project
    from bothost_workflow.graph import Edge, Graph


@click.command()
@takes_bot
@click.option("--workflow", metavar="NAME", help="Which one, if the bot has several.")
def draw(project: "Project", workflow: str | None) -> None:
    """Print a workflow as a Mermaid flowchart."""
    from bothost_workflow.formats import read_export
    from bothost_workflow.names import workflows_in

    project.problems.raise_errors()
    if not (specs := workflows_in(project.blueprint)):
        raise BotError("The bot has no workflows.")
    if (name := workflow or (next(iter(specs)) if len(specs) == 1 else "")) not in specs:
        raise BotError(f"Name a workflow with --workflow. {did_you_mean(name, specs)}")
    click.echo(mermaid(read_export(specs[name].settings["export"])))


def mermaid(graph: "Graph") -> str:
    from bothost_workflow.graph import BRANCHING, NO_OPS

    nodes = [
        node
        for node in graph.nodes.values()
        if node.type not in NO_OPS or node.incoming or node.outgoing
    ]
    ids = {node: f"n{number}" for number, node in enumerate(graph.nodes.values())}
    lines = ["flowchart TD"]
    for node in nodes:
        label = _quoted(node.name)
        lines.append(
            f"  {ids[node]}{{{label}}}" if node.type in BRANCHING else f"  {ids[node]}[{label}]"
        )
    for node in nodes:
        for edge in node.outgoing:
            label = f"|{_quoted(text)}|" if (text := _label(edge)) else ""
            lines.append(f"  {ids[node]} -->{label} {ids[edge.target]}")
        lines += [f"  {ids[node]} -.->|tool| {ids[tool]}" for tool in node.tools]
        lines += [f"  {ids[node]} -.->|each| {ids[start]}" for start in node.starts]
    return "\n".join(lines)


def _label(edge: "Edge") -> str:
    from bothost_workflow.formats.common import keyed

    choices = keyed(edge.source.literal("agents") or edge.source.literal("userSelectOptions"))
    titles = {choice["key"]: choice.get("value") for choice in choices}
    return "error" if edge.on_error else str(titles.get(edge.branch) or edge.branch or "")


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["#<>&`\n\r]', lambda match: f"#{ord(match[0])};", text) + '"'
