"""Find a project's class by its dotted name, and report its failures."""

import ast
import hashlib
import json
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from bothost import BotError
from bothost.hints import did_you_mean
from bothost.jsonio import loads_untrusted
from bothost.parts import Context
from bothost.user_code import import_from
from bothost_rasa.provided.finder import PORTING, NotProvided, installed_rasa

_imported: dict[Path, str] = {}
"""The hash that each of a bot's files had when it was imported."""


def load_class(context: Context, path: str, base: type) -> Any:
    module_name, _, name = path.rpartition(".")
    files = own_files(context.root, module_name)
    hashes = {file: file_hash(file) for file in files.values()}
    if any(_imported.get(file, new) != new for file, new in hashes.items()):
        for edited in files:
            sys.modules.pop(edited, None)
    _imported.update(hashes)
    try:
        module = import_from(context, module_name)
    except BotError as error:
        cause = _describe(context.root, f"'{path}' cannot be imported", error.__cause__)
        raise BotError(cause) from error
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    if name not in classes:
        hint = did_you_mean(name, classes, PORTING)
        raise BotError(f"'{module_name}' has no class '{name}'. {hint}")
    if not issubclass(classes[name], base):
        if rasa := installed_rasa():
            advice = "Run bothost in an environment without it."
            raise BotError(f"'{path}' is built on the Rasa at {rasa}. {advice}")
        raise BotError(f"'{path}' should be a subclass of {base.__name__}. {PORTING}")
    return classes[name]


def own_files(root: Path, module: str) -> dict[str, Path]:
    """The files in the bot's folder that importing a module may run, by their modules' names."""
    found: dict[str, Path] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        parent = name.rpartition(".")[0]
        waiting += [parent] if parent else []
        if name not in found and (file := own_file(root, name)):
            found[name] = file
            waiting += _imports(file, name if file.name == "__init__.py" else parent)
    return found


def own_file(root: Path, module: str) -> Path | None:
    if not all(part.isidentifier() for part in module.replace("-", "_").split(".")):
        return None
    path = root.joinpath(*module.split("."))
    return next(filter(Path.is_file, [path / "__init__.py", path.with_suffix(".py")]), None)


def file_hash(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


@contextmanager
def reporting(root: Path, what: str, mask: Callable[[str], str] = str) -> Iterator[None]:
    """Turn what a project's code raises into one message."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise BotError(mask(_describe(root, what, error))) from error


def as_json(value: Any) -> Any:
    """Plain data in place of what libraries give, such as numpy's numbers and Sanic's headers."""

    def convert(other: Any) -> Any:
        if isinstance(other, Mapping):
            return dict(other)
        return other.tolist() if hasattr(other, "tolist") else str(other)

    return loads_untrusted(json.dumps(value, default=convert))


def _describe(root: Path, what: str, error: Any) -> str:
    if isinstance(error, NotProvided):
        return str(error).removeprefix(f"{root}/")
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename.startswith(str(root))]
    own = [frame for frame in own if "site-packages" not in frame.filename]
    place = f" ({Path(own[-1].filename).relative_to(root)}, line {own[-1].lineno})" if own else ""
    return f"{what}: {type(error).__name__}: {error}{place}"


def _imports(file: Path, package: str) -> Iterator[str]:
    with suppress(SyntaxError, ValueError, ImportError):  # importing it will say what is wrong
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)
