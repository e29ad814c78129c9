"""The `bothost interactive` command."""

from contextlib import chdir
from typing import TYPE_CHECKING

import click

from bothost.cli.options import report, show_warnings, takes_bot

if TYPE_CHECKING:
    from bothost.project import Project


@click.command()
@takes_bot
def interactive(project: "Project") -> None:
    """Teach a bot in the terminal, one decision at a time."""
    from bothost.app import ready_model
    from bothost_workbench.rehearsal import for_rehearsal
    from bothost_workbench.teaching.terminal import teach_in_terminal

    with chdir(project.root):
        model = ready_model(for_rehearsal(project), report)
        show_warnings(project)
        teach_in_terminal(project, model)
