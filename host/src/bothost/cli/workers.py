"""`serve --workers`: one process for each listening socket."""

import logging
import multiprocessing
import signal
import socket
import time
from collections.abc import Callable
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from multiprocessing.synchronize import Event

import click

Work = Callable[[socket.socket, Event, bool], None]
"""Takes its socket, an event to set once it serves, and whether it is the last to start."""

logger = logging.getLogger("bothost")


def supervise(work: Work, listeners: list[socket.socket]) -> None:
    """Start the workers one by one, and replace any that dies, until told to stop."""
    spawning = multiprocessing.get_context("spawn")
    workers: dict[socket.socket, BaseProcess] = {}

    def start(listener: socket.socket) -> bool:
        ready = spawning.Event()
        completes_start = len(workers) == len(listeners) - 1
        arguments = listener, ready, completes_start
        worker = workers[listener] = spawning.Process(target=work, args=arguments)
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
