"""Give a bot with flows the parts that ask a model, and turn Rasa's settings into theirs."""

from typing import Any

from bothost.documents import locate
from bothost.domain import Slot
from bothost.parts import Spec
from bothost.project import Layout
from bothost.prompts import read_template
from bothost_core_dst.layout.shapes import merged
from bothost_flows import names
from bothost_flows.definitions import flows_of

MAX_TASKS = 10
_TRIGGER_CHITCHAT = "action_trigger_chitchat"
_TEMPLATE_KEYS = ("prompt_template", "prompt")


class LlmLayout(Layout):
    after = frozenset({"flows", "model_groups"})

    def read(self) -> None:
        self._own_responses = list(self.project.blueprint.domain.responses)

    def complete(self) -> None:
        blueprint = self.project.blueprint
        if all(policy.type != names.POLICY for policy in blueprint.policies):
            return
        from bothost_flows.layout.assembly import rule_intents  # slow for a bot with no flows

        if policy := _take(blueprint.policies, "IntentlessPolicy"):
            settings = merged(self._with_template(policy), {"responses": self._spare_responses()})
            self._replace(_TRIGGER_CHITCHAT, Spec(policy.type, settings, policy.where))
        pipeline = blueprint.pipeline
        listed = [spec for spec in pipeline if spec.type in names.LLM_GENERATORS]
        for extra in listed[1:]:
            self.project.problems.error(extra.where, "A bot has one LLM generator. Remove this.")
        is_default = bool(self.project.chat_models()) and not listed
        if is_default:
            listed = [Spec(names.LLM_GENERATORS[0])]
            pipeline.insert([s.type for s in pipeline].index("NLUCommandAdapter") + 1, listed[0])
        # The generator's one call also routes: what it finds no flow for goes to the rules.
        if router := _take(pipeline, "LLMBasedRouter"):
            blueprint.domain.slots.setdefault(names.ROUTE_SLOT, Slot("bool"))
        for generator in listed[:1]:
            if generator.settings.pop("enabled", True) is False:
                pipeline.remove(generator)
                continue
            generator.settings = self._with_template(generator)
            if router or is_default:
                generator.settings["rule_intents"] = rule_intents(self.project)
            self._add_free_reply(generator.settings.get("llm"), is_default)

    def _with_template(self, spec: Spec) -> Any:
        """With the file's text in place of its name, so that the model archive holds it."""
        settings = merged(spec.settings, without=_TEMPLATE_KEYS)
        for key in filter(spec.settings.get, _TEMPLATE_KEYS):
            with self.project.problems.collecting(locate(spec.settings, key)):
                settings["template"] = read_template(self.project.root, str(spec.settings[key]))
        return settings

    def _add_free_reply(self, model: object, is_default: bool) -> None:
        """A Rasa project has to ask for it, in its `pattern_chitchat`."""
        flows = flows_of(self.project.blueprint).values()
        tasks = [flow.name for flow in flows if flow.guard is True and not flow.is_pattern]
        spec = Spec("flow_free_reply", {"llm": model, "tasks": tasks[:MAX_TASKS]})
        if names.FREE_REPLY not in self._own_responses:
            self._replace(names.FREE_REPLY, spec)
        if is_default:
            self._replace(_TRIGGER_CHITCHAT, spec)

    def _replace(self, action: str, spec: Spec) -> None:
        actions = self.project.blueprint.actions
        if actions[action].type in ("flow_default", "response"):  # and not the project's own code
            actions[action] = spec

    def _spare_responses(self) -> list[str]:
        """Those that make sense at any time: no flow says them, and they need no slot."""
        blueprint = self.project.blueprint
        steps = [step for flow in flows_of(blueprint).values() for step in flow.steps.values()]
        used = {name for step in steps for name in (step.target, step.question)}
        used |= {rejection.response for step in steps for rejection in step.rejections}
        return [
            name
            for name in self._own_responses
            if name not in used and not name.startswith("utter_ask_")
            for variation in blueprint.domain.responses[name][:1]
            if "{" not in variation.get("text", "{")
        ]


def _take(specs: list[Spec], name: str) -> Spec | None:
    found = next((spec for spec in specs if spec.type == name), None)
    specs[:] = [spec for spec in specs if spec.type != name]
    return found
