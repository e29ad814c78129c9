"""`rasa_sdk` actions in this process."""

import asyncio
import json
import pkgutil
import threading
from copy import copy
from decimal import Decimal
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from msgspec import Raw

from bothost import BotError
from bothost.dialogue import ActionRejected
from bothost.jsonio import dumps, loads, loads_as
from bothost.threads import in_thread
from bothost.user_code import import_from, is_in_folder
from bothost_core_dst.actions.custom import ActionServer, Request, ServerSettings
from bothost_core_dst.actions.lazy_dict import LazyDict
from bothost_core_dst.actions.time_limit import time_limit


class InProcessSettings(ServerSettings):
    module: str
    threads: bool = False
    """Give each call a thread and an event loop of its own."""


class InProcessActionServer(ActionServer):
    """Imports and runs actions on one thread of their own, as the SDK's server does.

    They may share connections that belong to that thread, and may block it.
    """

    settings: InProcessSettings

    def prepare(self) -> None:
        self._module = self.settings.module.removesuffix(".py").strip("./").replace("/", ".")
        package = self._module.partition(".")[0]
        if not (package and (is_in_folder(self.context.root, package) or find_spec(package))):
            raise BotError(f"There is no module '{self._module}' in the bot's folder. Add it.")
        self._responsive = threading.Event()
        self._responsive.set()

    async def start(self) -> None:
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._serve, daemon=True).start()
        try:
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._load(), self._loop))
        except BaseException:
            self._loop.call_soon_threadsafe(self._loop.stop)
            raise
        await super().start()

    async def stop(self) -> None:
        await super().stop()
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def call(self, action: str, request: Request) -> bytes:
        if action not in self._executor.actions:
            raise BotError(f"The module '{self._module}' has no action of that name.")
        async with time_limit(self.settings.timeout):
            if self.settings.threads or not self._responsive.is_set():
                return await in_thread(lambda: asyncio.run(self._run(request)))
            try:
                running = asyncio.run_coroutine_threadsafe(self._run(request), self._loop)
                return await asyncio.wrap_future(running)
            except asyncio.CancelledError:
                # It timed out and may still block the thread, so avoid that until it responds.
                self._responsive.clear()
                self._loop.call_soon_threadsafe(self._responsive.set)
                raise

    async def _load(self) -> None:
        try:
            from rasa_sdk.executor import ActionExecutor
        except ImportError as error:
            raise BotError("Actions run in-process need the SDK: pip install rasa-sdk") from error
        name = self._module
        # Imported here first, because the SDK hides the cause of a failure and exits.
        package = import_from(self.context, name)
        for module in pkgutil.walk_packages(getattr(package, "__path__", []), f"{name}."):
            import_from(self.context, module.name)
        self._executor = ActionExecutor()
        try:
            self._executor.register_package(name)
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            raise BotError(f"An action of '{name}' cannot be created: {cause}") from error

    async def _run(self, request: Request) -> bytes:
        from rasa_sdk import ActionExecutionRejection

        # Actions change what they are given, so each gets a copy. Most read little of the domain.
        call = loads(dumps({**request.body, "domain": None}))
        call["domain"] = LazyDict(self._domain_sections)
        try:
            result = await copy(self._executor).run(call)  # an executor keeps the call's domain
            return json.dumps(result.model_dump(), default=_as_json).encode()
        except ActionExecutionRejection:
            raise ActionRejected from None
        except SystemExit as error:  # it would end the loop that all actions share
            raise RuntimeError(repr(error)) from error

    @cached_property
    def _domain_sections(self) -> dict[str, Raw]:
        return loads_as(dict[str, Raw], self._domain)

    def _serve(self) -> None:
        self._loop.run_forever()
        self._loop.close()


def _as_json(value: Any) -> Any:
    """What the SDK's server would send for the values that databases and numpy give."""
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, Raw):  # the action returned the domain, or put it in a message
        return loads(value)
    for method in ("isoformat", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise BotError(f"It returned a value of type {type(value).__name__}, which is not JSON.")
