"""The `bothost test` command. It imports the runner only when it runs."""

import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bothost.cli.options import report, show_warnings, takes_bot
from bothost_workbench.reports.files import OUTPUT, write_report

if TYPE_CHECKING:
    from bothost.project import Project


@click.command()
@takes_bot
@click.option(
    "--tests",
    "paths",
    type=click.Path(exists=True, resolve_path=True, path_type=Path),
    multiple=True,
    help="In place of tests/ and test_*.yml.",
)
@click.option("--dialogue-only", is_flag=True, help="Run only test stories, without NLU.")
@click.option("--nlu-only", is_flag=True, help="Run only NLU tests.")
@click.option(
    "--cross-validate",
    "folds",
    type=click.IntRange(2, 100),
    metavar="FOLDS",
    help="Run only a cross-validation of the training examples.",
)
@click.option(
    "--min-score",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="The NLU score that passes. By default 1 for test files, 0 for cross-validation.",
)
@click.option("--real-actions", is_flag=True, help="Run the custom actions that have no stub.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
@click.option("--junit", type=OUTPUT, help="Write JUnit XML to this file.")
@click.option("--html", type=OUTPUT, help="Write a report page to this file.")
def test(
    project: "Project", as_json: bool, junit: Path | None, html: Path | None, **choices: Any
) -> None:
    """Run a bot's test stories, conversation tests and NLU tests."""
    from bothost.jsonio import dumps
    from bothost_workbench.reports.junit import junit_xml
    from bothost_workbench.reports.page import html_page
    from bothost_workbench.reports.terminal import terminal_text
    from bothost_workbench.testing.run import Options, run_tests

    options = Options(**choices)
    if options.folds and (options.paths or options.dialogue_only):
        raise click.UsageError("--cross-validate goes with neither --tests nor --dialogue-only.")
    try:
        # A bot's own code opens files by relative paths, and its prints would spoil the JSON.
        with chdir(project.root), redirect_stdout(sys.stderr):
            results = run_tests(project, options, report)
    finally:
        show_warnings(project)
    click.echo(dumps(results) if as_json else terminal_text(results))
    for path, render in [(junit, junit_xml), (html, html_page)]:
        if path:
            write_report(path, render(results))
    if not results.passed:
        raise SystemExit(1)
