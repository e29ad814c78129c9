"""Check that every name which a bot uses is one that it defines.

What stops Rasa from training is an error. What Rasa lets pass is a warning, or else a note.
"""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches

from bothost.documents import Where, locate
from bothost.domain import Domain
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost.parts import Spec
from bothost.problems import Problems
from bothost.project import Project
from bothost.training_data import (
    ActionStep,
    AnyStep,
    Checkpoint,
    Example,
    LoopStep,
    SlotStep,
    UserStep,
    options_of,
)
from bothost_core_dst.conditions import parse_condition
from bothost_core_dst.layout.shapes import Entry, as_list, plain
from bothost_core_dst.names import BUILT_IN_ACTIONS, BUILT_IN_INTENTS, questions
from bothost_core_dst.responses import placeholders

MAX_HINTS = 100
"""Each hint compares a name with all that are known, so their number is bounded."""
_CODELESS = {"response", "flow_default", "retrieval", "text", "form", *BUILT_IN_ACTIONS}
_NAME = re.compile(r"[\w .-]+")


class References:
    def __init__(self, project: Project, defined: dict[str, list[Entry]]) -> None:
        self._project = project
        self._problems = project.problems
        self._domain = domain = project.blueprint.domain
        self._actions = project.blueprint.actions
        self._defined = defined
        self._hints: dict[tuple[str, str], str] = {}
        self._known: dict[str, tuple[Collection[str], str]] = {
            "intent": (domain.intents, "intents"),
            "entity": (domain.entities, "entities"),
            "slot": (domain.slots, "slots"),
            "form": (domain.forms, "forms"),
            "response": (domain.responses, "responses"),
            "action": (self._actions, "actions"),
        }

    def check(self) -> None:
        for slot in self._domain.slots.values():
            slot.mappings = [plain(mapping) for mapping in slot.mappings if self._usable(mapping)]
        self._check_forms()
        self._check_claims()
        self._check_responses()
        self._check_placeholders()
        self._check_examples()
        self._check_steps()
        self._check_checkpoints()
        self._check_action_server()
        self._check_rules_are_followed()
        self._note_unused_intents()

    def _check_rules_are_followed(self) -> None:
        rules, policies = self._project.rules, self._project.blueprint.policies
        if rules and not any(policy.type == "RulePolicy" for policy in policies):
            message = "No policy follows the rules. Add RulePolicy under 'policies:'."
            self._problems.warning(rules[0].where, message)

    def _warn(self, kind: str, name: object, where: Where | None, effect: str = "") -> bool:
        """Warn if the name is undefined, and say whether it was."""
        if str(name) in self._known[kind][0]:
            return False
        self._problems.warning(where, self._undefined(kind, str(name), effect))
        return True

    def _require(self, kind: str, name: object, where: Where | None) -> None:
        if str(name) not in self._known[kind][0]:
            self._problems.error(where, self._undefined(kind, str(name)))

    def _undefined(self, kind: str, name: str, effect: str = "") -> str:
        known, section = self._known[kind]
        advice = f"Add it under '{section}:'."
        if (kind, name) not in self._hints and len(self._hints) < MAX_HINTS:
            self._hints[kind, name] = did_you_mean(name, _alike(name, known), advice)
        return (
            f"The {kind} '{name}' is not defined{effect}. {self._hints.get((kind, name), advice)}"
        )

    def _usable(self, mapping: JsonObject) -> bool:
        for condition in mapping.get("conditions", ()):
            if form := condition.get("active_loop"):
                self._check_loop(str(form), locate(condition, "active_loop"))
            if slot := condition.get("requested_slot"):
                self._warn("slot", slot, locate(condition, "requested_slot"))
        if action := mapping.get("action"):
            where = locate(mapping, "action")
            if self._warn("action", action, where, ", so the action server is asked for it"):
                self._actions[str(action)] = Spec("custom", where=where)

        skipped = ", so this mapping is skipped"
        usable = mapping.get("type") != "from_entity" or not self._warn(
            "entity", mapping.get("entity"), locate(mapping, "entity"), skipped
        )
        for key in ("intent", "not_intent"):
            where = locate(mapping, key)
            for name in map(str, filter(None, as_list(mapping.get(key)))):
                if (mapping.get("type"), key) == ("from_intent", "intent"):
                    usable &= not self._warn("intent", name, where, skipped)
                elif name not in self._domain.intents:
                    self._problems.note(where, self._undefined("intent", name))
        return usable

    def _check_loop(self, name: str, where: Where | None) -> None:
        # The two-stage fallback and plugins' actions are loops too.
        action = self._actions.get(name)
        if action is None or action.type == "response":
            self._require("form", name, where)

    def _check_forms(self) -> None:
        for name, body, where in self._defined.get("forms", ()):
            form = self._domain.forms[name]
            # A validator may fill a slot, or ask for it, by itself.
            validated = f"validate_{name}" in self._actions
            report = self._problems.note if validated else self._problems.warning
            for index, slot in enumerate(form.required_slots):
                place = locate(body, "required_slots", index) or where
                self._require("slot", slot, place)
                is_asked = any(question in self._actions for question in questions(name, slot))
                if slot in self._domain.slots and not is_asked:
                    message = f"'{name}' has no question for '{slot}'. Add 'utter_ask_{slot}'."
                    report(place, message)
            self._check_text_mappings(form.required_slots)
            for intent in form.ignored_intents:
                self._warn("intent", intent, locate(body, "ignored_intents"))

    def _check_claims(self) -> None:
        for name, _, where in self._defined.get("slots", ()):
            if not self._domain.slots[name].claim:
                continue
            if "sign_in" not in self._project.endpoints:
                self._problems.warning(where, f"'{name}' has a claim, but there is no 'sign_in'.")
            for form in (n for n, f in self._domain.forms.items() if name in f.required_slots):
                message = f"Only its claim can fill '{name}', so '{form}' cannot ask for it."
                self._problems.error(where, message)

    def _check_text_mappings(self, required: list[str]) -> None:
        places = {entry.name: entry.where for entry in self._defined.get("slots", ())}
        for name in filter(self._domain.slots.__contains__, required):
            for mapping in self._domain.slots[name].mappings:
                is_limited = mapping.get("conditions") or mapping.get("intent")
                if mapping["type"] == "from_text" and not is_limited:
                    self._problems.warning(
                        places.get(name),
                        f"Every message fills '{name}', so no form asks for it. Give its from_text"
                        " mapping 'conditions', with 'active_loop' and 'requested_slot'.",
                    )

    def _check_responses(self) -> None:
        for name, spec in self._actions.items():
            if spec.type == "response":
                self._warn("response", name, spec.where, ", so says nothing")
        for name, body, where in self._defined.get("responses", ()):
            for index, variation in enumerate(self._domain.responses[name]):
                place = locate(body, index, "condition") or where
                if isinstance(conditions := variation.get("condition", ()), str):
                    check_condition(conditions, place, self._domain, self._problems)
                    continue
                for condition in conditions:
                    self._warn("slot", condition["name"], place)

    def _check_placeholders(self) -> None:
        """Code can give a response any variable, but a rule, a story or a form gives only slots."""
        has_code = any(spec.type not in _CODELESS for spec in self._actions.values())
        stepped = {step.name for step in self._all_steps() if isinstance(step, ActionStep)}
        for name, body, where in self._defined.get("responses", ()):
            has_only_slots = name in stepped or name.startswith("utter_ask_")
            if has_code and not has_only_slots:
                continue
            for index, variation in enumerate(self._domain.responses[name]):
                for wanted in placeholders(variation):
                    # `{value}` is a form's refused answer, and the rest may be a payload's JSON.
                    if (has_only_slots or wanted != "value") and _NAME.fullmatch(wanted):
                        effect = f", so {{{wanted}}} is sent as it is written"
                        self._warn("slot", wanted, locate(body, index) or where, effect)

    def _check_examples(self) -> None:
        """Each undefined name is reported at its first example."""
        first_use: dict[tuple[str, str], Where | None] = {}
        by_text: dict[str, Example] = {}
        for example in self._project.nlu.examples:
            first_use.setdefault(("intent", example.intent), example.where)
            if example.response_key:
                answer = f"utter_{example.intent}/{example.response_key}"
                first_use.setdefault(("response", answer), example.where)
            for entity in example.entities:
                first_use.setdefault(("entity", entity["entity"]), example.where)
            if (other := by_text.setdefault(example.text, example)).intent != example.intent:
                message = f"This is also an example of '{other.intent}', at {other.where}."
                self._problems.warning(example.where, f"{message} Keep one of them.")
        for (kind, name), where in first_use.items():
            self._warn(kind, name, where)

    def _check_steps(self) -> None:
        openers = {id(rule.steps[0]) for rule in self._project.rules if rule.steps}
        silent: dict[str, Spec] = {}
        optional = self._steps_that_need_no_definition()
        for step in self._all_steps():
            match step:
                case UserStep():
                    if step.intent:
                        self._warn("intent", step.intent, step.where)
                    for entity in step.entities:
                        self._warn("entity", entity["entity"], step.where)
                case ActionStep() if step.name not in self._actions:
                    kind = "response" if step.name.startswith("utter_") else "action"
                    if id(step) in openers and not step.name.startswith("action_"):
                        self._warn(kind, step.name, step.where, ", so this rule never applies")
                    elif id(step) in optional and not step.name.startswith("action_"):
                        self._warn(kind, step.name, step.where, ", so says nothing")
                        silent[step.name] = Spec("response", where=step.where)
                    else:
                        self._require(kind, step.name, step.where)
                case SlotStep():
                    self._warn("slot", step.name, step.where, ", so this step has no effect")
                case LoopStep() if step.name:
                    self._check_loop(step.name, step.where)
                case Checkpoint():
                    for name in step.slots:
                        self._warn("slot", name, step.where)
        self._actions.update(silent)

    def _steps_that_need_no_definition(self) -> set[int]:
        """Rasa looks up a story's responses only to train a TED policy."""
        project = self._project
        if project.bot_file or any("TED" in policy.type for policy in project.blueprint.policies):
            return set()
        steps = (step for story in project.stories for step in story.all_steps())
        return {id(option) for step in steps for option in options_of(step)}

    def _check_checkpoints(self) -> None:
        starts: dict[str, Where | None] = {}
        ends: dict[str, Where | None] = {}
        for story in self._project.stories:
            found = starts
            for step in story.steps:
                if isinstance(step, Checkpoint):
                    found.setdefault(step.name, step.where)
                else:
                    found = ends
        for these, those, verb in [(starts, ends, "leads to"), (ends, starts, "starts at")]:
            unmatched = [name for name in these if name not in those and name != "STORY_START"]
            for number, name in enumerate(unmatched):
                hint = did_you_mean(name, those if number < MAX_HINTS else (), "Add one that does.")
                self._problems.warning(
                    these[name], f"No story {verb} the checkpoint '{name}'. {hint}"
                )

    def _check_action_server(self) -> None:
        custom = [name for name, spec in self._actions.items() if spec.type == "custom"]
        if custom and not self._project.connections.services.get("action_servers"):
            others = f" and {len(custom) - 1} more" if len(custom) > 1 else ""
            message = f"No action server is set, so '{custom[0]}'{others} will fail."
            advice = "Add 'action_endpoint' to endpoints.yml, or use --actions MODULE."
            self._problems.warning(self._actions[custom[0]].where, f"{message} {advice}")

    def _note_unused_intents(self) -> None:
        taught = {example.intent for example in self._project.nlu.examples}
        for name, _, where in self._defined.get("intents", ()):
            if taught and name not in taught and name not in BUILT_IN_INTENTS:
                self._problems.note(where, f"'{name}' has no examples, so only /{name} reaches it.")

    def _all_steps(self) -> Iterator[AnyStep]:
        for story in [*self._project.stories, *self._project.rules]:
            for step in story.all_steps():
                yield from options_of(step)


def check_condition(text: str, where: Where | None, domain: Domain, problems: Problems) -> None:
    with problems.collecting(where):
        for first, *rest in parse_condition(text).names:
            if first == "slots" and rest:
                if rest[0] not in domain.slots and not rest[0].startswith("{{"):
                    hint = did_you_mean(rest[0], domain.slots, "Add it under 'slots:'.")
                    problems.error(where, f"The slot '{rest[0]}' is not defined. {hint}")
            elif first != "context" and not first.startswith("{{"):
                meant = "null" if first == "None" else f"slots.{first}, or quote it if it is a text"
                problems.warning(where, f"'{first}' is always undefined. Write {meant}.")


def _alike(name: str, known: Collection[str]) -> list[str]:
    """The names near this one, where a shared `action_` or `utter_` counts for nothing."""

    def stem(full: str) -> str:
        return full.lower().removeprefix("action_").removeprefix("utter_")

    near = get_close_matches(stem(name), map(stem, known), cutoff=0.65)
    return [other for other in known if stem(other) in near]
