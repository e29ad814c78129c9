"""What an end user may not say: a payload that no button had, or an intent meant for the system."""

from collections.abc import Iterator
from typing import Any

from bothost import Turn
from bothost.jsonio import JsonObject
from bothost_core_dst.names import NLU_FALLBACK
from bothost_core_dst.shorthand import shorthand_entities, shorthand_intent
from bothost_core_dst.state import DialogueState

RECENT_EVENTS = 64
"""Nearly every press is of a button among these, so the rest of the log is seldom read."""

_PAYLOAD_KEYS = ("payload", "value", "callback_data")
"""Where a button has its payload: in a response, in Slack's blocks, in Telegram's keyboards."""


async def restrict(turn: Turn, state: DialogueState, text: str, parsed: JsonObject) -> JsonObject:
    """The understanding of a typed message. One that is not allowed counts as not understood."""

    def is_reserved(intent: str | None) -> bool:
        return (intent or "").startswith("EXTERNAL_") or (state.paused and intent == "restart")

    intent = parsed["intent"].get("name")
    is_restricted = is_reserved(intent)
    if intent and intent == shorthand_intent(text):
        reminded = (reminder["intent"] for reminder in state.persistent.reminders.values())
        declared = turn.model.context.domain.intents.get(intent)
        is_internal = intent in reminded or bool(declared and declared.is_internal)
        is_restricted = is_restricted or is_internal or bool(shorthand_entities(text))
        if not is_restricted or await was_offered(turn, text):
            return parsed
    if is_restricted:
        unclear = {"name": NLU_FALLBACK, "confidence": 1.0}
        return {"text": text, "intent": unclear, "entities": [], "intent_ranking": [unclear]}
    if ranking := parsed.get("intent_ranking"):
        # The two-stage fallback offers the runner-up as a button.
        return {**parsed, "intent_ranking": [i for i in ranking if not is_reserved(i["name"])]}
    return parsed


async def was_offered(turn: Turn, text: str) -> bool:
    for since in (-RECENT_EVENTS, 0):
        for event in reversed(await turn.events(since)):
            if event["event"] == "bot" and text in _payloads(event.get("data")):
                return True
    return False


def _payloads(part: Any) -> Iterator[str]:
    """Not any text of a reply, since that may repeat what the user wrote."""
    if isinstance(part, dict):
        yield from (part[key].strip() for key in _PAYLOAD_KEYS if isinstance(part.get(key), str))
        part = list(part.values())
    if isinstance(part, list):
        for item in part:
            yield from _payloads(item)
