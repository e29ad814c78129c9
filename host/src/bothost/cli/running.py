"""The commands that run a bot: serve, shell."""

import json
import sys
import uuid
from typing import TYPE_CHECKING, Any

import click

from bothost.cli.options import report, show_warnings, takes_bot
from bothost.errors import Refusal

if TYPE_CHECKING:
    from bothost.messages import Reply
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
    from bothost.cli import serving
    from bothost.server import Exposure

    exposure["cors"] = tuple(origin.rstrip("/") for origin in exposure["cors"])
    serving.serve(project, serving.Serving(Exposure(**exposure), workers, reload, json_logs))


@click.command()
@takes_bot
def shell(project: "Project") -> None:
    """Talk to a bot in the terminal."""
    from bothost.bot import Bot, connect_store
    from bothost.cli.serving import event_loop_runner
    from bothost.messages import Incoming
    from bothost.model import ready_model

    store = connect_store(project.context())
    bot = Bot(ready_model(project, report), store)
    show_warnings(project)
    conversation_id = uuid.uuid4().hex
    payloads: dict[str, str] = {}
    # The loop runs only during a turn, so that reading a line can block and be interrupted.
    with event_loop_runner() as runner:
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
