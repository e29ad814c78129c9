"""A process that runs readers, and is ended if one takes too much memory or time.

A small file can describe a vast document, and a parser written in C or Rust can crash.
"""

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pkgutil import resolve_name
from typing import NamedTuple

import psutil

from bothost import BotError
from bothost.services.retrieval import Block

MB = 2**20
POLL_SECONDS = 0.02
IDLE_SECONDS = 60
MAX_IDLE_MEMORY = 200 * MB
MAX_WORKERS = 2


class Limits(NamedTuple):
    memory: float
    cpu_seconds: float
    characters: float


def limits_for(size: int) -> Limits:
    return Limits(500 * MB + 50 * size, 30 + 10 * size / MB, 20 * MB + 20 * size)


class _Worker:
    def __init__(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the bot
        )
        assert self._child.stdin and self._child.stdout
        self._jobs, self._results = self._child.stdin, self._child.stdout
        # On Windows, the child only launches Python.
        self._process = psutil.Process(pickle.load(self._results))

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def read(self, reader: str, data: bytes) -> list[Block] | Exception:
        limits, began = limits_for(len(data)), self._cpu_seconds()
        pickle.dump((reader, data, limits), self._jobs)
        self._jobs.flush()
        with ThreadPoolExecutor(1) as receiver:
            answer = receiver.submit(pickle.load, self._results)
            while not wait([answer], POLL_SECONDS).done:
                if self._process.memory_info().rss > limits.memory:
                    excess = f"{limits.memory / MB:,.0f} MB of memory"
                elif self._cpu_seconds() - began > limits.cpu_seconds:
                    excess = f"{limits.cpu_seconds:.0f} seconds"
                else:
                    continue
                self._process.kill()
                raise BotError(f"Reading it takes over {excess}. Split it.")
        result: list[Block] | Exception = answer.result()
        return result

    @property
    def is_swollen(self) -> bool:
        """Memory that one file leaves in use would count against the next."""
        return self._process.memory_info().rss > MAX_IDLE_MEMORY

    def _cpu_seconds(self) -> float:
        return sum(self._process.cpu_times()[:2])

    def close(self) -> None:
        self._child.kill()
        with suppress(OSError), self._child:  # this closes the pipes, and waits
            pass


_places = threading.Semaphore(MAX_WORKERS)
_lock = threading.Lock()
_idle: dict[_Worker, threading.Timer] = {}


def read(reader: str, data: bytes) -> list[Block]:
    """`reader` is `module:function`, within this package."""
    with _places:
        worker, is_reusable = _take_idle() or _Worker(), False
        try:
            result = worker.read(reader, data)
            is_reusable = not worker.is_swollen
        except (EOFError, OSError, pickle.UnpicklingError, psutil.Error):
            raise BotError("Its reader crashed. The file may be damaged.") from None
        finally:
            if is_reusable:
                _keep_idle(worker)
            else:
                worker.close()
    if isinstance(result, Exception):
        raise result
    return result


def _keep_idle(worker: _Worker) -> None:
    with _lock:
        _idle[worker] = timer = threading.Timer(IDLE_SECONDS, _retire, [worker])
        timer.daemon = True
        timer.start()


def _take_idle() -> _Worker | None:
    with _lock:
        while _idle:
            worker, timer = _idle.popitem()
            timer.cancel()
            if worker.is_alive:
                return worker
            worker.close()
    return None


def _retire(worker: _Worker) -> None:
    with _lock:
        if _idle.pop(worker, None):
            worker.close()


def _run(reader: str, data: bytes, limits: Limits) -> list[Block] | Exception:
    try:
        blocks = list(resolve_name(f"{__package__}.{reader}")(data))
    except BotError as error:
        return error
    except Exception as error:  # a library's own exception may not unpickle
        return ValueError(str(error))
    size = sum(len(b.text) + len(b.question) + len(str(b.metadata)) for b in blocks)
    if size > limits.characters:
        return BotError(f"It has over {limits.characters / MB:,.0f} MB of text. Split it.")
    return blocks


def _serve() -> None:
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get among the results
    result: object = os.getpid()
    while True:  # until the bot ends, and the pipe with it
        pickle.dump(result, results)
        results.flush()
        del result
        result = _run(*pickle.load(sys.stdin.buffer))


if __name__ == "__main__":
    _serve()
