"""The `knowledge` section of `bot.yml`."""

from typing import Any

from bothost.documents import DocumentError, Section, Where, as_written, locate
from bothost.parts import Spec
from bothost.project import Layout

POLICY = "KnowledgePolicy"
ANSWER = "knowledge_answer"
UNKNOWN_ACTION = "action_knowledge_unknown"
_OF_THE_ANSWER = ("llm", "instructions", "passages", "automatic", "interrupt_forms")


class KnowledgeLayout(Layout):
    sections = frozenset({"knowledge"})
    after = frozenset({"rasa", "agent", "task", "workflow"})

    def read_connections(self) -> None:
        for name, entry in self._bases().items():
            settings = entry.without({"type", "description", *_OF_THE_ANSWER})
            spec = Spec(str(entry.get("type") or "documents"), settings, self._place(name))
            self.project.connections.services.setdefault("knowledge", {})[name] = spec

    def read(self) -> None:
        for name, entry in self._bases().items():
            settings = entry.only(_OF_THE_ANSWER)
            settings["knowledge"] = name
            description = as_written(entry, "description") or (
                f"Answer the user's question from the documents called '{name}', citing them."
            )
            spec = Spec(ANSWER, settings, self._place(name), str(description))
            self.project.blueprint.actions[f"action_answer_{name}"] = spec

    def complete(self) -> None:
        """The policy comes last: an LLM selector or a workflow chooses for itself."""
        blueprint = self.project.blueprint
        if not self._bases():
            return
        blueprint.actions[UNKNOWN_ACTION] = Spec(ANSWER)
        if all(policy.type != POLICY for policy in blueprint.policies):
            blueprint.policies.append(Spec(POLICY))

    def _bases(self) -> dict[Any, Section]:
        section = self.project.bot_file.get("knowledge") or Section()
        example = "such as 'handbook: {sources: [docs/]}'."
        if not isinstance(section, Section):
            where = locate(self.project.bot_file, "knowledge")
            raise DocumentError(where, f"'knowledge' should hold named bases, {example}")
        for name, entry in section.items():
            if not isinstance(entry, Section | None):
                message = f"'{name}' should be the name of a base with its settings, {example}"
                raise DocumentError(self._place(name), message)
        return {name: entry or Section() for name, entry in section.items()}

    def _place(self, name: object) -> Where | None:
        return locate(self.project.bot_file, "knowledge", name)
