"""Import and run the Python that sits in a bot's folder."""

import asyncio
import importlib
import sys
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from bothost import BotError

T = TypeVar("T")


def is_in_folder(root: Path, module: str) -> bool:
    return PathFinder.find_spec(module.partition(".")[0], [str(root)]) is not None


def import_from(root: Path, module: str) -> ModuleType:
    """Import a module, looking in the bot's folder first."""
    package = module.partition(".")[0]
    sys.path[:] = [str(root), *(entry for entry in sys.path if entry != str(root))]
    importlib.invalidate_caches()
    if package in sys.modules and package not in sys.stdlib_module_names:
        loaded = sys.modules[package]
        origin = loaded.__file__ or next(iter(loaded.__path__), "")
        # Bots that share a process tend to share the name `actions` too.
        if is_in_folder(root, module) and not Path(origin).is_relative_to(root):
            for name in [name for name in sys.modules if name.partition(".")[0] == package]:
                del sys.modules[name]
    try:
        return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        raise BotError(f"'{module}' cannot be imported: {type(error).__name__}: {error}") from error


async def in_thread(work: Callable[[], T]) -> T:
    """Run work in a thread of its own, so that work that hangs holds up no pool and no exit."""
    result: Future[T] = Future()

    def run() -> None:
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(work())
            except (SystemExit, StopIteration) as error:  # these would stop or hang the server
                result.set_exception(RuntimeError(repr(error)))
            except Exception as error:
                result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)


@asynccontextmanager
async def time_limit(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds) as limit:
            yield
    except TimeoutError as error:
        if not limit.expired():
            raise
        raise BotError(f"It did not finish within its timeout of {seconds:g} s.") from error
