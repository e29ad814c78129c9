"""Import the Python that sits in a bot's folder."""

import importlib
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from bothost.errors import BotError
from bothost.parts import Context


def is_in_folder(root: Path, module: str) -> bool:
    return PathFinder.find_spec(module.partition(".")[0], [str(root)]) is not None


def import_from(context: Context, module: str) -> ModuleType:
    """Import a module, looking in the bot's folder first."""
    root, package = context.root, module.partition(".")[0]
    for name in context.registry.names("finders"):
        if (finder := context.registry.load("finders", name)) not in sys.meta_path:
            sys.meta_path.append(finder)
    sys.path[:] = [str(root), *(entry for entry in sys.path if entry != str(root))]
    importlib.invalidate_caches()
    if is_in_folder(root, module) and package not in sys.stdlib_module_names:
        loaded = [name for name in list(sys.modules) if name.partition(".")[0] == package]
        files = {getattr(sys.modules[name], "__file__", None) or "" for name in loaded} - {""}
        # Bots that share a process tend to share the name `actions` too.
        if not (files and all(Path(file).is_relative_to(root) for file in files)):
            for name in loaded:
                del sys.modules[name]
    try:
        return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        raise BotError(f"'{module}' cannot be imported: {type(error).__name__}: {error}") from error
