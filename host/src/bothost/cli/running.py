"""The commands that run a bot: serve, shell."""

from contextlib import chdir
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bothost.cli.options import takes_bot

if TYPE_CHECKING:
    from bothost.project import Project


@click.command()
@takes_bot
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=5005, show_default=True, type=click.IntRange(0, 65535))
@click.option("--enable-api", is_flag=True, help="Open the API that reads and manages the bot.")
@click.option("--auth-token", envvar="BOTHOST_AUTH_TOKEN", show_envvar=True, help="For the API.")
@click.option("--cors", metavar="ORIGIN", multiple=True, help="Let this site's pages use the bot.")
@click.option("--workers", default=1, type=click.IntRange(1), help="How many processes serve.")
@click.option("--reload", is_flag=True, help="Retrain when the bot's files change.")
@click.option("--json-logs", is_flag=True, help="Log one JSON object a line.")
@click.option(
    "--log-level", type=click.Choice(["debug", "info", "warning"]), help="debug logs each turn."
)
@click.option(
    "--log-file", type=click.Path(resolve_path=True, path_type=Path), help="Log to this file too."
)
@click.option("--channel", metavar="NAME", help="Serve only this channel.")
def serve(project: "Project", **options: Any) -> None:
    """Serve a bot over HTTP, training it first if need be."""
    from bothost._http.server import Exposure
    from bothost.cli import serving

    options["cors"] = tuple(origin.rstrip("/") for origin in options["cors"])
    exposure = Exposure(
        **{f.name: options.pop(f.name) for f in fields(Exposure) if f.name in options}
    )
    with chdir(project.root):  # a bot's own code opens its files by relative paths
        serving.serve(project, serving.Serving(exposure, **options))


@click.command()
@takes_bot
def shell(project: "Project") -> None:
    """Talk to a bot in the terminal."""
    from bothost.cli.terminal import converse

    with chdir(project.root):
        converse(project)
