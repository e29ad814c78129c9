"""Import and run the Python that sits in a bot's folder."""

import asyncio
import importlib
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from bothost import BotError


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


@asynccontextmanager
async def time_limit(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds) as limit:
            yield
    except TimeoutError as error:
        if not limit.expired():
            raise
        raise BotError(f"It did not finish within its timeout of {seconds:g} s.") from error
