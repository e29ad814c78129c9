"""The `bothost replay` command. It imports the player only when it runs."""

import sys
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bothost import BotError
from bothost.cli.options import report, show_warnings, takes_bot
from bothost_workbench.history.command import errors_exit_with_2, from_source, skip_reporter
from bothost_workbench.reports.files import OUTPUT, write_report

if TYPE_CHECKING:
    from bothost.project import Project


@click.command()
@errors_exit_with_2
@takes_bot
@from_source
@click.option("--recorded-parses", is_flag=True, help="Skip NLU, to compare the dialogue alone.")
@click.option(
    "--save-test",
    "to_save",
    metavar="ID",
    multiple=True,
    help="Replay only this conversation, and save it under tests/.",
)
@click.option("--json", "as_json", is_flag=True, help="Print every difference as JSON.")
@click.option("--html", type=OUTPUT, help="Write a report page to this file.")
def replay(
    project: "Project",
    source: str,
    recorded_parses: bool,
    to_save: tuple[str, ...],
    as_json: bool,
    html: Path | None,
) -> None:
    """Run past conversations through the bot, and report what differs."""
    import asyncio

    from bothost.app import ready_model
    from bothost_workbench.history.sources import find_source
    from bothost_workbench.rehearsal import for_rehearsal
    from bothost_workbench.replay import reports
    from bothost_workbench.replay.findings import Findings
    from bothost_workbench.replay.run import Replay

    job = Replay(find_source(source, project), recorded_parses, to_save, report, skip_reporter())
    with closing(Findings(project.blueprint.name)) as findings:
        with redirect_stdout(sys.stderr):  # a bot's own prints must not spoil the JSON
            model = ready_model(for_rehearsal(project, "action_servers"), report)
            show_warnings(project)
            asyncio.run(job.run(model, findings))
        if as_json:
            for piece in reports.json_pieces(findings):
                click.echo(piece, nl=False)
        else:
            click.echo("\n".join(reports.terminal_lines(findings)))
        if html:
            write_report(html, reports.html_page(findings))
    if findings.unreadable:
        raise BotError(f"Conversations that could not be read: {findings.unreadable:,}.")
    if findings.different_turns:
        raise SystemExit(1)
