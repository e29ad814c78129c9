"""Run the class `Plugin` of a Python file, as COTA does."""

import inspect
import logging
import sys
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from types import ModuleType
from typing import Any

from bothost import BotError, Turn
from bothost.jsonio import JsonObject
from bothost.threads import in_thread
from bothost_llm.executers import Executer, ExecuterSettings, Outcome
from bothost_llm.executers.placeholders import as_text

_BASE_MODULE = "cota.actions.plugins.base"

logger = logging.getLogger("bothost")


class PluginSettings(ExecuterSettings):
    plugin_name: str
    plugin_path: str = "plugins"
    config: JsonObject = {}


class BasePlugin:
    def __init__(self, config: JsonObject) -> None:
        self.config = config


class PluginExecuter(Executer):
    settings: PluginSettings

    def prepare(self) -> None:
        self._path = self.find(f"{self.settings.plugin_path}/{self.settings.plugin_name}.py")
        self._plugin: Any = None

    async def start(self) -> None:
        try:
            self._plugin = self._load().Plugin(self.settings.config)
        except (Exception, SystemExit) as error:
            cause = self.without_secrets(f"{type(error).__name__}: {error}")
            logger.error("The plugin of '%s' cannot be loaded: %s", self.name, cause)

    async def stop(self) -> None:
        if inspect.isawaitable(cleaning := getattr(self._plugin, "cleanup", lambda: None)()):
            await cleaning

    async def execute(self, slots: JsonObject, turn: Turn) -> Outcome:
        if self._plugin is None:
            raise BotError("Its plugin could not be loaded.")
        if inspect.iscoroutinefunction(self._plugin.execute):
            text, metadata = await self._plugin.execute(slots)
        else:
            text, metadata = await in_thread(lambda: self._plugin.execute(slots))
        return Outcome(as_text(text), metadata)

    def _load(self) -> Any:
        if "cota" not in sys.modules and find_spec("cota") is None:
            _stand_in_for_cota()
        spec = spec_from_file_location(f"bothost_executer_{self._path.stem}", self._path)
        assert spec and spec.loader
        module = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(module)
        return module


def _stand_in_for_cota() -> None:
    """Plugins import their base class from COTA, which need not be installed."""
    parts = _BASE_MODULE.split(".")
    for length in range(1, len(parts) + 1):
        name = ".".join(parts[:length])
        sys.modules[name] = ModuleType(name)
    vars(sys.modules[_BASE_MODULE])["BasePlugin"] = BasePlugin
