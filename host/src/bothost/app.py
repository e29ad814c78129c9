"""Read, train and run a bot from Python, as the commands do.

Unlike the other public modules, this one loads the whole host. Import it where it is used.
"""

from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager, suppress
from typing import cast

from bothost._graph.archive import read_archive
from bothost._loading import project as loading
from bothost._loading.context import PartBuilder, default_spec
from bothost._loading.plugins import PluginRegistry
from bothost._runtime.bot import RunningBot
from bothost._runtime.model import BuiltModel
from bothost.bot import Bot
from bothost.channel import Api
from bothost.errors import BotError
from bothost.interceptor import Interceptor
from bothost.parts import Blueprint, Context, Registry
from bothost.project import Project, Source
from bothost.store import Store
from bothost.turn import Model

Report = Callable[[str], None]
"""Tells the user what is going on, in one line."""


def taken_names(kind: str) -> dict[str, str]:
    """The names that a new plugin and its part of this kind cannot have, each with the reason."""
    registry, taken = PluginRegistry(), {}
    if kind == "channels":  # one may be configured at the top level of bot.yml
        keys = loading.HOST_KEYS
        for name in registry.names("layouts"):
            with suppress(BotError):
                layout = registry.load("layouts", name)
                keys |= layout.sections | layout.endpoint_sections
        taken = dict.fromkeys(keys, "a key of bot.yml")
    for plugin in registry.plugins:
        for name in (plugin.name, *registry.offered_by(plugin, kind)):
            taken[name] = f"taken by the plugin {plugin}"
    return taken


def read_project(source: Source, registry: Registry | None = None) -> Project:
    """Read a bot. Its mistakes are in `project.problems`."""
    return loading.read_project(source, cast(PluginRegistry | None, registry))


def check_parts(project: Project) -> None:
    """Build every part, untrained, to add their mistakes to `project.problems`."""
    BuiltModel.plan(project)


def train(project: Project, report: Report = lambda line: None) -> None:
    """Train whatever is missing or stale, into `project.model_path`."""
    planned = BuiltModel.plan(project)
    project.problems.raise_errors()
    planned.trainer(project, report).train()


def load_model(project: Project) -> Model:
    """Open the project's archive as it is."""
    project.problems.raise_errors()
    return BuiltModel.load(project)


def ready_model(project: Project, report: Report = lambda line: None) -> Model:
    """Train, unless a model was named, and load."""
    if not project.source.model:
        train(project, report)
    return load_model(project)


def intercept(model: Model, interceptor: Interceptor) -> None:
    """From now on, its policies, actions, chat models and knowledge are called through this."""
    cast(PartBuilder, model.context).interceptor = interceptor


def blueprint_of(project: Project) -> Blueprint:
    """That of the model that was named, or else the project's own."""
    if project.source.model is None:
        return project.blueprint
    return read_archive(project.model_path).manifest.blueprint


def connect_store(context: Context) -> Store:
    """Build the configured store. It has yet to be started."""
    spec = context.connections.store or default_spec(context, "stores")
    return cast(Store, context.connect("stores", spec))


def create_bot(model: Model, store: Store) -> Bot:
    """A bot with no channels. Start it with `async with`."""
    return RunningBot(model, store)


def serve_apis(
    bot: Bot, apis: Iterable[Api], host: str, port: int, auth_token: str | None = None
) -> AbstractAsyncContextManager[str]:
    """Serve these routes of a started bot behind the API's guard, and yield the address."""
    from bothost._http.server import Exposure, listening

    exposure = Exposure(host, port, auth_token=auth_token)
    return listening(cast(RunningBot, bot), exposure, own_apis=apis)
