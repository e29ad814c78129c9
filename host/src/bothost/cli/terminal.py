"""The conversation behind `bothost shell`."""

import asyncio
import json
import sys
import threading
import uuid
from collections.abc import Coroutine
from typing import Any

import click

from bothost._runtime.bot import RunningBot
from bothost.app import connect_store, ready_model
from bothost.channel import Channel
from bothost.cli.options import report, show_warnings
from bothost.cli.process import new_event_loop
from bothost.errors import Refusal
from bothost.messages import Incoming, Reply
from bothost.parts import Settings
from bothost.project import Project


class _Terminal(Channel):
    trusts_payloads = True

    def prepare(self) -> None:
        self.conversation_id = uuid.uuid4().hex
        self._payloads: dict[str, str] = {}

    async def say(self, line: str) -> None:
        try:
            message = Incoming(self.conversation_id, self._payloads.get(line, line), self.name)
            self._payloads = _show_replies(await self.context.bot.handle(message))
        except Refusal as refusal:
            click.echo(f"Error: {refusal}", err=True)

    async def deliver(self, conversation_id: str, replies: list[Reply]) -> None:
        if conversation_id == self.conversation_id:
            self._payloads = _show_replies(replies)


def converse(project: Project) -> None:
    store = connect_store(project.context())
    model = ready_model(project, report)
    terminal = _Terminal("cmdline", Settings(), model.context, None)
    bot = RunningBot(model, store, {terminal.name: terminal})
    show_warnings(project)
    # The bot gets a thread, so that reminders go off while this one waits for a line.
    loop = new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()

    def run(work: Coroutine[Any, Any, object]) -> None:
        asyncio.run_coroutine_threadsafe(work, loop).result()

    run(bot.__aenter__())
    try:
        click.echo("Type a message, a button's number, or /stop.", err=True)
        while (line := _read_line()) not in (None, "/stop"):
            if line:
                run(terminal.say(line))
    finally:
        run(bot.__aexit__())
        loop.call_soon_threadsafe(loop.stop)


def _read_line() -> str | None:
    try:
        return input("You: " if sys.stdin.isatty() else "").strip()
    except (EOFError, KeyboardInterrupt):
        return None


def _show_replies(replies: list[Reply]) -> dict[str, str]:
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
