"""The checks that forms declare for slots. No message can store a value that fails them."""

from itertools import takewhile
from typing import Any

from bothost import Turn, events
from bothost.events import Event
from bothost.questions import Check, InvalidAnswer
from bothost_core_dst.responses import fill, utter


def read(turn: Turn, check: Check, slot: str, value: Any) -> Any:
    """The value to store, or `InvalidAnswer`. A list is checked item by item."""
    context = turn.model.context
    kind = context.domain.slots[slot].type
    is_single = kind not in ("list", "any") or (
        kind == "any" and check.type in ("integer", "number")
    )
    if value and isinstance(value, list) and not is_single:
        return [check.read(item, context.language) for item in value]
    return check.read(value, context.language)


def checked(turn: Turn, checks: list[Check], event: Event, explain: bool) -> list[Event]:
    """A slot event with its value converted, or else with the value that the slot already has."""
    name, given = event["name"], event.get("value")
    values = []
    for check in checks:
        try:
            values.append(read(turn, check, name, given))
        except InvalidAnswer:
            continue
    if len(values) == len(checks):
        return [event if values[0] is given else {**event, "value": values[0], "given": given}]
    kept = {**event, "value": turn.state.slots[name], "given": given}
    return [*(refusal(turn, checks[0], name, given) if explain and not values else ()), kept]


def refusal(turn: Turn, check: Check, slot: str, value: Any) -> list[Event]:
    """What the bot says to a refused value, once for each message."""
    since_message = takewhile(lambda event: event["event"] != "user", reversed(turn.new_events))
    if any((event.get("metadata") or {}).get("refused_slot") == slot for event in since_message):
        return []
    context = turn.model.context
    message = check.message or context.language.message("invalid_answer")
    if message in context.domain.responses:
        said = utter(turn, message, {"value": value})
    else:
        said = [events.bot(fill(message, {**turn.state.slots, "value": value}))]
    return [{**event, "metadata": {**event["metadata"], "refused_slot": slot}} for event in said]
