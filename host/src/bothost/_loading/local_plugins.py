"""The `plugins` and `disable_plugins` keys of `bot.yml`."""

import hashlib
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from bothost._loading.part_classes import describe_error
from bothost._loading.plugins import PluginRegistry
from bothost.documents import Section, locate
from bothost.errors import BotError
from bothost.hints import did_you_mean
from bothost.parts import Settings
from bothost.problems import Problems


class PluginChoices(Settings):
    plugins: list[str] = []
    """Python files in the bot's folder, or installed plugins that the bot cannot do without."""
    disable_plugins: list[str] = []


def choose_plugins(
    root: Path, bot_file: Section, registry: PluginRegistry, problems: Problems
) -> None:
    given = {key: bot_file[key] for key in PluginChoices.model_fields if bot_file.get(key)}
    where = locate(bot_file, next(iter(given), None))
    if not given or not (choices := problems.parse(PluginChoices, given, where)):
        return
    installed = {plugin.name: plugin for plugin in registry.plugins}
    for number, name in enumerate(choices.disable_plugins):
        if name in installed:
            registry.disable(name)
        else:
            message = f"There is no plugin '{name}' to disable. {did_you_mean(name, installed)}"
            problems.warning(locate(bot_file, "disable_plugins", number), message)
    for number, name in enumerate(choices.plugins):
        path = root / f"{name.removesuffix('.py')}.py"
        with problems.collecting(locate(bot_file, "plugins", number)):
            plugin = (
                registry.add(path.name, _import(path)) if path.is_file() else installed.get(name)
            )
            if plugin is None:
                known = [*installed, *(file.name for file in root.glob("*.py"))]
                raise BotError(f"There is no plugin or file '{name}'. {did_you_mean(name, known)}")
            if plugin.failure:
                raise BotError(f"The plugin {plugin} is broken: {plugin.failure}")


def _import(path: Path) -> ModuleType:
    """Import a file under a name of its own, which no library and no edited copy can share."""
    name = f"{path.stem}_{hashlib.sha256(path.read_bytes()).hexdigest()[:8]}".replace(".", "_")
    spec = spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    try:
        # Not through the loader, whose bytecode cache misses an edit made within a second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        cause = describe_error(error, str(path))
        raise BotError(f"{path.name} cannot be loaded: {cause}") from error
    return module
