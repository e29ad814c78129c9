"""Read a bot's folder. The host finds `bot.yml`; layouts know what everything means."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from bothost._loading.local_plugins import PluginChoices, choose_plugins
from bothost._loading.plugins import Registry
from bothost.documents import Section, locate, read_yaml
from bothost.errors import BotError
from bothost.hints import did_you_mean
from bothost.limits import Limits
from bothost.parts import STATE_FOLDER, Blueprint, Connections, Context
from bothost.problems import Problems
from bothost.training_data import NluData, Rule, Story


@dataclass(frozen=True)
class Source:
    """Where a bot's files are: a folder or a single file, and what the command line overrides."""

    path: Path
    endpoints: Path | None = None
    credentials: Path | None = None
    domain: Path | None = None
    config: Path | None = None
    data: tuple[Path, ...] = ()
    actions: str | None = None
    model: Path | None = None


@dataclass
class Project:
    """One bot, whatever layouts it was read from."""

    source: Source
    registry: Registry
    problems: Problems = field(default_factory=Problems)
    bot_file: Section = field(default_factory=Section)
    endpoints: Section = field(default_factory=Section)
    blueprint: Blueprint = field(default_factory=Blueprint)
    connections: Connections = field(default_factory=Connections)
    nlu: NluData = field(default_factory=NluData)
    stories: list[Story] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)

    @property
    def root(self) -> Path:
        path = self.source.path.resolve()
        return path.parent if path.is_file() else path

    @property
    def state_folder(self) -> Path:
        """Bots that are single files may share a folder, but never their conversations."""
        path = self.source.path
        is_whole_bot = path.is_file() and path.stem.lower() != "bot"
        base = Path(os.environ.get("BOTHOST_STATE") or STATE_FOLDER)
        return self.root / base / (path.stem if is_whole_bot else "")

    @property
    def model_path(self) -> Path:
        return self.source.model or self.state_folder / "model.zip"

    def read(self, path: Path) -> Section:
        """Read a YAML file. One that cannot be read is recorded as a mistake, and is empty."""
        inside = path.resolve().is_relative_to(self.root)
        name = path.resolve().relative_to(self.root).as_posix() if inside else str(path)
        with self.problems.collecting(None):
            return read_yaml(path, name)
        return Section()

    def find(self, stem: str, given: Path | None = None) -> Path | None:
        """The file named on the command line, or else the bot's own `<stem>.yml`, if it has one."""
        names = (f"{stem}.yml", f"{stem}.yaml")
        candidates = [path for path in self._root_files if path.name.lower() in names]
        return given or min(candidates, key=_plainest_name, default=None)

    @cached_property
    def _root_files(self) -> list[Path]:
        return [path for path in self.root.glob("*.[yY]*") if path.is_file()]

    def context(self, blueprint: Blueprint | None = None) -> Context:
        blueprint = blueprint or self.blueprint
        return Context(
            self.root, self.state_folder, self.registry, self.problems, blueprint, self.connections
        )


def _plainest_name(path: Path) -> tuple[bool, int, str]:
    return not path.name.islower(), len(path.name), path.name


class Layout:
    """Reads one kind of bot, or one plugin's sections, into the project.

    Each step runs for all layouts before the next begins. Record mistakes in `project.problems`.
    """

    sections: ClassVar[frozenset[str]] = frozenset()
    """The top-level keys of `bot.yml` that it reads."""
    endpoint_sections: ClassVar[frozenset[str]] = frozenset()
    """The keys that it reads from `project.endpoints`: `endpoints.yml` merged with `bot.yml`."""

    def __init__(self, project: Project) -> None:
        self.project = project

    def recognises(self) -> bool:
        """Whether the source is a whole bot in this layout, even with no `bot.yml`."""
        return False

    def read_connections(self) -> None:
        """Fill `project.connections`. With `--model`, this is the only step."""

    def read(self) -> None:
        """Fill the blueprint and the training data."""

    def complete(self) -> None:
        """Add defaults that depend on what other layouts have read."""

    def check(self) -> None:
        """Check references across the finished project."""


def open_project(source: Source, registry: Registry) -> Project:
    """Read `bot.yml`, and settle which plugins the bot has."""
    project = Project(source, registry)
    project.connections.may_download = source.model is None
    project.blueprint.name = source.path.resolve().stem
    if bot_file := project.find("bot"):
        project.bot_file = project.read(bot_file)
    choose_plugins(project.root, project.bot_file, registry, project.problems)
    return project


def read_project(source: Source, registry: Registry | None = None) -> Project:
    """Read a bot. Its mistakes are in `project.problems`."""
    if not source.path.exists():
        raise BotError(f"There is no bot at {source.path}. Make one with: bothost init")
    project = open_project(source, registry or Registry())
    if endpoints := project.find("endpoints", source.endpoints):
        project.endpoints = project.read(endpoints)

    layouts = _layouts(project)
    if not (source.model or project.find("bot") or any(layout.recognises() for layout in layouts)):
        fault = f"No installed plugin finds a bot at {source.path}."
        advice = "If it is a single file, name that file. Make one with: bothost init"
        raise BotError(" ".join([fault, advice, *project.registry.failures()]))
    _share_out_sections(project, layouts)
    if limits := project.endpoints.get("limits"):
        checked = project.problems.parse(Limits, limits, locate(project.endpoints, "limits"))
        project.connections.limits = checked or project.connections.limits
    steps = ["read_connections"] + ([] if source.model else ["read", "complete", "check"])
    for step in steps:
        for layout in layouts:
            with project.problems.collecting(None):
                getattr(layout, step)()
    return project


def _layouts(project: Project) -> list[Layout]:
    layouts = []
    for name in project.registry.names("layouts"):
        try:
            layouts.append(project.registry.load("layouts", name)(project))
        except BotError as error:
            project.problems.warning(None, str(error))
    return layouts


def _share_out_sections(project: Project, layouts: list[Layout]) -> None:
    """Move connections from `bot.yml` to the endpoints, and refuse what no layout reads."""
    endpoint_keys = {"limits"}.union(*(layout.endpoint_sections for layout in layouts))
    for key in endpoint_keys & project.bot_file.keys():
        if project.source.endpoints is None or key not in project.endpoints:
            project.endpoints[key] = project.bot_file[key]
            project.endpoints.places[key] = project.bot_file.places[key]

    bot_keys = endpoint_keys.union(
        PluginChoices.model_fields, *(layout.sections for layout in layouts)
    )
    for document, known in [(project.bot_file, bot_keys), (project.endpoints, endpoint_keys)]:
        for key, value in document.items():
            if key not in known and value is not None:
                hint = did_you_mean(key, known, "Remove it, or install a plugin that does.")
                message = [f"No plugin acts on '{key}'.", hint, *project.registry.failures()]
                project.problems.error(locate(document, key), " ".join(message))
