"""The `llms` section, of `bot.yml` or `endpoints.yml`."""

from collections.abc import Container
from typing import Any

from bothost.documents import DocumentError, Section, locate
from bothost.parts import Spec
from bothost.project import Layout, Project


class ModelsLayout(Layout):
    endpoint_sections = frozenset({"llms", "llm"})

    def read_connections(self) -> None:
        add_models(self.project, self.project.endpoints)


def add_models(project: Project, endpoints: Section, prefix: str = "") -> list[str]:
    """Add the models of one endpoints file, and return their names."""
    entries = section_at(endpoints, "llms")
    specs = {str(name): model_spec(entries, name) for name in entries}
    if endpoints.get("llm"):  # one unnamed model, as COTA used to spell it
        specs.setdefault("llm", model_spec(endpoints, "llm"))
    for name, spec in specs.items():
        if (fallback := str(spec.settings.get("fallback_model"))) in specs:
            spec.settings["fallback_model"] = prefix + fallback
        project.connections.services.setdefault("models", {})[prefix + name] = spec
    return [prefix + name for name in specs]


def model_spec(parent: Section, key: str) -> Spec:
    entry = section_at(parent, key)
    kind = str(entry.get("apitype") or entry.get("type") or "openai").lower()
    settings = without(entry, {"type", "apitype"})
    if kind == "custom":
        from bothost_llm.models.chat import ChatSettings

        own = ChatSettings.model_fields.keys()
        settings["body"] = {**without(settings, own), **section_at(settings, "body")}
        settings = without(settings, settings.keys() - own)
    return Spec(kind, settings, locate(parent, key))


def section_at(parent: Any, key: object) -> Section:
    """A mapping that may be left out or empty."""
    value = parent.get(key)
    if value is None:
        return Section()
    if not isinstance(value, Section):
        raise DocumentError(locate(parent, key), f"'{key}' should hold 'key: value' lines.")
    return value


def without(section: Section, keys: Container[str]) -> Section:
    """A copy that lacks these keys, and those that were given no value."""
    rest = Section()
    rest.update({k: v for k, v in section.items() if k not in keys and v is not None})
    rest.places = {key: place for key, place in section.places.items() if key in rest}
    return rest
