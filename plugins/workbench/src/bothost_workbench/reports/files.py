"""Write a report where the command line asks for it."""

from pathlib import Path

import click

from bothost import BotError
from bothost.cli.options import report

OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


def write_report(path: Path, content: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
    except OSError as error:
        raise BotError(f"The report {path} cannot be written: {error.strerror}.") from error
    report(f"Wrote {path}")
