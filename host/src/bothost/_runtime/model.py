"""A bot's behaviour: built from a project to check and train, or from an archive to run."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TypeVar, cast

from bothost._graph.archive import read_archive
from bothost._graph.recipe import Edges, Graph, plan_graph, rebuild_graph
from bothost._graph.training import Report, Trainer
from bothost._graph.understanding import Understanding
from bothost._loading.context import PartBuilder, default_spec
from bothost._runtime.loop import RunningTurn
from bothost.action import Action
from bothost.bot import BotContext
from bothost.events import Event
from bothost.graph.nodes import Component
from bothost.jsonio import JsonObject
from bothost.parts import Blueprint, Part
from bothost.policy import Policy
from bothost.problems import Problems
from bothost.project import Project
from bothost.turn import Tracker, Turn

T = TypeVar("T")


class BuiltModel:
    def __init__(
        self,
        context: BotContext,
        graph: Graph,
        model_id: str = "",
        path: Path | None = None,
        for_training: bool = False,
    ) -> None:
        self.context = context
        context.model = self
        self.graph = graph
        self.id = model_id
        self.path = path
        blueprint, nodes = context.blueprint, graph.nodes.values()
        self.tracker: Tracker = context.build(
            "trackers", blueprint.tracker or default_spec(context, "trackers")
        )
        self.actions: dict[str, Action] = {
            name: context.build("actions", spec, name) for name, spec in blueprint.actions.items()
        }
        self.services: list[Part] = [
            service
            for kind in context.connections.services
            if kind in ("models", "knowledge") or not for_training
            for service in context.services(kind).values()
        ]
        self.policies = sorted((n for n in nodes if isinstance(n, Policy)), key=lambda p: p.tier)
        self.policies += [policy.fallback for policy in self.policies if policy.fallback]
        self.learned_threshold = max((p.learned_threshold for p in self.policies), default=0)
        self.understanding = Understanding([n for n in nodes if isinstance(n, Component)])

    @classmethod
    def plan(cls, project: Project, for_training: bool = False) -> "BuiltModel":
        """Build every part, untrained. Mistakes are recorded in `project.problems`.

        `for_training` leaves out the services that only turns call.
        """
        context = project.context()
        return cls(context, plan_graph(context), for_training=for_training)

    @classmethod
    def load(cls, project: Project) -> "BuiltModel":
        """Open the project's archive. Only the connections are taken from the project itself."""
        return cls._open(project.model_path, project.context)

    def successor(self, path: Path) -> "BuiltModel":
        old = self.context
        place = old.root, old.state_folder, old.registry
        return self._open(path, lambda new: PartBuilder(*place, Problems(), new, old.connections))

    @classmethod
    def _open(cls, path: Path, context_for: Callable[[Blueprint], BotContext]) -> "BuiltModel":
        archive = read_archive(path)
        manifest = archive.manifest
        context = context_for(manifest.blueprint)
        model = cls(context, rebuild_graph(manifest.plan, context), manifest.model_id, path)
        context.problems.raise_errors()
        for name, node in model.graph.nodes.items():
            node.load(archive.files(manifest.fingerprints.get(name, "")))
        model.tracker.horizon = max((policy.horizon for policy in model.policies), default=0)
        return model

    @property
    def graphs(self) -> dict[str, Edges]:
        return {"train": self.graph.plan.train, "predict": self.graph.plan.predict}

    def parts_of(self, kind: Callable[..., T]) -> list[T]:
        parts = [*self.policies, *self.parts]
        return [*dict.fromkeys(part for part in parts if isinstance(part, cast(type[T], kind)))]

    async def parse(self, text: str, metadata: JsonObject | None = None) -> JsonObject:
        return await self.understanding.parse(text, metadata)

    def scratch_turn(self, conversation_id: str) -> Turn:
        async def no_events(since: int) -> list[Event]:
            return []

        return RunningTurn(conversation_id, self, no_events, self.tracker.initial(), 0)

    def trainer(self, project: Project, report: Report = lambda line: None) -> Trainer:
        return Trainer(project, self.graph, self.tracker, report)

    async def index(self) -> None:
        """Bring the knowledge bases up to date, with no running bot."""
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self.context.client.close)
            for base in self.context.services("knowledge").values():
                stack.push_async_callback(base.stop)
                if base.syncs_in_training:
                    await base.sync()

    @property
    def parts(self) -> list[Part]:
        """In the order in which they start."""
        return [*self.services, self.tracker, *self.graph.nodes.values(), *self.actions.values()]
