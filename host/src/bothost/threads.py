"""Threads for code that may hang. Unlike a pool's, they hold up neither other work nor the exit."""

import asyncio
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
_Queue = SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None]


class Worker:
    """One thread, which starts when it is first given work."""

    def __init__(self) -> None:
        self._queue: _Queue | None = None

    def run(self, work: Callable[[], T]) -> asyncio.Future[T]:
        if self._queue is None:
            self._queue = SimpleQueue()
            threading.Thread(target=_serve, args=[self._queue], daemon=True).start()
        result: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._queue.put((partial(copy_context().run, work), result))
        return result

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


async def cancel_all(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """Return once they have ended, whatever they raise."""
    if tasks := list(tasks):
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _serve(queue: _Queue) -> None:
    for work, result in iter(queue.get, None):
        if not result.cancelled():
            _carry_out(work, result)
        del work, result  # an idle thread keeps nothing alive


def _carry_out(work: Callable[[], T], result: asyncio.Future[T]) -> None:
    def settle(set_outcome: Callable[[Any], None], outcome: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            result.get_loop().call_soon_threadsafe(
                lambda: None if result.cancelled() else set_outcome(outcome)
            )

    try:
        settle(result.set_result, work())
    except (SystemExit, StopIteration, asyncio.CancelledError) as error:
        # As they are, these would stop the server or hang the turn.
        settle(result.set_exception, RuntimeError(repr(error)))
    except Exception as error:
        settle(result.set_exception, error)
