"""The `bothost inspect` command."""

from contextlib import suppress
from typing import TYPE_CHECKING

import click

from bothost.cli.options import report, show_warnings, takes_bot

if TYPE_CHECKING:
    from bothost.project import Project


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

    from bothost.model import ready_model
    from bothost_workbench.inspector.api import inspector

    model = ready_model(project, report)
    show_warnings(project)

    async def run() -> None:
        async with inspector(project, model, source, host, port) as address:
            click.secho(f"Inspecting on {address}", bold=True)
            if not no_browser:
                await asyncio.to_thread(click.launch, address)
            await asyncio.Event().wait()

    with suppress(KeyboardInterrupt):
        asyncio.run(run())
