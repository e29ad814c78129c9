"""The process behind `bothost serve`: signals, reloading, and several workers."""

import asyncio
import ctypes
import gc
import json
import logging
import multiprocessing
import platform
import signal
import socket
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from multiprocessing.synchronize import Event

import click

from bothost.bot import Bot, connect_store
from bothost.cli.options import report, show_warnings
from bothost.cli.reloading import reload_on_edits, stamp_files
from bothost.errors import BotError
from bothost.model import ready_model, train
from bothost.project import Project, Source, read_project
from bothost.server import Exposure, bind, connect_channels, is_loopback, listening
from bothost.threads import in_thread

logger = logging.getLogger("bothost")


@dataclass(frozen=True)
class Serving:
    exposure: Exposure
    workers: int = 1
    reload: bool = False
    json_logs: bool = False


def new_event_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()


def serve(project: Project, serving: Serving) -> None:
    _set_up_logs(serving)
    project.connections.workers = serving.workers
    # Built here for their mistakes, which are reported with all others before any training.
    connect_store(project.context())
    connect_channels(project.context(), with_defaults=False)
    bind(serving.exposure)[0].close()
    if serving.workers == 1:
        _run(project, serving)
        return
    train(project, report)
    _supervise(project.source, serving)


def _run(
    project: Project,
    serving: Serving,
    listener: socket.socket | None = None,
    ready: Event | None = None,
    announce: bool = True,
) -> None:
    exposure = serving.exposure
    stamps = stamp_files(project.source, project.root) if serving.reload else {}
    bot = Bot(ready_model(project, report), connect_store(project.context()))
    bot.channels = connect_channels(bot.model.context, with_defaults=is_loopback(exposure.host))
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
            _settle_memory()
            if serving.reload:
                bot.spawn(reload_on_edits(bot, project, stamps))
            if announce:
                _show_loaded(bot, serving, address)
            if ready:
                ready.set()
            await stop.wait()

    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        runner.run(run())


def _settle_memory() -> None:
    gc.collect()
    gc.freeze()  # what was loaded stays, so the collector need not walk it again
    gc.set_threshold(20_000)  # most of what a turn allocates is gone before that
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)  # it keeps what training and loading have freed


def _work(
    source: Source, serving: Serving, listener: socket.socket, ready: Event, announce: bool
) -> None:
    _set_up_logs(serving)
    try:
        project = read_project(source)
        project.connections.workers = serving.workers
        _run(project, serving, listener, ready, announce)
    except BotError as error:
        sys.exit(f"Error: {error}")


def _supervise(source: Source, serving: Serving) -> None:
    """Start the workers one by one, and replace any that dies, until told to stop."""
    listeners = bind(serving.exposure, serving.workers)
    spawning = multiprocessing.get_context("spawn")
    workers: dict[socket.socket, BaseProcess] = {}

    def start(listener: socket.socket) -> bool:
        ready = spawning.Event()
        completes_start = len(workers) == len(listeners) - 1
        arguments = source, serving, listener, ready, completes_start
        worker = workers[listener] = spawning.Process(target=_work, args=arguments)
        worker.start()
        while worker.is_alive() and not ready.wait(0.05):
            pass
        return ready.is_set()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if not all(map(start, listeners)):
            raise click.exceptions.Exit(1)
        while True:
            wait([worker.sentinel for worker in workers.values()])
            for listener, worker in list(workers.items()):
                if not worker.is_alive():
                    logger.error(
                        "A worker ended with status %s. Starting another.", worker.exitcode
                    )
                    if not start(listener):
                        time.sleep(1)
    except KeyboardInterrupt:
        pass
    finally:
        for listener, worker in workers.items():
            listener.close()
            worker.terminate()
        for worker in workers.values():
            worker.join()


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": record.created,
            "level": record.levelname,
            "message": super().format(record),
            "conversation_id": getattr(record, "conversation_id", None),
        }
        return json.dumps(line)


def _set_up_logs(serving: Serving) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    for handler in logging.root.handlers if serving.json_logs else []:
        handler.setFormatter(_JsonLines())


def _show_loaded(bot: Bot, serving: Serving, address: str) -> None:
    model, context = bot.model, bot.model.context
    rows = {
        "Bot": [f"{context.blueprint.name} (model {model.id[:8]})"],
        "Plugins": [p.name for p in context.registry.plugins if not (p.failure or p.disabled)],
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
    click.secho(f"Listening on {address}", bold=True)
