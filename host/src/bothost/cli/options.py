"""What all commands that take a bot share. Plugins' commands use it too."""

import functools
import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bothost.errors import BotError

if TYPE_CHECKING:
    from bothost.project import Project

SHOWN_WARNINGS = 10

_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
_PATH = click.Path(exists=True, resolve_path=True, path_type=Path)
_LOCATORS = {
    "path": click.argument(
        "path", metavar="[BOT]", default=".", type=click.Path(resolve_path=True, path_type=Path)
    ),
    "endpoints": click.option("--endpoints", type=_FILE, help="In place of endpoints.yml."),
    "credentials": click.option("--credentials", type=_FILE, help="In place of credentials.yml."),
    "domain": click.option("--domain", type=_PATH, help="The domain's file or folder."),
    "config": click.option("--config", type=_FILE, help="In place of config.yml."),
    "data": click.option("--data", type=_PATH, multiple=True, help="In place of data/."),
    "actions": click.option(
        "--actions", metavar="MODULE", help="Run this module's custom actions in-process."
    ),
    "model": click.option(
        "--model",
        type=click.Path(resolve_path=True, path_type=Path),
        help="Use this model, and train nothing.",
    ),
}


def takes_bot(command: Callable[..., None]) -> Callable[..., None]:
    """Add `[BOT]` and the flags that locate its files. The command gets them as `project`."""

    @functools.wraps(command)
    def with_project(**arguments: Any) -> None:
        from bothost.app import read_project
        from bothost.project import Source

        source = Source(**{name: arguments.pop(name) for name in _LOCATORS})
        command(project=read_project(source), **arguments)

    decorated: Callable[..., None] = with_project
    for add_parameter in reversed(_LOCATORS.values()):
        decorated = add_parameter(decorated)
    return decorated


def set_up_logs(level: str | None, file: Path | None) -> None:
    """Other libraries keep their levels, since their details may hold tokens and passwords."""
    if level or file:
        logging.getLogger("bothost").setLevel((level or "info").upper())
    if file:
        try:
            handler = logging.FileHandler(file, encoding="utf-8")
        except OSError as error:
            raise BotError(f"The log cannot be written to {file}: {error.strerror}.") from error
        handler.setFormatter(logging.root.handlers[0].formatter)
        logging.root.addHandler(handler)


def report(line: str) -> None:
    """Show progress, apart from a command's own output."""
    click.echo(f"  {line}", err=True)


def show_warnings(project: "Project", limit: int | None = SHOWN_WARNINGS) -> None:
    warnings = [*project.registry.failures(), *map(str, project.problems.of("warning"))]
    for warning in warnings[:limit]:
        click.echo(f"{click.style('Warning:', fg='yellow')} {warning}", err=True)
    if limit and len(warnings) > limit:
        click.echo(f"See {len(warnings) - limit} more with: bothost validate", err=True)
