"""The commands that run a bot: serve, shell."""

import gc
import json
import signal
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from bothost.cli.options import report, show_warnings, takes_bot
from bothost.errors import Refusal

if TYPE_CHECKING:
    from asyncio import Runner

    from bothost.bot import Bot
    from bothost.messages import Reply
    from bothost.project import Project


@click.command()
@takes_bot
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=5005, show_default=True, type=click.IntRange(0, 65535))
@click.option("--enable-api", is_flag=True, help="Open the API that reads and manages the bot.")
@click.option("--auth-token", envvar="BOTHOST_AUTH_TOKEN", show_envvar=True, help="For the API.")
def serve(project: "Project", host: str, port: int, enable_api: bool, auth_token: str) -> None:
    """Serve a bot over HTTP, training it first if need be."""
    import asyncio

    from bothost.server import Exposure, connect_channels, is_loopback, listening

    exposure = Exposure(host, port, enable_api, auth_token)
    connect_channels(project.context(), with_defaults=False)  # its mistakes, before any training
    bot = _ready_bot(project)
    bot.channels = connect_channels(bot.model.context, with_defaults=is_loopback(host))
    project.problems.raise_errors()
    show_warnings(project)

    async def run() -> None:
        stop = asyncio.Event()
        with suppress(NotImplementedError):  # Windows
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with bot, listening(bot, exposure) as address:
            gc.freeze()  # what was loaded stays, so the collector need not walk it again
            _show_loaded(bot, enable_api)
            click.secho(f"Listening on {address}", bold=True)
            await stop.wait()

    with _runner() as runner:
        runner.run(run())


@click.command()
@takes_bot
def shell(project: "Project") -> None:
    """Talk to a bot in the terminal."""
    from bothost.messages import Incoming

    bot = _ready_bot(project)
    show_warnings(project)
    conversation_id = uuid.uuid4().hex
    payloads: dict[str, str] = {}
    # The loop runs only during a turn, so that reading a line can block and be interrupted.
    with _runner() as runner:
        runner.run(bot.__aenter__())
        try:
            click.echo("Type a message, a button's number, or /stop.", err=True)
            while (line := _read_line()) not in (None, "/stop"):
                if not line:
                    continue
                try:
                    message = Incoming(conversation_id, payloads.get(line, line), "cmdline")
                    payloads = _show_replies(runner.run(bot.handle(message)))
                except Refusal as refusal:
                    click.echo(f"Error: {refusal}", err=True)
        finally:
            runner.run(bot.__aexit__())


def _ready_bot(project: "Project") -> "Bot":
    from bothost.bot import Bot, connect_store
    from bothost.model import ready_model

    store = connect_store(project.context())
    return Bot(ready_model(project, report), store)


def _runner() -> "Runner":
    import asyncio

    new_loop: Callable[[], asyncio.AbstractEventLoop] | None = None
    if sys.platform != "win32":
        import uvloop

        new_loop = uvloop.new_event_loop
    return asyncio.Runner(loop_factory=new_loop)


def _show_loaded(bot: "Bot", enable_api: bool) -> None:
    model, context = bot.model, bot.model.context
    rows = {
        "Bot": [f"{context.blueprint.name} (model {model.id[:8]})"],
        "Plugins": [plugin.name for plugin in context.registry.plugins if not plugin.failure],
        "Pipeline": [spec.type for spec in context.blueprint.pipeline],
        "Policies": [policy.name for policy in model.policies],
        "Services": [service.name for service in model.services],
        "Store": [bot.store.describe()],
        "Channels": list(bot.channels) or ["none; on this address, name them in credentials.yml"],
        "APIs": context.registry.names("apis") if enable_api else [],
    }
    for label, values in rows.items():
        if values:
            click.echo(f"{label:<9} {', '.join(values)}")


def _read_line() -> str | None:
    try:
        return input("You: " if sys.stdin.isatty() else "").strip()
    except (EOFError, KeyboardInterrupt):
        return None


def _show_replies(replies: "list[Reply]") -> dict[str, str]:
    """Print replies, and return their buttons' payloads by number."""
    payloads: dict[str, str] = {}
    for reply in replies:
        others = (reply.image, reply.attachment, reply.elements, reply.custom)
        for part in filter(None, (reply.text, *others)):
            text = part if isinstance(part, str) else json.dumps(part, ensure_ascii=False)
            click.echo(f"{click.style('Bot:', bold=True)} {text.strip()}")
        for button in [*(reply.buttons or []), *(reply.quick_replies or [])]:
            number = str(len(payloads) + 1)
            payloads[number] = str(button.get("payload") or button.get("title"))
            click.echo(f"  [{number}] {button.get('title')}")
    return payloads
