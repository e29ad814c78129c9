"""The `bothost import` command, and what it shares with `bothost replay`."""

import functools
import traceback
from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING, Any

import click

from bothost import BotError
from bothost.cli.options import takes_bot

if TYPE_CHECKING:
    from bothost.project import Project

SHOWN_PROBLEMS = 20

from_source = click.option(
    "--from",
    "source",
    metavar="SOURCE",
    required=True,
    envvar="BOTHOST_FROM",
    show_envvar=True,
    help="A database URL, an SQLite file, trackers in JSON, or 'store' for the bot's own.",
)


class CommandFailed(click.ClickException):
    exit_code = 2


def errors_exit_with_2(command: Callable[..., None]) -> Callable[..., None]:
    """For a command whose status 1 is a finding."""

    @functools.wraps(command)
    def guarded(**arguments: Any) -> None:
        try:
            command(**arguments)
        except BotError as error:
            raise CommandFailed(str(error)) from error
        except Exception:
            traceback.print_exc()
            raise SystemExit(CommandFailed.exit_code) from None

    return guarded


def skip_reporter() -> Callable[[str, str], None]:
    """Names the first few conversations that are left out."""
    from bothost_workbench.reports.terminal import printable

    numbers = count(1)

    def warn(conversation_id: str, why: str) -> None:
        if next(numbers) <= SHOWN_PROBLEMS:
            click.echo(printable(f"Left out '{conversation_id}': {why}"), err=True)

    return warn


@click.command("import")
@errors_exit_with_2
@takes_bot
@from_source
@click.option(
    "--channel",
    "renames",
    metavar="OLD=NEW",
    multiple=True,
    help="Users who came by the channel OLD come back by NEW.",
)
def import_(project: "Project", source: str, renames: tuple[str, ...]) -> None:
    """Copy past conversations into the bot's store."""
    import asyncio

    from bothost_workbench.history import importing

    if not all("=" in rename for rename in renames):
        raise BotError("Write --channel as OLD=NEW, such as --channel mobile=rest.")
    pairs = dict(rename.split("=", 1) for rename in renames)
    counts = asyncio.run(importing.import_conversations(project, source, pairs, skip_reporter()))
    if not counts:
        raise BotError("The source has no conversations.")
    outcomes = (importing.NEW, importing.EXTENDED, importing.UNCHANGED, importing.LEFT_OUT)
    click.echo(f"Conversations: {', '.join(f'{counts[o]:,} {o}' for o in outcomes)}.")
    if counts[importing.LEFT_OUT]:
        raise SystemExit(1)
