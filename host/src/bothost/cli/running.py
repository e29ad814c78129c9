"""The commands that run a bot: serve, shell."""

from contextlib import chdir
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
def serve(project: "Project", workers: int, reload: bool, json_logs: bool, **exposure: Any) -> None:
    """Serve a bot over HTTP, training it first if need be."""
    from bothost._http.server import Exposure
    from bothost.cli import serving

    exposure["cors"] = tuple(origin.rstrip("/") for origin in exposure["cors"])
    with chdir(project.root):  # a bot's own code opens its files by relative paths
        serving.serve(project, serving.Serving(Exposure(**exposure), workers, reload, json_logs))


@click.command()
@takes_bot
def shell(project: "Project") -> None:
    """Talk to a bot in the terminal."""
    from bothost.cli.terminal import converse

    with chdir(project.root):
        converse(project)
