"""What counts about a slot's value or a message's entities when the next action is chosen."""

from typing import Any

from bothost.domain import Domain, Slot
from bothost.jsonio import JsonObject

SET = "set"
OTHER = "__other__"
NO_ENTITIES: frozenset[str] = frozenset()


def slot_feature(slot: Slot, value: Any) -> str | None:
    """Values with the same feature steer a conversation alike. `None` is the same as unset."""
    if value is None or not slot.influence_conversation:
        return None
    match slot.type:
        case "text":
            return SET
        case "list":
            return SET if value else None
        case "bool":
            return _truth(value)
        case "float":
            return _share_of_range(slot, value)
        case "categorical":
            spelling = str(value).lower()
            return spelling if spelling in categories(slot) else OTHER
    return None


def categories(slot: Slot) -> list[str]:
    known = [str(value).lower() for value in slot.values if value is not None]
    return list(dict.fromkeys([*known, OTHER]))


def entity_features(
    domain: Domain, intent_name: str | None, entities: list[JsonObject]
) -> frozenset[str]:
    if not entities:
        return NO_ENTITIES
    intent = domain.intents.get(intent_name or "")
    found = set()
    for entity in entities:
        name = entity["entity"]
        labels = {entity.get("role"), entity.get("group")} - {None}
        if intent is not None:
            declared = domain.entities.get(name)
            wanted = intent.use_entities is None or name in intent.use_entities
            if not (declared and declared.influence_conversation and wanted):
                continue
            if name in intent.ignore_entities:
                continue
            labels &= {*declared.roles, *declared.groups}
        found.update([name, *(f"{name}#{label}" for label in labels)])
    return frozenset(found)


def _truth(value: Any) -> str | None:
    if isinstance(value, str):
        if not value.isdecimal():
            word = value.strip().lower()
            return word if word in ("true", "false") else None
        value = float(value)
    if isinstance(value, int | float):
        return "true" if value == 1 else "false"
    return None


def _share_of_range(slot: Slot, value: Any) -> str | None:
    try:
        clamped = max(slot.min_value, min(slot.max_value, float(value)))
    except (TypeError, ValueError, OverflowError):
        return None
    return repr((clamped - slot.min_value) / (slot.max_value - slot.min_value or 1))
