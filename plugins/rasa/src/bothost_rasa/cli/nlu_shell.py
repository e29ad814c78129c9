"""`bothost shell nlu`."""

import json
import sys
from contextlib import chdir
from typing import TYPE_CHECKING

import click

from bothost.cli.options import report, show_warnings, takes_bot

if TYPE_CHECKING:
    from bothost.project import Project


@click.command()
@takes_bot
def nlu_shell(project: "Project") -> None:
    """Show how each line is understood."""
    import asyncio

    from bothost import Component
    from bothost.app import ready_model
    from bothost.jsonio import dumps, loads

    project.problems.downgrade_connection_errors()
    project.connections.services.pop("action_servers", None)
    with chdir(project.root), asyncio.Runner() as runner:
        model = ready_model(project, report)
        show_warnings(project)
        for component in model.parts_of(Component):
            runner.run(component.start())
        click.echo("Type a message, or /stop.", err=True)
        try:
            for text in filter(None, map(str.strip, sys.stdin)):
                if text == "/stop":
                    break
                parsed = loads(dumps(runner.run(model.parse(text))))
                click.echo(json.dumps(parsed, indent=2, ensure_ascii=False))
        finally:
            for component in model.parts_of(Component):
                runner.run(component.stop())
            runner.run(model.context.client.close())
