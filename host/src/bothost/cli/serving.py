"""Behind `bothost serve`: check the bot, then serve it until a signal comes."""

import asyncio
import logging
import multiprocessing
import signal
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import Any, cast

import click

from bothost._http.guards import is_loopback
from bothost._http.server import Exposure, bind, connect_channels, listening
from bothost._runtime.bot import RunningBot
from bothost.app import connect_store, read_project, ready_model, train
from bothost.cli.options import report, set_up_logs, show_warnings
from bothost.cli.process import (
    new_event_loop,
    raise_open_files_limit,
    set_up_process,
    settle_memory,
)
from bothost.cli.reloading import reload_on_edits
from bothost.cli.workers import supervise
from bothost.errors import BotError
from bothost.parts import Connections, Spec
from bothost.project import Project, Source
from bothost.threads import in_thread


@dataclass(frozen=True)
class Serving:
    exposure: Exposure
    workers: int = 1
    reload: bool = False
    json_logs: bool = False
    log_level: str | None = None
    log_file: Path | None = None
    channel: str | None = None
    """The only one to serve."""

    def set_up_process(self) -> None:
        set_up_process(self.json_logs)
        set_up_logs(self.log_level, self.log_file)

    def adjust(self, connections: Connections) -> None:
        connections.workers = self.workers
        if name := self.channel:
            connections.channels = {name: connections.channels.get(name) or Spec(name)}


def serve(project: Project, serving: Serving) -> None:
    serving.set_up_process()
    raise_open_files_limit()
    serving.adjust(project.connections)
    # Built here for their mistakes, which are reported with all others before any training.
    connect_store(project.context())
    connect_channels(project.context(), with_defaults=False)
    bind(serving.exposure)[0].close()
    if serving.workers == 1:
        _run(project, serving)
        return
    train(project, report)
    supervise(partial(_work, project.source, serving), bind(serving.exposure, serving.workers))


def _run(
    project: Project,
    serving: Serving,
    listener: socket.socket | None = None,
    ready: Event | None = None,
    announce: bool = True,
) -> None:
    exposure = serving.exposure
    stamps = project.stamps() if serving.reload else {}
    bot = RunningBot(ready_model(project, report), connect_store(project.context()))
    with_defaults = is_loopback(exposure.host) and not serving.channel
    bot.channels = connect_channels(bot.model.context, with_defaults)
    project.problems.raise_errors()
    if announce:
        show_warnings(project)

    async def run() -> None:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        with suppress(NotImplementedError):  # Windows
            for number in (signal.SIGINT, signal.SIGTERM):
                loop.add_signal_handler(number, stop.set)
        if parent := multiprocessing.parent_process():  # a worker does not outlive it
            in_thread(parent.join).add_done_callback(lambda _: stop.set())
        async with bot, listening(bot, exposure, listener) as address:
            settle_memory()
            if serving.reload:
                bot.spawn(reload_on_edits(bot, project, stamps))
            if announce:
                _show_loaded(bot, serving, address)
            if ready:
                ready.set()
            await stop.wait()

    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        runner.run(run())


def _work(
    source: Source, serving: Serving, listener: socket.socket, ready: Event, announce: bool
) -> None:
    serving.set_up_process()
    try:
        project = read_project(source)
        serving.adjust(project.connections)
        _run(project, serving, listener, ready, announce)
    except BotError as error:
        sys.exit(f"Error: {error}")


def _show_loaded(bot: RunningBot, serving: Serving, address: str) -> None:
    model, context = bot.model, bot.model.context
    rows = {
        "Bot": [f"{context.blueprint.name} (model {model.id[:8]})"],
        "Plugins": [
            p.name for p in cast(Any, context.registry).plugins if not (p.failure or p.disabled)
        ],
        "Pipeline": [spec.type for spec in context.blueprint.pipeline],
        "Policies": [policy.name for policy in model.policies],
        "Services": [service.name for service in model.services],
        "Store": [bot.store.describe()],
        "Channels": list(bot.channels) or ["none; on this address, name them in credentials.yml"],
        "APIs": context.registry.names("apis") if serving.exposure.enable_api else [],
        "Workers": [str(serving.workers)] if serving.workers > 1 else [],
    }
    for label, values in rows.items():
        if values:
            click.echo(f"{label:<9} {', '.join(values)}")
    logging.getLogger("bothost").info("Serving the model %s at %s", model.id[:8], address)
    click.secho(f"Listening on {address}", bold=True)
