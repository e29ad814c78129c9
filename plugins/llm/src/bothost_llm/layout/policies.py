"""An agent's `policies` and `knowledge`, and the examples in its `policy/` folder."""

from collections.abc import Iterator

from bothost.documents import DocumentError, Listing, Section, Where, locate
from bothost.parts import Spec
from bothost.project import Project
from bothost_llm.layout.shapes import ExampleKeys, placed, read_keys, section_at

_EXAMPLES = {"trigger": "triggers", "match": "policies"}


def read_policies(project: Project, agent: Section, outputs: dict[str, list[str]]) -> list[Spec]:
    """With no list, those that have examples. One that reads examples and has none is left out."""
    specs = list(typed_items(agent, "policies"))
    if agent.get("policies") is None:
        specs = [Spec(kind, Section()) for kind in _EXAMPLES]
    documents = [project.read(path) for path in sorted(project.root.glob("policy/*.y*ml"))]
    for document in documents:
        read_keys(ExampleKeys, document, None, project.problems)
    for spec in specs:
        if spec.type in _EXAMPLES:
            spec.settings["examples"] = _gather(documents, _EXAMPLES[spec.type])
        if spec.type == "trigger":
            spec.settings["outputs"] = outputs
    return [spec for spec in specs if spec.settings.get("examples", True)]


def read_knowledge(project: Project, agent: Section) -> list[Section]:
    sources = []
    for spec in typed_items(agent, "knowledge"):
        if spec.type == "llm" and spec.settings.get("llms"):
            sources.append(spec.settings)
        else:
            message = "This is left out: a source of knowledge needs 'type: llm' and 'llms'."
            project.problems.warning(spec.where, message)
    return sources


def typed_items(parent: Section, key: str) -> Iterator[Spec]:
    """Items with a `type` or a `name`, whose settings stand beside it or under `config`."""
    for item, where in _items(parent, key):
        entry = item if isinstance(item, Section) else placed(Section(), type=item)
        if not isinstance(kind := entry.get("type") or entry.get("name"), str):
            raise DocumentError(where, f"An item of '{key}' should start with '- type: '.")
        settings, config = entry.without({"type", "name", "config"}), section_at(entry, "config")
        settings.update(config)
        settings.places |= config.places
        yield Spec(kind, settings, where)


def _gather(documents: list[Section], key: str) -> Listing:
    examples = Listing()
    for document in documents:
        for example, where in _items(document, key):
            examples.places[len(examples)] = where
            examples.append(example)
    return examples


def _items(parent: Section, key: str) -> Iterator[tuple[object, Where]]:
    items = parent.get(key) or Listing()
    if not isinstance(items, Listing):
        raise DocumentError(locate(parent, key), f"'{key}' should be a list of '- ' items.")
    return ((item, items.places[number]) for number, item in enumerate(items))
