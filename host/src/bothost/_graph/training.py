"""Run the train graph. The last archive is the cache: nodes whose fingerprints match are kept."""

import asyncio
import hashlib
import inspect
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from msgspec.structs import replace

from bothost._graph.archive import FORMAT, Manifest, read_archive, write_archive
from bothost._graph.recipe import SOURCES, Graph
from bothost.errors import BotError
from bothost.graph.nodes import Component, Files, Node
from bothost.jsonio import dumps
from bothost.messages import Message
from bothost.project import Project
from bothost.training_data import NluData, StoryGraph
from bothost.turn import Tracker

Report = Callable[[str], None]


@dataclass(frozen=True)
class Outcome:
    trained: list[str]
    cached: list[str]
    written: bool


class Trainer:
    def __init__(self, project: Project, graph: Graph, tracker: Tracker, report: Report) -> None:
        self.project = project
        self.graph = graph
        self.report = report
        self._tracker = tracker
        self._fingerprints: dict[str, str] = {}
        self._files: dict[str, Files] = {}
        self._loaded: set[str] = set()

    def check(self) -> None:
        for node in self.graph.nodes.values():
            with self.project.problems.collecting(node.where):
                node.check(_Data(self, node))

    def train(self, force: bool = False) -> Outcome:
        names = [name for name in self.graph.plan.train if self.graph.nodes[name].trains]
        manifest = self._manifest(names)
        if not force and self._reuse_previous(manifest):
            return Outcome([], names, written=False)
        trained = []
        for name in names:
            if self._fingerprints[name] in self._files:
                self.report(f"{name}: cached")
            else:
                self._train(name)
                trained.append(name)
        # A node may have changed its external inputs, by a download for one.
        files = {name: self._files[self._fingerprints[name]] for name in names}
        manifest = self._manifest(names)
        by_fingerprint = {manifest.fingerprints[name]: files[name] for name in names}
        write_archive(self.project.model_path, manifest, by_fingerprint)
        return Outcome(trained, [name for name in names if name not in trained], written=True)

    @cached_property
    def story_graph(self) -> StoryGraph:
        return self._tracker.story_graph(self.project.stories, self.project.rules)

    def messages_for(self, node: Node) -> list[Message]:
        messages = [Message(e.text, example=e) for e in self.project.nlu.examples]

        async def process() -> None:
            try:
                for name in self.graph.ancestors(node.name):
                    component = self.graph.nodes[name]
                    assert isinstance(component, Component)
                    if inspect.isawaitable(pending := component.process(messages)):
                        await pending
            finally:
                await node.context.client.close()

        asyncio.run(process())
        return messages

    def _train(self, name: str) -> None:
        node = self.graph.nodes[name]
        started = time.perf_counter()
        with self.project.problems.collecting(node.where):
            for ancestor in self.graph.ancestors(name):
                if ancestor not in self._loaded:
                    self._loaded.add(ancestor)
                    files = self._files.get(self._fingerprints[ancestor], {})
                    self.graph.nodes[ancestor].load(files)
            self._files[self._fingerprints[name]] = node.train(_Data(self, node))
        self.project.problems.raise_errors()
        self.report(f"{name}: trained in {time.perf_counter() - started:.2f} s")

    def _reuse_previous(self, manifest: Manifest) -> bool:
        """Take what still holds from the last archive. Return whether all of it does."""
        # One that is missing, damaged or of another format is just an empty cache.
        with suppress(BotError):
            previous = read_archive(self.project.model_path)
            if previous.manifest.model_id == manifest.model_id:
                return True
            for fingerprint in previous.manifest.fingerprints.values():
                if fingerprint in manifest.fingerprints.values():
                    self._files[fingerprint] = previous.files(fingerprint)
        return False

    def _manifest(self, trained: list[str]) -> Manifest:
        blueprint, plan = self.project.blueprint, self.graph.plan
        prints = self._fingerprints = dict(self._source_fingerprints)
        for name, feeds in plan.train.items():
            node = self.graph.nodes[name]
            without_effect = set(node.settings.model_extra or ())
            settings = node.settings.model_dump(mode="json", exclude=without_effect)
            inputs = [prints[feed] for feed in feeds]
            code = _code_version(type(node))
            prints[name] = _hash(code, settings, blueprint.language, node.external_inputs(), inputs)
        kept = {name: prints[name] for name in trained}
        return Manifest(FORMAT, _hash(blueprint, plan, kept), blueprint, plan, kept)

    @cached_property
    def _source_fingerprints(self) -> dict[str, str]:
        project = self.project
        shape = replace(project.blueprint.domain, responses={})
        tracker = _code_version(type(self._tracker)), self._tracker.settings.model_dump(mode="json")
        stories = _hash(project.stories, project.rules, shape, tracker)
        return dict(zip(SOURCES, [_hash(project.nlu), stories], strict=True))


class _Data:
    """The training data as one node may see it: what it did not declare could go stale."""

    def __init__(self, trainer: Trainer, node: Node) -> None:
        self._trainer = trainer
        self._node = node
        self.report = trainer.report

    @property
    def nlu(self) -> NluData:
        self._require("nlu")
        return self._trainer.project.nlu

    @property
    def stories(self) -> StoryGraph:
        self._require("stories")
        return self._trainer.story_graph

    def messages(self) -> list[Message]:
        self._require("nlu")
        return self._trainer.messages_for(self._node)

    def _require(self, source: str) -> None:
        if source not in self._node.needs:
            raise BotError(f"{self._node.name} trains on '{source}'. Add that to its `needs`.")


def _hash(*values: object) -> str:
    return hashlib.sha256(dumps(values)).hexdigest()[:32]


def _code_version(part_class: type) -> list[str]:
    """The class's name, and a hash of each package that it or a base class is written in."""
    packages = dict.fromkeys(base.__module__.partition(".")[0] for base in part_class.__mro__)
    return [part_class.__qualname__, *map(_package_hash, packages)]


@cache
def _package_hash(package: str) -> str:
    origin = getattr(sys.modules.get(package), "__file__", None)
    if origin is None or package in sys.stdlib_module_names:
        return ""
    path = Path(origin)
    files = sorted(path.parent.rglob("*.py")) if path.name == "__init__.py" else [path]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
