"""The `stories:` and `rules:` sections."""

from collections.abc import Iterator
from typing import Any

from bothost import BotError
from bothost.documents import DocumentError, Section, Where, as_written, keep_text, locate
from bothost.domain import Domain, Slot
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost.problems import Problems
from bothost.training_data import (
    ActionStep,
    AnyStep,
    Checkpoint,
    LoopStep,
    OrStep,
    Rule,
    SlotStep,
    Story,
    UserStep,
)
from bothost_core_dst.layout.annotations import parse_annotations
from bothost_core_dst.layout.nlu import split_intent
from bothost_core_dst.layout.shapes import as_list, items, keep_slot_text, plain
from bothost_core_dst.shorthand import shorthand_entities

# The key that decides a step's kind, with the keys that may stand beside it.
_STEP_KEYS = {
    "intent": ("user", "entities"),
    "user": ("entities",),
    "or": (),
    "action": (),
    "bot": (),
    "checkpoint": ("slot_was_set",),
    "slot_was_set": (),
    "active_loop": (),
}
_ALLOWED = {
    "a story": tuple(_STEP_KEYS),
    "a rule": tuple(kind for kind in _STEP_KEYS if kind != "checkpoint"),
    "a condition": ("slot_was_set", "active_loop"),
    "an 'or'": ("intent", "user", "slot_was_set"),
}
_RULE_FLAGS = ("conversation_start", "wait_for_user_input")


def read_stories(document: Section, domain: Domain, problems: Problems) -> list[Story]:
    """A file's stories, for training or for testing. A `bot:` step is named by its text."""
    return StoryReader(domain, problems).stories(document)


class StoryReader:
    def __init__(self, domain: Domain, problems: Problems) -> None:
        self.bot_texts: dict[str, Where | None] = {}
        """What the end-to-end steps that were read so far say."""
        self._domain = domain
        self._problems = problems

    def stories(self, document: Section) -> list[Story]:
        return [
            Story(name, steps, where)
            for name, block, where in self._blocks(document, "stories", "story")
            if (steps := self._steps(block, "steps", "a story"))
        ]

    def rules(self, document: Section) -> list[Rule]:
        rules = []
        for name, block, where in self._blocks(
            document, "rules", "rule", "condition", *_RULE_FLAGS
        ):
            condition = self._steps(block, "condition", "a condition")
            flags = {key: block[key] for key in _RULE_FLAGS if block.get(key) is not None}
            for key, value in flags.items():
                if not isinstance(value, bool):
                    self._problems.error(locate(block, key), f"'{key}' should be true or false.")
            if steps := self._steps(block, "steps", "a rule"):
                rules.append(Rule(name, steps, where, condition, **flags))
        return rules

    def _blocks(
        self, document: Section, section: str, kind: str, *more_keys: str
    ) -> Iterator[tuple[str, Section, Where | None]]:
        known = [kind, "steps", "metadata", *more_keys]
        for block, where in items(document, section, self._problems):
            if not isinstance(block, Section):
                self._problems.error(where, f"A {kind} should start like '- {kind}: its name'.")
                continue
            unknown = [key for key in block if key not in known]
            for key in unknown:
                message = f"A {kind} has no setting '{key}'. {did_you_mean(key, known)}"
                self._problems.error(locate(block, key), message)
            if kind in block and block.get("steps"):
                yield str(as_written(block, kind) or where), block, where
            elif not unknown:
                missing = "steps" if kind in block else kind
                self._problems.warning(where, f"This {kind} is skipped. Give it '{missing}:'.")

    def _steps(self, block: Section, key: str, setting: str) -> list[Any]:
        steps: list[AnyStep] = []
        for step, where in items(block, key, self._problems):
            try:
                steps += self._step(step, where, setting)
            except DocumentError as error:
                self._problems.error(error.where, error.message)
            except BotError as error:
                self._problems.error(where, str(error))
        return steps

    def _step(self, step: Any, where: Where | None, setting: str) -> list[AnyStep]:
        kind = _kind_of(step, setting)
        if kind != "active_loop" and (
            kind is None or not (as_written(step, kind) or as_written(step, "user"))
        ):
            self._problems.warning(where, "This step is skipped. Complete it, or remove it.")
            return []
        match kind:
            case "intent" | "user":
                return [self._user_step(step, where)]
            case "slot_was_set":
                return [*self._slot_steps(step, where)]
            case "or":
                options = self._steps(step, "or", "an 'or'")
                return [OrStep(options, where=where)] if options else []
            case "checkpoint":
                slots = {slot.name: slot.value for slot in self._slot_steps(step, where)}
                return [Checkpoint(_text(step, kind), slots, where=where)]
            case "active_loop":
                return [LoopStep(_text(step, kind) or None, where=where)]
            case "bot":
                self.bot_texts.setdefault(_text(step, kind), where)
                return [ActionStep(_text(step, kind), where=where)]
            case _:
                return [ActionStep(_text(step, "action"), where=where)]

    def _user_step(self, step: Section, where: Where | None) -> UserStep:
        intent, key = split_intent(_text(step, "intent").removeprefix("/"))
        text, entities = parse_annotations(_text(step, "user"))
        if not text:
            entities = [self._entity(item, where) for item, _ in _listed(step, "entities")]
        elif text.startswith("/"):
            entities = shorthand_entities(text)
        return UserStep(intent or None, text or None, entities, key, where=where)

    def _entity(self, item: Any, where: Where | None) -> JsonObject:
        if isinstance(item, str):
            return {"entity": item, "value": ""}
        if not (isinstance(item, dict) and item):
            raise BotError("An entity should be written '- name' or '- name: value'.")
        *others, name = [key for key in item if key not in ("role", "group")] or list(item)[:1]
        if others:
            message = f"Only '{name}' counts as an entity here. Give each entity its own '- '."
            self._problems.warning(locate(item, name) or where, message)
        value = self._value(item, name)
        keep_text(item, "role", "group")
        labels = {k: str(item[k]) for k in ("role", "group") if k != name and item.get(k)}
        return {"entity": name, "value": value, **labels}

    def _value(self, item: dict[str, Any], name: str) -> Any:
        keep_slot_text(item, name, self._domain.slots.get(name))
        return plain(item[name])

    def _slot_steps(self, step: Section, where: Where | None) -> Iterator[SlotStep]:
        for item, line in _listed(step, "slot_was_set"):
            place = line or where
            if isinstance(item, str):
                yield SlotStep(item, self._stand_in(item, place), where=place)
            elif isinstance(item, dict):
                yield from (SlotStep(name, self._value(item, name), where=place) for name in item)
            else:
                raise DocumentError(place, "A slot should be written '- name' or '- name: value'.")

    def _stand_in(self, name: str, where: Where | None) -> Any:
        """The value of a slot that a step names without one."""
        slot = self._domain.slots.get(name, Slot("text"))
        if slot.type in ("text", "list"):
            return "filled" if slot.type == "text" else ["filled"]
        if slot.influence_conversation:
            message = f"The {slot.type} slot '{name}' counts as unset here. Give it a value."
            self._problems.warning(where, message)
        return None


def _kind_of(step: Any, setting: str) -> str | None:
    if step is None:
        return None
    if not isinstance(step, dict):
        raise BotError("A step should be written like '- intent: greet' or '- action: utter_hi'.")
    kind = next((kind for kind in _STEP_KEYS if kind in step), None)
    allowed = _ALLOWED[setting]
    if kind and kind not in allowed:
        raise BotError(f"'{kind}' cannot stand in {setting}. Use one of: {', '.join(allowed)}.")
    beside = _STEP_KEYS[kind or "intent"]
    for key in step:
        if key in (kind, "metadata") or key in beside:
            continue
        if key in _STEP_KEYS:
            message = f"'{key}' and '{kind}' are two steps. Start each with '- '."
        elif key in _RULE_FLAGS:
            message = f"'{key}' belongs to the whole rule. Indent it as far as 'steps'."
        else:
            hint = did_you_mean(key, beside if kind else allowed) or "Remove it."
            message = f"A step has no setting '{key}'. {hint}"
        raise DocumentError(locate(step, key), message)
    return kind


def _listed(step: Section, key: str) -> list[tuple[Any, Where | None]]:
    listed = as_list(as_written(step, key))
    return [(as_written(listed, index), locate(listed, index)) for index in range(len(listed))]


def _text(step: Section, key: str) -> str:
    value = as_written(step, key)
    if not isinstance(value, str | None):
        raise DocumentError(locate(step, key), f"'{key}' should be one text. Put it in quotes.")
    return (value or "").strip()
