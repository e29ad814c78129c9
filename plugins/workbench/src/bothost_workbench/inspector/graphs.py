"""A bot's graphs, as nodes and edges for the page to lay out."""

from collections.abc import Iterator, Mapping, Sequence

from bothost.jsonio import JsonObject
from bothost.project import Project
from bothost.training_data import (
    ActionStep,
    AnyStep,
    Checkpoint,
    LoopStep,
    Rule,
    SlotStep,
    Story,
    UserStep,
    options_of,
)
from bothost.turn import Model
from bothost_workbench.diagrams import flow_diagrams, workflow_diagram
from bothost_workbench.results import spell
from bothost_workbench.testing.parses import full_intent
from bothost_workbench.workflows import workflows_of

MAX_MERGED_NODES = 600


def graphs(project: Project, model: Model) -> Iterator[JsonObject]:
    yield {"group": "Model", "title": "Predict graph", **_components(model.graphs["predict"])}
    yield {"group": "Model", "title": "Train graph", **_components(model.graphs["train"])}
    for name, diagram in flow_diagrams(model.context.blueprint).items():
        yield {"group": "Flows", "title": name, **diagram}
    for action in workflows_of(model):
        yield {"group": "Workflows", "title": action.name, **workflow_diagram(action.graph)}
    merged = _stories(project.stories)
    if len(project.stories) > 1 and len(merged["nodes"]) <= MAX_MERGED_NODES:
        yield {"group": "Stories", "title": "All stories", **merged}
    for story in [*project.stories, *project.rules]:
        group = "Rules" if isinstance(story, Rule) else "Stories"
        about = {"group": group, "title": story.name, "where": str(story.where or "")}
        yield {**about, **_stories([story])}


def _components(edges: Mapping[str, list[str]]) -> JsonObject:
    names = dict.fromkeys(name for node, feeds in edges.items() for name in [*feeds, node])
    return {
        "nodes": [{"id": n, "label": n, "kind": "" if n in edges else "user"} for n in names],
        "edges": [[feed, node] for node, feeds in edges.items() for feed in feeds],
    }


def _stories(stories: Sequence[Story]) -> JsonObject:
    """Stories share their nodes for as long as they agree, and meet at checkpoints."""
    nodes: dict[object, JsonObject] = {}
    edges: dict[tuple[int, int], None] = {}
    for story in stories:
        parents: tuple[int, ...] = ()
        for step in story.all_steps():
            level = []
            for option in options_of(step):
                kind, label = _label(option)
                key = label if kind == "checkpoint" else (parents, kind, label)
                node = nodes.setdefault(key, {"id": len(nodes), "label": label, "kind": kind})
                edges.update(dict.fromkeys((parent, node["id"]) for parent in parents))
                level.append(node["id"])
            parents = tuple(level)
    return {"nodes": list(nodes.values()), "edges": list(edges)}


def _label(step: AnyStep) -> tuple[str, str]:
    match step:
        case UserStep():
            said = full_intent(step.intent, step.response_key) or spell(step.text)
            names = ", ".join(entity["entity"] for entity in step.entities)
            return "user", f"{said} ({names})" if names else said
        case SlotStep():
            return "state", f"{step.name} = {spell(step.value)}"
        case LoopStep():
            return "state", f"active form: {step.name or 'none'}"
        case Checkpoint():
            return "checkpoint", step.name
    assert isinstance(step, ActionStep)
    return "", step.name
