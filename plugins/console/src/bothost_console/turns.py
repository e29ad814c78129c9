"""What a stored turn says of how the bot did. The transcript and the figures both go by this."""

import time
from collections.abc import Iterator
from itertools import pairwise

from bothost import Turn
from bothost.events import Event
from bothost.parts import Context

SECONDS = "turn_seconds"
"""In the metadata of a turn's last action: the time that the turn took."""
_FALLBACK_ACTIONS = {
    *("action_default_fallback", "action_two_stage_fallback"),
    *("utter_ask_rephrase", "utter_cannot_handle"),
}
_NO_ANSWER_RESPONSES = {
    *("utter_default", "utter_knowledge_unknown", "utter_no_relevant_answer_found"),
}


def note_seconds(turn: Turn) -> None:
    """Not in an event of its own, which would mislead custom actions that count back."""
    log = turn.new_events
    actions = [n for n, event in enumerate(log) if event["event"] == "action"]
    if turn.message and turn.actions_run and actions:
        last, seconds = log[actions[-1]], round(time.perf_counter() - turn.started, 4)
        log[actions[-1]] = {**last, "metadata": {**(last.get("metadata") or {}), SECONDS: seconds}}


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
    fell_back = any(action.get("name") in _FALLBACK_ACTIONS for action in actions)
    fell_back = fell_back or _ruled_unclear(turn, actions, context)
    did_not_know = any(
        (event.get("metadata") or {}).get("utter_action") in _NO_ANSWER_RESPONSES
        or event.get("text") == context.language.messages["unknown_answer"]
        for event in said
    )
    failed = any(map(_is_failure, turn))
    found = {"fallback": fell_back, "unanswered": fell_back or did_not_know, "error": failed}
    return [flag for flag, holds in found.items() if holds]


def _is_failure(event: Event) -> bool:
    match event:
        case {"event": "core_dst.failure" | "llm.failure"}:
            return True
        case {"event": "llm.result", "error": _, "metadata": _}:  # an executer's, not a refusal
            return True
        case {"event": "bot", "metadata": {"failed": True}}:
            return True
        case {"event": "bot", "metadata": {"workflow": {"failed": failed}}}:
            return bool(failed)
    return False


def _ruled_unclear(turn: list[Event], actions: list[Event], context: Context) -> bool:
    """A rule answered `nlu_fallback`. A form, a flow or a document that takes it is no fallback."""
    intent = (turn[0].get("parse_data") or {}).get("intent") or {}
    if intent.get("name") != "nlu_fallback" or not actions:
        return False
    is_taken = actions[0].get("name") in context.domain.forms or any(
        event["event"].startswith(("active_loop", "stack.")) for event in turn
    )
    return actions[0].get("policy") == "RulePolicy" and not is_taken
