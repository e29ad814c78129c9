"""Read a bot's flows, and add the slots, responses, actions and parts that they need."""

from pathlib import Path

from msgspec import to_builtins

from bothost.commands import CommandGenerator
from bothost.documents import Section, locate, read_yaml
from bothost.domain import Intent, Slot
from bothost.parts import Spec
from bothost.project import Project
from bothost.repairs import HANDOFF_ACTIONS
from bothost.stack import REQUESTED_SLOT
from bothost.training_data import UserStep, options_of
from bothost_core_dst.layout.definitions import Definitions
from bothost_core_dst.layout.shapes import (
    Entry,
    as_list,
    entries,
    merged,
    plain,
    warn_of_unknown_keys,
)
from bothost_core_dst.names import DEFAULT_TRACKER, LANGUAGE_SLOT
from bothost_flows import names
from bothost_flows.actions import ACTIONS
from bothost_flows.definitions import Flow, Step, Validation
from bothost_flows.layout import defaults
from bothost_flows.layout.checks import Checks
from bothost_flows.layout.reader import StepReader, Written, read_flow

MAX_ACTIONS = 100
_BUILT_IN = "the default patterns"
_NLU_MAPPINGS = ("from_entity", "from_intent", "from_trigger_intent", "from_text")
_SLOT_TYPES = {"boolean": "bool", "number": "float", "integer": "float"}
_NEVER_RUN = {
    "pattern_user_silence": "Voice is not supported",
    "pattern_external_agent_processing": "Sub-agents are not supported",
    "pattern_collect_information": "A 'collect' step asks by itself",
}


class Assembly:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._written: dict[str, Written] = {}
        self._unread: list[str] = []
        self._validations: dict[str, Validation] = {}
        self._slot_rules = Written(Flow("slot", "", "", {}), None, Section())

    def read(self) -> None:
        project = self.project
        definitions = Definitions(project.documents, project.bot_file, project.problems)
        found = definitions.in_files("flows", project.documents)
        found |= definitions.in_files("flows", [project.bot_file])
        built_in = read_yaml(Path(__file__).with_name("patterns.yml"), _BUILT_IN)
        asks = "utter_ask_continue_interrupted_flow_confirmation"
        for key in ["asking"] * (asks in project.blueprint.domain.responses) + ["flows"]:
            for entry in entries(built_in, key, project.problems):
                found.setdefault(entry.name, entry)
        for entry in found.values():
            if cause := _NEVER_RUN.get(entry.name):
                project.problems.warning(entry.where, f"{cause}, so '{entry.name}' never runs.")
            elif written := read_flow(project, entry):
                self._written[entry.name] = written
            else:
                self._unread.append(entry.name)
        self._read_slots({entry.name: entry for entry in definitions.of("slots")})
        for intent in (name for w in self._written.values() for name in w.flow.triggers):
            project.blueprint.domain.intents.setdefault(intent, Intent())

    def _read_slots(self, declared: dict[str, Entry]) -> None:
        domain = self.project.blueprint.domain
        bodies = {n: e.body for n, e in declared.items() if isinstance(e.body, dict)}
        for written in self._written.values():
            for step in written.flow.steps.values():
                self._declare(written, step)
        steps = (step for w in self._written.values() for step in w.flow.of_kind("collect"))
        in_forms = {slot for form in domain.forms.values() for slot in form.required_slots}
        for name in domain.slots.keys() & {step.target for step in steps}:
            slot = domain.slots[name]
            # So that the value comes as a command, and can be a correction.
            for mapping in slot.mappings:
                if mapping["type"] in _NLU_MAPPINGS and name not in in_forms:
                    mapping.setdefault("coexistence_system", "CALM")
            if not bodies.get(name, {}).get("mappings"):
                slot.mappings.append({"type": "from_llm", "allow_nlu_correction": True})
        reader = StepReader(self.project, self._slot_rules)
        for name, body in bodies.items():
            if isinstance(given := body.get("validation"), dict):
                warn_of_unknown_keys(given, ["rejections", "refill_utter"], self.project.problems)
                refill = given.get("refill_utter") and str(given["refill_utter"])
                self._validations[name] = Validation(reader.rejections(given), refill)
                if refill:
                    self._slot_rules.responses.append((refill, locate(given, "refill_utter")))

    def _declare(self, written: Written, step: Step) -> None:
        """In `bot.yml`, or with its question in place, a step declares its own slots."""
        domain, item = self.project.blueprint.domain, written.steps[step.id]
        if written.is_in_bot_file:
            for name in [*step.values, *filter(None, [step.choices_slot])]:
                domain.slots.setdefault(name, Slot("any"))
        name = step.target
        if step.kind != "collect":
            return
        if name not in domain.slots and (
            written.is_in_bot_file or "ask" in item or name in defaults.SLOTS
        ):
            kind = _SLOT_TYPES.get(step.check.get("type", ""), defaults.SLOTS.get(name, "text"))
            domain.slots[name] = Slot("any" if step.choices_slot else kind)
            if name in domain.entities:
                domain.slots[name].mappings.append({"type": "from_entity", "entity": name})
        if item.get("secret") and name in domain.slots:
            domain.slots[name].secret = True
        if step.title_slot and name in domain.slots:
            domain.slots.setdefault(step.title_slot, Slot("text", secret=domain.slots[name].secret))

    def complete(self) -> None:
        blueprint = self.project.blueprint
        domain, actions = blueprint.domain, blueprint.actions
        documents = [self.project.config, self.project.bot_file]
        languages = [str(c) for d in documents for c in as_list(d.get("additional_languages"))]
        domain.responses = defaults.default_responses(blueprint, languages) | domain.responses
        domain.slots.setdefault(REQUESTED_SLOT, Slot("text"))
        if languages:
            domain.slots.setdefault(LANGUAGE_SLOT, Slot("text", initial_value=blueprint.language))
        for name in domain.responses:
            actions.setdefault(name, Spec("response"))
        for name in ACTIONS:
            actions.setdefault(name, Spec("flow_default"))
        for step in (s for w in self._written.values() for s in w.flow.of_kind("collect")):
            action, response = f"action_ask_{step.target}", f"utter_ask_{step.target}"
            step.question = step.question or (action if action in actions else response)
        handoff = self._written.get("pattern_human_handoff")
        if handoff and handoff.where and handoff.where.file == _BUILT_IN:
            own = (name for name in HANDOFF_ACTIONS if name in actions)
            handoff.flow.first.target = next(own, handoff.flow.first.target)
        if blueprint.tracker and blueprint.tracker.type == DEFAULT_TRACKER:
            blueprint.tracker.settings.setdefault("max_actions", MAX_ACTIONS)
        self._add_parts()

    def _add_parts(self) -> None:
        blueprint = self.project.blueprint
        given = next((s for s in blueprint.policies if s.type == names.POLICY), Spec(names.POLICY))
        flows = {name: written.flow for name, written in self._written.items()}
        compiled = to_builtins({"flows": flows, "validations": self._validations})
        others = [spec for spec in blueprint.policies if spec.type != names.POLICY]
        # First, so that no rule cuts into a flow.
        policy = Spec(names.POLICY, merged(given.settings, compiled), given.where)
        blueprint.policies = [policy, *others]

        pipeline, listed = blueprint.pipeline, [spec.type for spec in blueprint.pipeline]
        if "IntentBasedRouter" in listed:
            blueprint.domain.slots.setdefault(names.ROUTE_SLOT, Slot("bool"))
        if "NLUCommandAdapter" not in listed:
            first = next((n for n, name in enumerate(listed) if self._generates(name)), len(listed))
            pipeline.insert(first, Spec("NLUCommandAdapter"))
        pipeline += [Spec(name) for name in ("FlowMatcher", "AnswerReader") if name not in listed]
        matcher = next(spec for spec in pipeline if spec.type == "FlowMatcher")
        encoder: object = next((spec.settings for spec in pipeline if spec.type == "Encoder"), {})
        found = {
            "encoder": plain(encoder),
            "rule_intents": rule_intents(self.project, only_first=True),
        }
        matcher.settings = merged(matcher.settings, found)

    def _generates(self, name: str) -> bool:
        registry = self.project.registry
        part = name in registry.names("components") and registry.load("components", name)
        return isinstance(part, type) and issubclass(part, CommandGenerator)

    def check(self) -> None:
        flows = {name: written.flow for name, written in self._written.items()}
        checks = Checks(self.project, flows, self._unread)
        for written in self._written.values():
            checks.check(written)
        checks.check_wording(self._slot_rules)


def rule_intents(project: Project, only_first: bool = False) -> list[str]:
    """The intents of rules and stories. One that only comes later, like `inform`, is an answer."""
    stories = (*project.rules, *project.stories)
    steps = (step for story in stories for step in story.all_steps()[: 1 if only_first else None])
    said = (each for step in steps for each in options_of(step) if isinstance(each, UserStep))
    return sorted({step.intent for step in said if step.intent} - {"nlu_fallback"})
