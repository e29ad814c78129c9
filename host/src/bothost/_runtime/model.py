"""A bot's behaviour: built from a project to check and train, or from an archive to run."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path

from bothost._graph.archive import open_archive
from bothost._graph.recipe import Graph, plan_graph, rebuild_graph
from bothost._graph.training import Report, Trainer
from bothost._graph.understanding import Understanding
from bothost.dialogue import Action, Policy, Tracker
from bothost.errors import BotError
from bothost.graph.nodes import Component
from bothost.parts import Blueprint, Context, Part, Spec
from bothost.problems import Problems
from bothost.project import Project


class Model:
    def __init__(
        self, context: Context, graph: Graph, model_id: str = "", path: Path | None = None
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
            for service in context.services(kind).values()
        ]
        self.policies = sorted((n for n in nodes if isinstance(n, Policy)), key=lambda p: p.tier)
        self.understanding = Understanding([n for n in nodes if isinstance(n, Component)])

    @classmethod
    def plan(cls, project: Project) -> "Model":
        """Build every part, untrained. Mistakes are recorded in `project.problems`."""
        context = project.context()
        return cls(context, plan_graph(context))

    @classmethod
    def load(cls, project: Project) -> "Model":
        """Open the project's archive. Only the connections are taken from the project itself."""
        return cls._open(project.model_path, project.context)

    def successor(self, path: Path) -> "Model":
        """Open another archive with this model's connections, for `Bot.swap`."""
        old = self.context
        place = old.root, old.state_folder, old.registry
        return self._open(path, lambda new: Context(*place, Problems(), new, old.connections))

    @classmethod
    def _open(cls, path: Path, context_for: Callable[[Blueprint], Context]) -> "Model":
        with open_archive(path) as archive:
            manifest = archive.manifest
            context = context_for(manifest.blueprint)
            model = cls(context, rebuild_graph(manifest.plan, context), manifest.model_id, path)
            context.problems.raise_errors()
            for name, node in model.graph.nodes.items():
                node.load(archive.files(manifest.fingerprints.get(name, "")))
        model.tracker.horizon = max((policy.horizon for policy in model.policies), default=0)
        return model

    def trainer(self, project: Project, report: Report = lambda line: None) -> Trainer:
        return Trainer(project, self.graph, self.tracker, report)

    async def index(self) -> None:
        """Bring the knowledge bases up to date, with no running bot."""
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self.context.close_http)
            for base in self.context.services("knowledge").values():
                stack.push_async_callback(base.stop)
                await base.sync()

    @property
    def parts(self) -> list[Part]:
        """In the order in which they start."""
        return [*self.services, self.tracker, *self.graph.nodes.values(), *self.actions.values()]


def default_spec(context: Context, kind: str) -> Spec:
    if defaults := context.registry.defaults(kind):
        return Spec(defaults[0])
    advice = f"No installed plugin offers a default among its {kind}. Install one that does."
    raise BotError(" ".join([advice, *context.registry.failures()]))


def train(project: Project, report: Report = lambda line: None) -> None:
    """Train whatever is missing or stale, unless a model was named."""
    planned = None if project.source.model else Model.plan(project)
    project.problems.raise_errors()
    if planned:
        planned.trainer(project, report).train()


def ready_model(project: Project, report: Report = lambda line: None) -> Model:
    train(project, report)
    return Model.load(project)
