"""What a stored turn says of how the bot did. The transcript and the figures both go by this."""

from collections.abc import Iterator
from itertools import pairwise

from bothost.events import Event
from bothost.parts import Context

TIMING = "console.timing"
"""An event with the `seconds` that a turn took."""
_FALLBACK_ACTIONS = {
    *("action_default_fallback", "action_two_stage_fallback"),
    *("utter_ask_rephrase", "utter_cannot_handle"),
}
_NO_ANSWER_RESPONSES = {
    *("utter_default", "utter_knowledge_unknown", "utter_no_relevant_answer_found"),
}


def split_turns(log: list[Event], start: int) -> Iterator[tuple[int, list[Event]]]:
    """Each message with all that follows it, and its position. The first may lack a message."""
    bounds = sorted({0, len(log), *(n for n, event in enumerate(log) if event["event"] == "user")})
    for first, last in pairwise(bounds):
        yield start + first, log[first:last]


def is_visitors(event: Event) -> bool:
    """Reminders and actions also speak as the user."""
    return event["event"] == "user" and bool(event.get("message_id") or event.get("input_channel"))


def flags_of(turn: list[Event], context: Context) -> list[str]:
    """`fallback` if it was not understood, `unanswered` for that or for "I don't know", `error`."""
    actions = [event for event in turn if event["event"] == "action"]
    said = [event for event in turn if event["event"] == "bot"]
    fell_back = any(a.get("name") in _FALLBACK_ACTIONS for a in actions) or _ruled_unclear(turn)
    did_not_know = any(
        (event.get("metadata") or {}).get("utter_action") in _NO_ANSWER_RESPONSES
        or event.get("text") == context.language.messages["unknown_answer"]
        for event in said
    )
    failed = any(event["event"] == "core_dst.failure" for event in turn)
    found = {"fallback": fell_back, "unanswered": fell_back or did_not_know, "error": failed}
    return [flag for flag, holds in found.items() if holds]


def _ruled_unclear(turn: list[Event]) -> bool:
    """A rule answered `nlu_fallback`. A form, a flow or a document that takes it is no fallback."""
    intent = (turn[0].get("parse_data") or {}).get("intent") or {}
    if intent.get("name") != "nlu_fallback":
        return False
    first = next((event for event in turn if event["event"] == "action"), None)
    is_ruled = first is not None and str(first.get("policy")).endswith("RulePolicy")
    return is_ruled and not any(event["event"] == "active_loop" for event in turn)
