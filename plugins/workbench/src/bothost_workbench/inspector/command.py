"""The `bothost inspect` command."""

from contextlib import chdir, suppress
from typing import TYPE_CHECKING

import click

from bothost.cli.options import report, show_warnings, takes_bot

if TYPE_CHECKING:
    from bothost.project import Project
    from bothost.turn import Model


@click.command()
@takes_bot
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=5006, show_default=True, type=click.IntRange(0, 65535))
@click.option(
    "--from",
    "source",
    metavar="SOURCE",
    default="store",
    envvar="BOTHOST_FROM",
    help="The conversations to list, as for replay. By default the bot's own.",
)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def inspect(project: "Project", host: str, port: int, source: str, no_browser: bool) -> None:
    """Open a page that shows each of the bot's decisions, and lets you correct it."""
    import asyncio

    from bothost.app import ready_model
    from bothost_workbench.history.sources import find_source
    from bothost_workbench.inspector.api import inspector
    from bothost_workbench.rehearsal import for_rehearsal

    conversations = find_source(source, project)

    async def run(model: "Model") -> None:
        async with inspector(project, model, conversations, host, port) as address:
            click.secho(f"Inspecting on {address}", bold=True)
            if not no_browser:
                await asyncio.to_thread(click.launch, address)
            await asyncio.Event().wait()

    with chdir(project.root):
        model = ready_model(for_rehearsal(project), report)
        show_warnings(project)
        with suppress(KeyboardInterrupt):
            asyncio.run(run(model))
