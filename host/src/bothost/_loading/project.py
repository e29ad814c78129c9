"""Read a bot's folder. The host finds `bot.yml`; layouts know what everything means."""

from collections.abc import Iterator

from bothost._loading.bundled import bundled_plugins
from bothost._loading.context import PartBuilder
from bothost._loading.layouts import arrange_layouts
from bothost._loading.local_plugins import PluginChoices, choose_plugins
from bothost._loading.plugins import PluginRegistry
from bothost._loading.wording import Wording, read_wording
from bothost.documents import Section, Where, expand_variables, locate
from bothost.errors import BotError
from bothost.handoff import HandoffSettings
from bothost.hints import did_you_mean
from bothost.limits import Limits
from bothost.parts import Blueprint
from bothost.project import Layout, Project, Source
from bothost.tokens import SignIn

_HOST_ENDPOINTS = frozenset({"limits", "sign_in", "handoff"})
HOST_KEYS = frozenset({*_HOST_ENDPOINTS, *PluginChoices.model_fields, *Wording.model_fields})
"""The keys of `bot.yml` that no layout reads."""
_SERVERS = frozenset({"event_broker", "models", "nlg", "nlu"})
"""Keys of `endpoints.yml` that a bot does not work as intended without."""


class _Project(Project):
    def context(self, blueprint: Blueprint | None = None) -> PartBuilder:
        blueprint = blueprint or self.blueprint
        return PartBuilder(
            self.root, self.state_folder, self.registry, self.problems, blueprint, self.connections
        )


def open_project(source: Source, registry: PluginRegistry) -> Project:
    """Read `bot.yml`, and settle which plugins the bot has."""
    project = _Project(source, registry)
    project.connections.may_download = source.model is None
    project.blueprint.name = source.path.resolve().stem
    if bot_file := project.find("bot"):
        project.bot_file = project.read(bot_file)
    choose_plugins(project.root, project.bot_file, registry, project.problems)
    return project


def read_project(source: Source, registry: PluginRegistry | None = None) -> Project:
    """Read a bot. Its mistakes are in `project.problems`."""
    if not source.path.exists():
        raise BotError(f"There is no bot at {source.path}. Make one with: bothost init")
    project = open_project(source, registry or PluginRegistry())
    if endpoints := project.find("endpoints", source.endpoints):
        with project.problems.about_connections():
            project.endpoints = project.read(endpoints)

    layouts = arrange_layouts(project)
    _share_out_sections(project, layouts)
    if limits := project.endpoints.get("limits"):
        checked = project.problems.parse(Limits, limits, locate(project.endpoints, "limits"))
        project.connections.limits = checked or project.connections.limits
    if "sign_in" in project.endpoints:
        _read_sign_in(project)
    if "handoff" in project.endpoints:
        _read_handoff(project)
    if not source.model:
        read_wording(project)
    steps = ["read_connections"] + ([] if source.model else ["read", "complete", "check"])
    for step in steps:
        for layout in layouts:
            with project.problems.collecting(None):
                getattr(layout, step)()
    return project


def _read_sign_in(project: Project) -> None:
    problems, where = project.problems, locate(project.endpoints, "sign_in")
    with problems.about_connections(), problems.collecting(where):
        given = expand_variables(project.endpoints["sign_in"] or {}, where)
        if not (settings := problems.parse(SignIn, given, where)):
            return
        settings.check()
        channels = project.registry.names("channels")
        for name in settings.required if isinstance(settings.required, list) else ():
            if name not in channels:
                raise BotError(f"There is no channel '{name}'. {did_you_mean(name, channels)}")
        project.connections.sign_in = settings


def _read_handoff(project: Project) -> None:
    problems, where = project.problems, locate(project.endpoints, "handoff")
    with problems.about_connections(), problems.collecting(where):
        given = expand_variables(project.endpoints["handoff"] or {}, where)
        project.connections.handoff = problems.parse(HandoffSettings, given, where)


def _share_out_sections(project: Project, layouts: list[Layout]) -> None:
    """Move connections from `bot.yml` to the endpoints, and report what no layout reads."""
    endpoint_keys = set(_HOST_ENDPOINTS).union(*(layout.endpoint_sections for layout in layouts))
    for key in endpoint_keys & project.bot_file.keys():
        if project.source.endpoints is None or key not in project.endpoints:
            project.endpoints[key] = project.bot_file[key]
            project.endpoints.places[key] = project.bot_file.places[key]

    bot_keys = endpoint_keys.union(HOST_KEYS, *(layout.sections for layout in layouts))
    problems = project.problems
    for _, where, message in _unread(project, project.bot_file, bot_keys):
        problems.error(where, message)
    for key, where, message in _unread(project, project.endpoints, endpoint_keys):
        if key not in _SERVERS | bot_keys and bundled_plugins("keys", key):
            problems.error(where, message)
            continue
        with problems.about_connections():
            (problems.error if key in _SERVERS else problems.warning)(where, message)


def _unread(
    project: Project, document: Section, known: set[str]
) -> Iterator[tuple[str, Where | None, str]]:
    for key, value in document.items():
        if key not in known and value is not None:
            hint = did_you_mean(key, known, "Remove it, or install a plugin that does.")
            advice = project.registry.advice("keys", key, hint)
            yield key, locate(document, key), f"No plugin acts on '{key}'. {advice}"
