"""Slots and their mappings."""

from typing import Annotated, Any, Literal

from bothost.documents import Section, Where, is_lossy, keep_text, locate
from bothost.domain import Slot
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost.parts import LenientSettings, Settings
from bothost.problems import Problems
from bothost_core_dst.layout.shapes import (
    MIGRATE,
    Entry,
    Names,
    OneOrMany,
    as_list,
    keep_slot_text,
    merged,
    plain,
    settings_of,
    warn_of_unknown_keys,
)

_TYPES = ("text", "bool", "categorical", "float", "list", "any")
_CLASSES = {
    f"rasa.shared.core.slots.{'Boolean' if name == 'bool' else name.title()}Slot": name
    for name in _TYPES
}
# Each type of mapping, with the key that it cannot do without.
_MAPPING_TYPES = {
    "from_entity": "entity",
    "from_text": "type",
    "from_intent": "value",
    "from_trigger_intent": "value",
    "custom": "type",
    "controlled": "type",
    "from_llm": "type",
}


class _SlotKeys(Settings):
    type: str = "text"
    influence_conversation: bool | None = None
    initial_value: Any = None
    values: Annotated[list[Any], OneOrMany] = []
    min_value: float = 0.0
    max_value: float = 1.0
    mappings: Any = None
    secret: bool = False
    claim: str | None = None
    value_reset_delay: Any = None
    validation: dict[str, Any] | None = None
    """The layout of flows reads it."""
    shared_for_coexistence: bool = False


class _Condition(Settings):
    active_loop: str | None = None
    requested_slot: str | None = None
    active_flow: str | None = None


class _Mapping(LenientSettings):
    type: str
    entity: str | None = None
    role: str | None = None
    group: str | None = None
    intent: Names = []
    not_intent: Names = []
    value: Any = None
    action: str | None = None
    run_action_every_turn: str | None = None
    allow_nlu_correction: bool = False
    coexistence_system: Literal["NLU", "CALM", "SHARED"] | None = None
    conditions: Annotated[list[_Condition], OneOrMany] = []


def expand_slot(entry: Entry) -> Entry:
    """A slot may be just its type."""
    return entry._replace(body={"type": entry.body}) if isinstance(entry.body, str) else entry


def read_slot(entry: Entry, problems: Problems) -> Slot:
    """The mappings keep their places, until `References` has checked them."""
    settings = settings_of(entry, problems)
    if "auto_fill" in settings or settings.get("type") == "unfeaturized":
        problems.error(entry.where, f"The slot '{entry.name}' is in Rasa 2's format. {MIGRATE}")
        return Slot()
    mappings = _read_mappings(settings, entry, problems)
    keys = problems.parse(_SlotKeys, settings, entry.where)
    if keys is None:
        return Slot()

    def place(key: str) -> Where | None:
        return locate(settings, key) or entry.where

    kind = _CLASSES.get(keys.type, keys.type.lower())
    if kind not in _TYPES:
        what = "cannot run the slot class" if "." in kind else "has no slot type"
        problems.error(place("type"), f"bothost {what} '{keys.type}'. {did_you_mean(kind, _TYPES)}")
        return Slot()
    if kind == "any" and keys.influence_conversation:
        message = "A slot of type 'any' cannot influence the conversation. Choose another type."
        problems.error(place("influence_conversation"), message)
    if kind == "float" and keys.min_value >= keys.max_value:
        message = f"'max_value' ({keys.max_value:g}) should be above 'min_value'."
        problems.error(place("max_value"), message)
    if keys.claim and any(mapping["type"] != "controlled" for mapping in mappings):
        problems.error(place("mappings"), "Only its claim can fill this slot. Remove 'mappings'.")
    # Or no story would fit a user who has signed in.
    influences = (
        not keys.claim if keys.influence_conversation is None else keys.influence_conversation
    )
    if None in keys.values:
        message = "null means that a slot is unset, and is no value. Quote it, or remove it."
        problems.warning(place("values"), message)
    if (where := locate(settings, "values")) and where.file.lower().startswith("bot."):
        keep_text(settings, "values", when=is_lossy)
    slot = Slot(
        type=kind,
        influence_conversation=kind != "any" and influences,
        values=[plain(value) for value in as_list(settings.get("values")) if value is not None],
        min_value=keys.min_value,
        max_value=keys.max_value,
        mappings=mappings,
        secret=keys.secret,
        claim=keys.claim,
    )
    for mapping in mappings:
        keep_slot_text(mapping, "value", slot)
    keep_slot_text(settings, "initial_value", slot)
    slot.initial_value = plain(settings.get("initial_value"))
    return slot


def implied_mappings(name: str, is_entity: bool, asking_forms: list[str]) -> list[JsonObject]:
    """For a slot of `bot.yml` that has none: its namesake entity, then the answer to a form."""
    mappings: list[JsonObject] = [{"type": "from_entity", "entity": name}] if is_entity else []
    if conditions := [{"active_loop": form, "requested_slot": name} for form in asking_forms]:
        mappings.append({"type": "from_text", "conditions": conditions})
    return mappings


def _read_mappings(settings: Section, slot: Entry, problems: Problems) -> list[JsonObject]:
    mappings: list[JsonObject] = []
    listed = as_list(settings.get("mappings"))
    for index, item in enumerate(listed):
        where = locate(listed, index) or locate(settings, "mappings")
        item = {"type": item} if isinstance(item, str) else item
        keys = problems.parse(_Mapping, item, where)
        if keys is None:
            continue
        warn_of_unknown_keys(item, _Mapping.model_fields, problems)
        if keys.type not in _MAPPING_TYPES:
            hint = did_you_mean(keys.type, _MAPPING_TYPES)
            problems.error(
                locate(item, "type") or where, f"There is no mapping '{keys.type}'. {hint}"
            )
        elif item.get(needed := _MAPPING_TYPES[keys.type]) is None:
            problems.error(where, f"This {keys.type} mapping of '{slot.name}' needs '{needed}:'.")
        else:
            mapping = merged(item).without()
            if keys.run_action_every_turn:
                mapping["action"] = keys.run_action_every_turn
            if "conditions" in mapping:
                mapping["conditions"] = as_list(mapping["conditions"])
            mappings.append(mapping)
    return mappings
