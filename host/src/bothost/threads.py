"""Threads for code that may hang. Unlike a pool's, they hold up neither other work nor the exit."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
_Queue = SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]


class Worker:
    """One thread, which starts when it is first given work."""

    def __init__(self) -> None:
        self._queue: _Queue | None = None

    def run(self, work: Callable[[], T]) -> asyncio.Future[T]:
        if self._queue is None:
            self._queue = SimpleQueue()
            threading.Thread(target=_serve, args=[self._queue], daemon=True).start()
        result: Future[T] = Future()
        self._queue.put((work, result))
        return asyncio.wrap_future(result)

    def retire(self) -> None:
        """Let the thread end after its work. Any later work gets a new one."""
        if self._queue:
            self._queue.put(None)
        self._queue = None


def in_thread(work: Callable[[], T]) -> asyncio.Future[T]:
    """Run work in a thread of its own."""
    worker = Worker()
    result = worker.run(work)
    worker.retire()
    return result


def _serve(queue: _Queue) -> None:
    for work, result in iter(queue.get, None):
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(work())
            except (SystemExit, StopIteration) as error:  # these would stop or hang the server
                result.set_exception(RuntimeError(repr(error)))
            except Exception as error:
                result.set_exception(error)
