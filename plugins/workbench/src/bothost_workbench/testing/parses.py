"""Read labels from parse data."""

from bothost.jsonio import JsonObject
from bothost_core_dst.names import NLU_FALLBACK


def full_intent(intent: str | None, response_key: str | None) -> str:
    return f"{intent}/{response_key}" if response_key else intent or ""


def best_guess(parsed: JsonObject) -> JsonObject:
    """The intent, with its confidence, as it was before any fallback took its place."""
    intent: JsonObject = parsed["intent"]
    ranking = [intent, *(parsed.get("intent_ranking") or [])]
    return next((other for other in ranking if other.get("name") != NLU_FALLBACK), intent)


def selected_response(parsed: JsonObject, intent: str | None) -> JsonObject:
    """What the response selector in charge of this intent chose, or nothing."""
    selections = parsed.get("response_selector") or {}
    return (selections.get(intent) or selections.get("default") or {}).get("response") or {}


def intent_like(expected: str, parsed: JsonObject) -> str:
    """The parsed intent, with its response key if the expected one has one."""
    intent: str = parsed["intent"].get("name") or ""
    if expected.startswith(f"{intent}/"):
        return selected_response(parsed, intent).get("intent_response_key") or intent
    return intent
