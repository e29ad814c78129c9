"""Parse many texts, and read labels from parse data."""

import asyncio

from bothost.jsonio import JsonObject
from bothost.turn import Model
from bothost_core_dst.names import NLU_FALLBACK

TEXTS_AT_ONCE = 64


async def parse_all(model: Model, texts: list[str]) -> list[JsonObject | BaseException]:
    """In batches, which is twice as quick as one at a time."""
    parses: list[JsonObject | BaseException] = []
    for start in range(0, len(texts), TEXTS_AT_ONCE):
        batch = map(model.parse, texts[start : start + TEXTS_AT_ONCE])
        parses += await asyncio.gather(*batch, return_exceptions=True)
    return parses


def entity_label(entity: JsonObject) -> str:
    return "#".join(str(entity[key]) for key in ("entity", "role", "group") if entity.get(key))


def full_intent(intent: str | None, response_key: str | None) -> str:
    return f"{intent}/{response_key}" if response_key else intent or ""


def best_guess(parsed: JsonObject) -> JsonObject:
    """The intent, with its confidence, as it was before any fallback took its place."""
    intent: JsonObject = parsed["intent"]
    ranking = [intent, *(parsed.get("intent_ranking") or [])]
    return next((other for other in ranking if other.get("name") != NLU_FALLBACK), intent)


def selected_response(parsed: JsonObject, intent: str | None) -> JsonObject:
    """What the response selector in charge of this intent chose, or nothing."""
    return _selection(parsed, intent).get("response") or {}


def ranked_responses(parsed: JsonObject, intent: str | None) -> list[JsonObject]:
    """The `name` and `confidence` of those that belong to the intent, the best first."""
    ranking = _selection(parsed, intent).get("ranking") or [selected_response(parsed, intent)]
    return [
        {"name": name, "confidence": float(entry.get("confidence") or 0)}
        for entry in ranking
        if (name := entry.get("intent_response_key") or "").startswith(f"{intent}/")
    ]


def intent_like(expected: str, parsed: JsonObject) -> str:
    """The parsed intent, with its response key if the expected one has one."""
    intent: str = parsed["intent"].get("name") or ""
    if expected.startswith(f"{intent}/"):
        return selected_response(parsed, intent).get("intent_response_key") or intent
    return intent


def _selection(parsed: JsonObject, intent: str | None) -> JsonObject:
    selections = parsed.get("response_selector") or {}
    return selections.get(intent) or selections.get("default") or {}
