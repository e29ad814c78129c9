"""Catch a plugin author's usual slips when a part is built, so that turns pay nothing for it."""

import inspect
import sys
import traceback
from collections.abc import Awaitable, Callable
from functools import lru_cache, partial
from pkgutil import resolve_name
from typing import Any

from pydantic import BaseModel

from bothost.errors import BotError
from bothost.threads import in_thread

_BASES = {
    "actions": "bothost:Action",
    "apis": "bothost.channel:Api",
    "channels": "bothost.channel:Channel",
    "components": "bothost.graph.nodes:Component",
    "knowledge": "bothost.services:Knowledge",
    "policies": "bothost:Policy",
    "stores": "bothost.store:Store",
    "trackers": "bothost:Tracker",
}
_PART = "bothost.parts:Part"
_PLAIN_OR_ASYNC = "process"
_NO_INIT = "Remove it, and set the part up in 'def prepare(self)', where self.settings is ready."


class PartFactory:
    """Makes the parts of a class that has passed the checks."""

    def __init__(self, kind: str, part_class: type) -> None:
        self._class, self._name = part_class, part_class.__name__
        base = resolve_name(_BASES.get(kind, _PART))
        if not issubclass(part_class, base):
            raise BotError(f"{self._name} should subclass {base.__module__}.{base.__name__}.")
        if missing := sorted(getattr(part_class, "__abstractmethods__", ())):
            raise BotError(f"{self._name} lacks {', '.join(map(self._heading, missing))}.")
        try:
            inspect.signature(part_class).bind("name", "settings", "context", "where")
        except TypeError:
            raise BotError(f"bothost cannot call {self._name}.__init__. {_NO_INIT}") from None
        self.schema = self._settings_class()
        self._blocking = self._blocking_methods(base)
        self._starts = inspect.getattr_static(part_class, "start") is not resolve_name(_PART).start

    def make(self, *arguments: Any) -> Any:
        part = self._class(*arguments)
        if not hasattr(part, "name"):
            raise BotError(f"{self._name}.__init__ does not call its base class's. {_NO_INIT}")
        for method in self._blocking:
            setattr(part, method, partial(_off_the_loop, getattr(part, method)))
        if self._starts:
            part.start = partial(_start, part.name, part.start)
        return part

    def _heading(self, name: str) -> str:
        method = getattr(self._class, name)
        if not inspect.isfunction(method):
            return f"the property '{name}'"
        keyword = "async def" if inspect.iscoroutinefunction(method) else "def"
        return f"'{keyword} {name}({', '.join(inspect.signature(method).parameters)})'"

    def _settings_class(self) -> Any:
        if isinstance(assigned := getattr(self._class, "settings", None), type):
            raise BotError(f"In {self._name}, write 'settings: {assigned.__name__}', with a colon.")
        owner = next(c for c in self._class.__mro__ if "settings" in inspect.get_annotations(c))
        schema = inspect.get_annotations(owner)["settings"]
        if isinstance(schema, str):  # the module postpones its annotations
            schema = {**vars(sys.modules[owner.__module__]), **vars(owner)}.get(schema)
        if not (isinstance(schema, type) and issubclass(schema, BaseModel)):
            raise BotError(f"{self._name}.settings should be a subclass of bothost.Settings.")
        return schema

    def _blocking_methods(self, base: type) -> list[str]:
        """Those written with `def` where they are awaited. The reverse cannot be put right."""
        # The furthest ancestor that has a method is the one that says how it is called.
        declared = {
            name: method
            for ancestor in self._class.__mro__
            for name, method in vars(ancestor).items()
            if inspect.isfunction(method) and name != _PLAIN_OR_ASYNC
        }
        blocking = []
        for name, method in declared.items():
            is_async = inspect.iscoroutinefunction(getattr(self._class, name))
            if inspect.iscoroutinefunction(method) and not is_async:
                blocking.append(name)
            elif is_async and not inspect.iscoroutinefunction(method) and hasattr(base, name):
                raise BotError(
                    f"{self._name}.{name} is never awaited. Write it with a plain 'def'."
                )
        return blocking


factory_of = lru_cache(maxsize=256)(PartFactory)


def describe_error(error: BaseException, filename: str | None = None) -> str:
    """The error, with the last line of that file that it passed through."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == filename]
    place = f" ({filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


async def _off_the_loop(method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    result = await in_thread(partial(method, *arguments, **options))
    return await result if inspect.isawaitable(result) else result


async def _start(name: str, start: Callable[[], Awaitable[None]]) -> None:
    try:
        await start()
    except BotError:
        raise
    except Exception as error:
        written = start.args[0] if isinstance(start, partial) else start
        cause = describe_error(error, inspect.getsourcefile(inspect.unwrap(written)))
        raise BotError(f"'{name}' could not start: {cause}") from error
