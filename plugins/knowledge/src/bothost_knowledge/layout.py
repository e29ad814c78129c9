"""The `knowledge` section of `bot.yml`."""

from functools import cached_property
from itertools import pairwise
from typing import Any

from bothost.documents import DocumentError, Section, Where, as_written, locate
from bothost.parts import Spec
from bothost.project import Layout
from bothost.training_data import ActionStep, UserStep
from bothost_knowledge import enterprise_search

POLICY = "KnowledgePolicy"
WEAK_INTENT_POLICY = "WeakIntentPolicy"
ANSWER = "knowledge_answer"
UNKNOWN_ACTION = "action_knowledge_unknown"
SEARCH_ACTION = "action_search_knowledge"
_OF_THE_ANSWER = ("llm", "instructions", "passages", "citations", "automatic", "interrupt_forms")


class KnowledgeLayout(Layout):
    sections = frozenset({"knowledge"})
    after = frozenset({"rasa", "agent", "task", "workflow", "model_groups", "flows"})

    def read_connections(self) -> None:
        for name, entry in self._bases.items():
            settings = entry.without({"type", "description", *_OF_THE_ANSWER})
            spec = Spec(str(entry.get("type") or "documents"), settings, self._place(name))
            self.project.connections.services.setdefault("knowledge", {})[name] = spec

    def read(self) -> None:
        for name, entry in self._bases.items():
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
        for spec in [s for s in blueprint.policies if enterprise_search.is_policy(s.type)]:
            blueprint.policies.remove(spec)
            given = enterprise_search.answer_settings(self.project, spec.settings, spec.where)
            for name in self._bases:
                settings = blueprint.actions[f"action_answer_{name}"].settings
                settings.update({**given, **settings})
        if self._bases and any(policy.type == "FlowPolicy" for policy in blueprint.policies):
            blueprint.actions[SEARCH_ACTION] = Spec("knowledge_search")
        if not self.project.bot_file.get("knowledge"):
            return
        blueprint.actions[UNKNOWN_ACTION] = Spec(ANSWER)
        if all(policy.type != POLICY for policy in blueprint.policies):
            blueprint.policies.append(Spec(POLICY))
        is_listed = any(policy.type == WEAK_INTENT_POLICY for policy in blueprint.policies)
        if (self.project.rules or self.project.stories) and not is_listed:
            settings = {"ignored_intents": self._intents_for_documents()}
            blueprint.policies.insert(0, Spec(WEAK_INTENT_POLICY, settings))

    def _intents_for_documents(self) -> list[str]:
        """Their rules and stories answer from the documents anyway, and may then go on."""
        answers = {f"action_answer_{name}" for name in self._bases}
        intents = (
            said.intent
            for story in [*self.project.rules, *self.project.stories]
            for said, then in pairwise(story.steps)
            if isinstance(said, UserStep) and isinstance(then, ActionStep) and then.name in answers
        )
        return sorted(set(filter(None, intents)))

    @cached_property
    def _rasa_policy(self) -> tuple[Section, Where | None] | None:
        return enterprise_search.find_policy(self.project)

    @cached_property
    def _bases(self) -> dict[Any, Section]:
        section = self.project.bot_file.get("knowledge") or Section()
        if not section and self._rasa_policy:
            base = enterprise_search.read_base(self.project, *self._rasa_policy)
            return {enterprise_search.BASE: base} if base else {}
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
        written = locate(self.project.bot_file, "knowledge", name)
        return written or (self._rasa_policy[1] if self._rasa_policy else None)
