"""Rasa's `model_groups`, and its inline `llm:` and `embeddings:` settings, as the bot's models."""

from collections.abc import Iterator
from typing import Any

from bothost.documents import DocumentError, Section, Where, locate
from bothost.errors import BotError
from bothost.jsonio import JsonObject
from bothost.parts import Spec
from bothost.project import Layout
from bothost_llm.layout.providers import normalised, server_settings
from bothost_llm.layout.shapes import section_at

ANY_GROUP = "*"
"""The entry of `llms` that stands for each chat group that has no entry of its own."""
DEFAULT_MODEL = "gpt-4o"
"""A Rasa project that needs a model, and names none, expects one of OpenAI's."""
_RASA_PARTS = (
    "LLMCommandGenerator",
    "LLMBasedRouter",
    "EnterpriseSearchPolicy",
    "IntentlessPolicy",
)
"""Another plugin's part may mean something else by `llm`."""


class ModelGroupsLayout(Layout):
    """Parts end up with a model's name in place of its settings, so no key is archived."""

    after = frozenset({"llms"})
    endpoint_sections = frozenset({"model_groups", "nlg"})

    def read_connections(self) -> None:
        project, config = self.project, self.project.config_preview
        self._inline: list[Section] = []
        groups = {**_groups(config), **_groups(project.endpoints)}
        uses: dict[str, str] = {}
        nlg = section_at(project.endpoints, "nlg")
        for parent, key in _references([*_parts(config), *_parts(project.bot_file), nlg]):
            entry, name = parent[key], self._name(parent[key])
            if "model_group" not in entry:
                groups[name] = [entry], Section(), locate(parent, key)
            uses[name] = key
        for name, (entries, router, where) in groups.items():
            is_chat = "embed" not in (uses.get(name) or _model_name(entries[0]))
            self._add(name, entries, router, where, is_chat)
        models = project.connections.services.get("models", {})
        if ANY_GROUP in models:  # even one that the project names and does not define
            models |= {n: models[ANY_GROUP] for n in uses if uses[n] == "llm" and n not in models}
        generates = _RASA_PARTS[0] in str(config.get("pipeline"))
        if (generates or (config and nlg)) and not project.chat_models():
            self._add(DEFAULT_MODEL, [Section()], Section(), None, True)
        if nlg:
            self._add_rephraser(nlg)

    def complete(self) -> None:
        blueprint = self.project.blueprint
        specs = (*blueprint.pipeline, *blueprint.policies)
        parts = [spec.settings for spec in specs if spec.type.endswith(_RASA_PARTS)]
        for parent, key in list(_references(parts)):
            parent[key] = self._name(parent[key])

    def _name(self, entry: Section) -> str:
        """An inline model goes by its own name, with a number if parts set it up differently."""
        if "model_group" in entry:
            return str(entry["model_group"])
        if entry not in self._inline:
            self._inline.append(entry)
        name = _model_name(entry)
        number = [other for other in self._inline if _model_name(other) == name].index(entry)
        return f"{name}-{number + 1}" if number else name

    def _add(
        self, name: str, entries: list[Section], router: Section, where: Where | None, is_chat: bool
    ) -> None:
        models = self.project.connections.services.setdefault("models", {})
        if is_chat and ANY_GROUP in models:
            models.setdefault(name, models[ANY_GROUP])
        if name in models:
            return
        # With a fallback at hand, a model is not waited for long.
        shared = {"timeout": 15, "retry_attempts": 0} if is_chat and entries[1:] else {}
        shared |= {"retry_attempts": router["num_retries"]} if "num_retries" in router else {}
        usable: list[JsonObject] = []
        for model in map(normalised, entries):
            if model["provider"] == "openai" and is_chat:
                model.setdefault("model", DEFAULT_MODEL)
            if model["provider"] == "huggingface_local" and not is_chat and not usable:
                models[name] = Spec("onnx", {k: model[k] for k in model.keys() & {"model"}}, where)
                return
            try:
                usable.append(server_settings({**shared, **model}, is_chat))
            except BotError as error:
                remedy = f"To use another, add '{name}' under 'llms' in bot.yml."
                outcome = "is left out" if is_chat else "gives way to the local encoder"
                self.project.problems.warning(
                    where, f"A model of '{name}' {outcome}. {error} {remedy}"
                )
        if is_chat:
            models[name] = Spec("group", {"models": usable}, where)
        elif usable:  # another model's vectors would not fit the index, so none is a fallback
            models[name] = Spec("openai-embeddings", usable[0], where)
        else:
            models[name] = Spec("onnx", where=where)

    def _add_rephraser(self, nlg: Section) -> None:
        where = locate(self.project.endpoints, "nlg")
        if not (kind := str(nlg.get("type") or "")):
            problems = self.project.problems
            with problems.about_connections():
                problems.error(where, "bothost can use 'nlg' only with 'type: rephrase'.")
            return
        kind = "rephrase" if kind.endswith("ContextualResponseRephraser") else kind
        settings = nlg.without({"type", "model_group"})
        if isinstance(model := nlg.get("llm") or nlg.only({"model_group"}), Section) and model:
            settings["llm"] = self._name(model)
        self.project.connections.services["nlg"] = {kind: Spec(kind, settings, where)}


def _groups(document: Section) -> dict[str, tuple[list[Section], Section, Where | None]]:
    """By id: the models, the router's settings, and the place."""
    listed, groups = document.get("model_groups") or [], {}
    if not isinstance(listed, list):
        message = "'model_groups' should be a list. Start each group with '- id: '."
        raise DocumentError(locate(document, "model_groups"), message)
    for index, group in enumerate(listed):
        where = locate(listed, index)
        models = group.get("models") if isinstance(group, Section) and "id" in group else None
        if not (isinstance(models, list) and {*map(type, models)} == {Section}):
            raise DocumentError(where, "A model group needs an 'id', and a list of 'models'.")
        if (name := str(group["id"])) in groups:
            raise DocumentError(where, f"There is already a model group '{name}'. Rename one.")
        groups[name] = models, section_at(group, "router"), where
    return groups


def _parts(config: Section) -> list[Any]:
    lists = (config.get(key) for key in ("pipeline", "policies"))
    listed = (part for parts in lists if isinstance(parts, list) for part in parts)
    return [
        p for p in listed if isinstance(p, Section) and str(p.get("name")).endswith(_RASA_PARTS)
    ]


def _references(parts: list[Any]) -> Iterator[tuple[Section, str]]:
    """Each place where a part's settings describe a model, or name a group."""
    for part in parts:
        if isinstance(part, Section):
            yield from _references([part.get("flow_retrieval")])
            for key in ("llm", "embeddings"):
                if isinstance(part.get(key), Section):
                    yield part, key


def _model_name(entry: Section) -> str:
    model = normalised(entry)
    return str(model.get("deployment") or model.get("model") or model["provider"])
