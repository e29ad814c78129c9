"""The `knowledge` section of `bot.yml`."""

from typing import Any

from bothost.documents import DocumentError, Section, locate
from bothost.parts import Spec
from bothost.project import Layout
from bothost.training_data import ActionStep, AnyStep, Rule, UserStep

POLICY = "KnowledgePolicy"
ANSWER = "knowledge_answer"
UNKNOWN_ACTION = "action_knowledge_unknown"
DEFAULT_FALLBACK = "action_default_fallback"
NLU_FALLBACK = "nlu_fallback"
_OF_THE_ANSWER = ("llm", "instructions", "passages", "automatic", "interrupt_forms")


class KnowledgeLayout(Layout):
    sections = frozenset({"knowledge"})

    def read_connections(self) -> None:
        for name, entry in self._bases().items():
            settings = _only(entry, entry.keys() - {"type", "description", *_OF_THE_ANSWER})
            spec = Spec(str(entry.get("type") or "documents"), settings, self._place(name))
            self.project.connections.services.setdefault("knowledge", {})[str(name)] = spec

    def read(self) -> None:
        for name, entry in self._bases().items():
            settings = _only(entry, _OF_THE_ANSWER)
            settings["knowledge"] = str(name)
            description = entry.get("description") or (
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
        unclear_is_handled = self._mentions(NLU_FALLBACK)
        if all(policy.type != POLICY for policy in blueprint.policies):
            speaks = unclear_is_handled or self._core_fallback_speaks()
            blueprint.policies.append(Spec(POLICY, {"after_fallback": speaks}))
        if not unclear_is_handled and (fallback := self._core_fallback()):
            # A learned policy would otherwise guess, and knowledge would not be asked.
            steps: list[AnyStep] = [UserStep(intent=NLU_FALLBACK), ActionStep(name=fallback)]
            self.project.rules.append(Rule("A message that knowledge may answer", steps))

    def _mentions(self, intent: str) -> bool:
        stories = [*self.project.stories, *self.project.rules]
        steps = (step for story in stories for step in story.steps)
        options = (option for step in steps for option in getattr(step, "options", [step]))
        return any(isinstance(step, UserStep) and step.intent == intent for step in options)

    def _core_fallback(self) -> str | None:
        policies = (spec for spec in self.project.blueprint.policies if spec.type == "RulePolicy")
        names = (p.settings.get("core_fallback_action_name", DEFAULT_FALLBACK) for p in policies)
        return next(names, None)

    def _core_fallback_speaks(self) -> bool:
        actions = self.project.blueprint.actions
        action = actions.get(self._core_fallback() or "")
        return "utter_default" in actions or bool(action and action.type != DEFAULT_FALLBACK)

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

    def _place(self, name: object) -> Any:
        return locate(self.project.bot_file, "knowledge", name)


def _only(section: Section, keys: Any) -> Section:
    part = Section()
    part.update({key: value for key, value in section.items() if key in keys and value is not None})
    part.places = {key: place for key, place in section.places.items() if key in part}
    return part
