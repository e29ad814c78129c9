"""A bot's behaviour: built from a project to check and train, or from an archive to run."""

from pathlib import Path

from bothost.dialogue import Action, Policy, Tracker
from bothost.errors import BotError
from bothost.graph.archive import open_archive
from bothost.graph.nodes import Component
from bothost.graph.recipe import Graph, plan_graph, rebuild_graph
from bothost.graph.training import Report, Trainer
from bothost.graph.understanding import Understanding
from bothost.parts import Context, Part, Spec
from bothost.project import Project


class Model:
    def __init__(self, context: Context, graph: Graph, model_id: str = "") -> None:
        self.context = context
        self.graph = graph
        self.id = model_id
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
    def load(cls, project: Project, path: Path | None = None) -> "Model":
        """Open an archive. Only the connections are taken from the project."""
        with open_archive(path or project.model_path) as archive:
            manifest = archive.manifest
            context = project.context(manifest.blueprint)
            model = cls(context, rebuild_graph(manifest.plan, context), manifest.model_id)
            project.problems.raise_errors()
            for name, node in model.graph.nodes.items():
                node.load(archive.files(manifest.fingerprints.get(name, "")))
        model.tracker.horizon = max((policy.horizon for policy in model.policies), default=0)
        return model

    def trainer(self, project: Project, report: Report = lambda line: None) -> Trainer:
        return Trainer(project, self.graph, self.tracker, report)

    @property
    def parts(self) -> list[Part]:
        """In the order in which they start."""
        return [*self.services, self.tracker, *self.graph.nodes.values(), *self.actions.values()]


def default_spec(context: Context, kind: str) -> Spec:
    if defaults := context.registry.defaults(kind):
        return Spec(defaults[0])
    advice = f"No installed plugin offers a default among its {kind}. Install one that does."
    raise BotError(" ".join([advice, *context.registry.failures()]))


def ready_model(project: Project, report: Report = lambda line: None) -> Model:
    """Train whatever is missing or stale, unless a model was named, and load the result."""
    if project.source.model is None:
        planned = Model.plan(project)
        project.problems.raise_errors()
        planned.trainer(project, report).train()
    return Model.load(project)
