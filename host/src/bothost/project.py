"""A bot as it is read from its files, and the layouts that read them."""

import os
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from bothost.bot import BotContext
from bothost.documents import Section, is_code, keep_text, read_yaml
from bothost.errors import BotError
from bothost.parts import STATE_FOLDER, Blueprint, Connections, Registry, Spec
from bothost.problems import Problems
from bothost.services.chat import ChatModel
from bothost.training_data import NluData, Rule, Story

_WATCHED_SUFFIXES = (".yml", ".yaml", ".json")
_NOT_THE_BOTS = ("node_modules", "venv", "__pycache__")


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
class Project(ABC):
    """One bot, whatever layouts it was read from."""

    source: Source
    registry: Registry
    problems: Problems = field(default_factory=Problems)
    format: str | None = None
    """The name of the primary layout. A bot that is only a `bot.yml` has none."""
    foreign_files: set[str] = field(default_factory=set)
    """The stems of files that belong to another bot in the folder. `find` passes over them."""
    bot_file: Section = field(default_factory=Section)
    endpoints: Section = field(default_factory=Section)
    config: Section = field(default_factory=Section)
    documents: list[Section] = field(default_factory=list)
    """The domain and data files that a layout has found, in which another may have keys."""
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
        is_whole_bot = path.is_file() and (path.stem.lower() != "bot" or self.foreign_files)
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
            keep_text(document := read_yaml(path, name), when=is_code)
            return document
        return Section()

    def find(self, stem: str, given: Path | None = None) -> Path | None:
        """The file named on the command line, or else the bot's own `<stem>.yml`, if it has one."""
        names = (f"{stem}.yml", f"{stem}.yaml")
        candidates = [path for path in self._root_files if path.name.lower() in names]
        if stem in self.foreign_files:
            return given
        return given or min(candidates, key=_plainest_name, default=None)

    @cached_property
    def _root_files(self) -> list[Path]:
        return [path for path in self.root.glob("*.[yY]*") if path.is_file()]

    @cached_property
    def config_preview(self) -> Section:
        """`config.yml`, for the connections that it names. Its mistakes do not stop `--model`."""
        if path := self.find("config", self.source.config):
            with suppress(BotError):
                return read_yaml(path, path.name)
        return Section()

    def chat_models(self) -> list[Spec]:
        """For a layout, which has built nothing. An unknown type is reported when it is built."""
        found = []
        for spec in self.connections.services.get("models", {}).values():
            with suppress(BotError):
                if issubclass(self.registry.load("models", spec.type), ChatModel):
                    found.append(spec)
        return found

    def stamps(self) -> dict[Path, tuple[int, int]]:
        """The time and size of each file, which differ once the bot has been edited."""
        source = self.source
        named = [source.domain, source.config, source.endpoints, *source.data]
        paths = [source.model] if source.model else [self.root, *filter(None, named)]
        files = list(paths)
        for folder, subfolders, names in (step for path in paths for step in os.walk(path)):
            subfolders[:] = [
                n for n in subfolders if not n.startswith(".") and n not in _NOT_THE_BOTS
            ]
            files += (
                Path(folder, name) for name in names if name.lower().endswith(_WATCHED_SUFFIXES)
            )
        stamps = {}
        for file in files:
            with suppress(FileNotFoundError):  # an editor is saving it
                if file.is_file():
                    stamps[file] = file.stat().st_mtime_ns, file.stat().st_size
        return stamps

    @abstractmethod
    def context(self, blueprint: Blueprint | None = None) -> BotContext:
        """A new context in which to build the project's parts."""


def _plainest_name(path: Path) -> tuple[bool, int, str]:
    return not path.name.islower(), len(path.name), path.name


class Layout:
    """Reads one kind of bot, or one plugin's sections, into the project.

    The layout that recognises the source is the primary one, and the others only add to it. Each
    step runs for all layouts before the next begins: the primary first, unless `after` says
    otherwise. Record mistakes in `project.problems`.
    """

    sections: ClassVar[frozenset[str]] = frozenset()
    """The top-level keys of `bot.yml` that it reads."""
    endpoint_sections: ClassVar[frozenset[str]] = frozenset()
    """The keys that it reads from `project.endpoints`: `endpoints.yml` merged with `bot.yml`."""
    after: ClassVar[frozenset[str]] = frozenset()
    """The layouts that it builds on. They go before it, in each step and for being primary."""

    def __init__(self, project: Project) -> None:
        self.project = project

    def recognises(self) -> bool:
        """Whether the source is a whole bot in this layout, even with no `bot.yml`."""
        return False

    def narrow(self) -> None:
        """For the primary layout alone, before all else: hide what belongs to another bot."""

    def read_connections(self) -> None:
        """Fill `project.connections`. With `--model`, this is the only step."""

    def read(self) -> None:
        """Fill the blueprint and the training data."""

    def complete(self) -> None:
        """Add defaults that depend on what other layouts have read."""

    def check(self) -> None:
        """Check references across the finished project."""
