"""Fill slots from the last message, as their mappings say."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from bothost import Turn, events
from bothost.dialogue import ActionRejected
from bothost.domain import Domain
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.questions import Check
from bothost_core_dst import slot_checks
from bothost_core_dst.names import REQUESTED_SLOT, SESSION_METADATA_SLOT, VALIDATE_SLOT_MAPPINGS
from bothost_core_dst.state import DialogueState

REMEMBERED_CASES = 4096
_BY_CODE = ("custom", "controlled")


class SlotMappings:
    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._mappings = [
            (name, mapping)
            for name, slot in domain.slots.items()
            if name not in (REQUESTED_SLOT, SESSION_METADATA_SLOT)
            for mapping in slot.mappings
            if _is_ours(mapping)
        ]
        self._candidates = lru_cache(REMEMBERED_CASES)(self._select)
        self._checks: dict[str, dict[str, Check]] | None = None

    async def extract(self, turn: Turn, state: DialogueState) -> list[Event]:
        """The slot events for the last message, and what custom mappings and validation said."""
        found: list[Event] = []
        filled: dict[str, JsonObject] = {}
        asked: set[str] = set()
        has_entities = bool(state.latest_message["entities"])
        for name, mapping in self._candidates(
            state.active_loop, state.message.intent, has_entities
        ):
            if name in filled or not self._applies(name, mapping, state):
                continue
            if mapping["type"] in _BY_CODE:
                if (action := mapping["action"]) not in asked:
                    asked.add(action)
                    found += await _slots_and_messages(turn, action)
            elif values := _values(mapping, state):
                value = values if self._domain.slots[name].type == "list" else values[-1]
                if value is not None or state.slot(name) is not None:
                    filled[name] = mapping
                    found.append(events.slot(name, value))
        if VALIDATE_SLOT_MAPPINGS in turn.model.actions:
            candidates = [event for event in found if event["event"] == "slot"]
            stage = await turn.fork(*candidates)
            verdicts = await _slots_and_messages(stage, VALIDATE_SLOT_MAPPINGS)
            found = [event for event in found if event["event"] == "bot"]
            found += overrule(candidates, verdicts)
        return [
            allowed
            for event in found
            for allowed in self._allowed(turn, state, event, filled.get(event.get("name", ""), {}))
        ]

    def form_slots(self, state: DialogueState) -> set[str]:
        """The slots that the active form is filling."""
        form = self._domain.forms.get(state.active_loop or "")
        return {*form.required_slots, state.slot(REQUESTED_SLOT)} if form else set()

    def _allowed(
        self, turn: Turn, state: DialogueState, event: Event, mapping: JsonObject
    ) -> list[Event]:
        """What becomes of an event once the rule for reminders and the declared checks apply."""
        if event["event"] != "slot":
            return [event]
        name = event["name"]
        if state.is_external and not mapping.get("intent"):
            # A form that this very message starts may take its entities.
            was_waiting = state.loop_at != state.index and name in self.form_slots(state)
            if was_waiting or mapping.get("type") == "from_text":
                return []
        by_form = self._checks_of(turn).get(name)
        is_entity = mapping.get("type") == "from_entity"
        if not by_form or (event.get("value") is None and not is_entity):
            return [event]
        # The form that is filling a slot decides alone, and gives its own reasons.
        is_for_form = name in self.form_slots(state)
        if own := by_form.get(state.active_loop or ""):
            checks = [own]
        elif is_for_form:
            return [event]
        else:
            checks = list(by_form.values())
        explain = is_entity and not (is_for_form or state.paused or state.is_external)
        return slot_checks.checked(turn, checks, event, explain)

    def _checks_of(self, turn: Turn) -> dict[str, dict[str, Check]]:
        """By slot and form."""
        if self._checks is None:
            self._checks = {}
            for form in filter(turn.model.actions.__contains__, self._domain.forms):
                for name, check in getattr(turn.model.actions[form].settings, "checks", {}).items():
                    self._checks.setdefault(name, {})[form] = check
        return self._checks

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
            if conditions and all(
                condition.get("active_loop") != loop or condition.get("active_flow")
                for condition in conditions
            ):
                return False
            if wanted := _listed(mapping.get("intent")):
                return intent in wanted
            return not (is_ignored or intent in _listed(mapping.get("not_intent")))

        return [(name, mapping) for name, mapping in self._mappings if can_apply(mapping)]

    def _applies(self, name: str, mapping: JsonObject, state: DialogueState) -> bool:
        loop = state.loop
        if mapping["type"] == "from_trigger_intent":
            return loop is not None
        if loop is None:
            return True
        requested = state.slot(REQUESTED_SLOT)
        if conditions := mapping.get("conditions"):
            # After a rejection, the user is answering someone else's question.
            if loop.rejected and requested == name:
                return False
            ours = (c for c in conditions if c.get("active_loop") == loop.name)
            if not any(c.get(REQUESTED_SLOT) in (None, requested) for c in ours):
                return False
        form = self._domain.forms.get(loop.name)
        if form and mapping["type"] == "from_entity" and name != requested:
            return not self._is_ambiguous(name, mapping, form.required_slots)
        return True

    def _is_ambiguous(self, name: str, mapping: JsonObject, required: list[str]) -> bool:
        slots = self._domain.slots
        others = (slots[other] for other in required if other != name and other in slots)
        return name in required and any(mapping in other.mappings for other in others)


def _is_ours(mapping: JsonObject) -> bool:
    """The slots of flows are filled by commands."""
    if mapping["type"] in _BY_CODE:
        return bool(mapping.get("action"))
    return mapping["type"] != "from_llm" and mapping.get("coexistence_system") != "CALM"


def overrule(candidates: Sequence[Event], verdicts: Sequence[Event]) -> list[Event]:
    """A validator's events, then the candidate slot events that it had nothing to say about."""
    judged = {event["name"] for event in verdicts if event["event"] == "slot"}
    return [*verdicts, *(event for event in candidates if event["name"] not in judged)]


def _listed(names: str | list[str] | None) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()


def _values(mapping: JsonObject, state: DialogueState) -> list[Any]:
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
