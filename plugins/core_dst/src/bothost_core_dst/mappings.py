"""Fill slots from the last message, as their mappings say."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from bothost import Turn, events
from bothost.dialogue import ActionRejected
from bothost.domain import Domain
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost_core_dst.names import REQUESTED_SLOT, SESSION_METADATA_SLOT, VALIDATE_SLOT_MAPPINGS
from bothost_core_dst.state import Moment

REMEMBERED_CASES = 4096


class SlotMappings:
    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._mappings = [
            (name, mapping)
            for name, slot in domain.slots.items()
            if name not in (REQUESTED_SLOT, SESSION_METADATA_SLOT)
            for mapping in slot.mappings
            if mapping["type"] != "custom" or mapping.get("action")
        ]
        self._candidates = lru_cache(REMEMBERED_CASES)(self._select)

    async def extract(self, turn: Turn, state: Moment) -> list[Event]:
        """The slot events for the last message, and what custom mappings and validation said."""
        found: list[Event] = []
        filled: set[str] = set()
        asked: set[str] = set()
        has_entities = bool(state.latest_message["entities"])
        for name, mapping in self._candidates(
            state.active_loop, state.message.intent, has_entities
        ):
            if name in filled or not self._applies(name, mapping, state):
                continue
            if mapping["type"] == "custom":
                if (action := mapping.get("action")) and action not in asked:
                    asked.add(action)
                    found += await _slots_and_messages(turn, action)
            elif values := _values(mapping, state):
                value = values if self._domain.slots[name].type == "list" else values[-1]
                if value is not None or state.slot(name) is not None:
                    filled.add(name)
                    found.append(events.slot(name, value))
        if VALIDATE_SLOT_MAPPINGS not in turn.model.actions:
            return found
        candidates = [event for event in found if event["event"] == "slot"]
        verdicts = await _slots_and_messages(await turn.fork(*candidates), VALIDATE_SLOT_MAPPINGS)
        messages = [event for event in found if event["event"] == "bot"]
        return messages + overrule(candidates, verdicts)

    def _select(
        self, loop: str | None, intent: str | None, has_entities: bool
    ) -> list[tuple[str, JsonObject]]:
        """The few mappings that can apply to a message of this kind."""
        form = self._domain.forms.get(loop or "")
        is_ignored = form is not None and intent in form.ignored_intents

        def can_apply(mapping: JsonObject) -> bool:
            if mapping["type"] == "from_entity" and not has_entities:
                return False
            conditions = mapping.get("conditions")
            if conditions and all(condition.get("active_loop") != loop for condition in conditions):
                return False
            if wanted := _listed(mapping.get("intent")):
                return intent in wanted
            return not (is_ignored or intent in _listed(mapping.get("not_intent")))

        return [(name, mapping) for name, mapping in self._mappings if can_apply(mapping)]

    def _applies(self, name: str, mapping: JsonObject, state: Moment) -> bool:
        if mapping["type"] == "from_trigger_intent":
            return state.loop is not None
        if state.loop is None:
            return True
        requested = state.slot(REQUESTED_SLOT)
        if conditions := mapping.get("conditions"):
            # After a rejection, the user is answering someone else's question.
            if state.loop.rejected and requested == name:
                return False
            ours = (c for c in conditions if c.get("active_loop") == state.loop.name)
            if not any(c.get(REQUESTED_SLOT) in (None, requested) for c in ours):
                return False
        form = self._domain.forms.get(state.loop.name)
        if form and mapping["type"] == "from_entity" and name != requested:
            return not self._is_ambiguous(name, mapping, form.required_slots)
        return True

    def _is_ambiguous(self, name: str, mapping: JsonObject, required: list[str]) -> bool:
        slots = self._domain.slots
        others = (slots[other] for other in required if other != name and other in slots)
        return name in required and any(mapping in other.mappings for other in others)


def overrule(candidates: Sequence[Event], verdicts: Sequence[Event]) -> list[Event]:
    """A validator's events, then the candidate slot events that it had nothing to say about."""
    judged = {event["name"] for event in verdicts if event["event"] == "slot"}
    return [*verdicts, *(event for event in candidates if event["name"] not in judged)]


def _listed(names: str | list[str] | None) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()


def _values(mapping: JsonObject, state: Moment) -> list[Any]:
    match mapping["type"]:
        case "from_text":
            return [state.message.text]
        case "from_entity":
            wanted = mapping["entity"], mapping.get("role"), mapping.get("group")
            return entity_values(state.latest_message["entities"], wanted)
    return [mapping.get("value")]


def entity_values(entities: list[JsonObject], wanted: tuple[object, object, object]) -> list[Any]:
    """The values of the entities with exactly this name, role and group."""
    return [
        e.get("value") for e in entities if (e["entity"], e.get("role"), e.get("group")) == wanted
    ]


async def _slots_and_messages(turn: Turn, action: str) -> list[Event]:
    try:
        return [event for event in await turn.perform(action) if event["event"] in ("slot", "bot")]
    except ActionRejected:
        return []
