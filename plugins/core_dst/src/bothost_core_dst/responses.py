"""Choose a response's variation and fill in its `{placeholders}`."""

import json
import random
import re
from collections.abc import Mapping
from typing import Any

from bothost import Turn, events
from bothost.events import Event
from bothost.jsonio import JsonObject

_FILLED_PARTS = ("text", "image", "custom", "buttons", "attachment", "quick_replies")
# The last alternative is JSON in single braces with a placeholder inside: no name of ours.
_TOKEN = re.compile(r"\{\{|\}\}|\{(?P<name>[^\n{}]+)\}|\{(?=[\"'])")


def utter(turn: Turn, name: str, variables: Mapping[str, Any] | None = None) -> list[Event]:
    """A response as events: one, or none if the bot lacks it or no variation fits."""
    draft = render(turn, name, variables)
    return [] if draft is None else [events.bot(**draft)]


def render(turn: Turn, name: str, variables: Mapping[str, Any] | None = None) -> JsonObject | None:
    slots = turn.state.slots
    variations = turn.model.context.domain.responses.get(name, [])
    if not (fitting := _fitting(variations, slots, turn.output_name)):
        return None
    values = {**slots, **variables} if variables else slots
    chosen = random.choice(fitting)
    draft = {
        key: fill(part, values) if key in _FILLED_PARTS else part for key, part in chosen.items()
    }
    draft.pop("condition", None)
    return {**draft, "utter_action": name}


def fill(template: Any, values: Mapping[str, Any]) -> Any:
    """Fill every string in a structure. One unknown name leaves its whole string as it is."""
    if isinstance(template, dict):
        return {key: fill(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill(item, values) for item in template]
    if not isinstance(template, str):
        return template

    def replacement(token: re.Match[str]) -> str:
        if token[0] in ("{{", "}}"):
            return token[0][0]
        text = str(values[token["name"]])
        # Inside the JSON of an /intent{...} payload, a quote in the value must not end the string.
        is_quoted = template.startswith("/") and template.count('"', 0, token.start()) % 2
        return json.dumps(text, ensure_ascii=False)[1:-1] if is_quoted else text

    try:
        return _TOKEN.sub(replacement, template)
    except KeyError:
        return template


def _fitting(
    variations: list[JsonObject], slots: Mapping[str, Any], channel: str | None
) -> list[JsonObject]:
    ranked: dict[tuple[bool, bool], list[JsonObject]] = {}
    for variation in variations:
        conditions = variation.get("condition") or ()
        if variation.get("channel") in (None, channel) and all(
            _same(slots.get(condition["name"]), condition.get("value")) for condition in conditions
        ):
            rank = variation.get("channel") is not None, bool(conditions)
            ranked.setdefault(rank, []).append(variation)
    return ranked[max(ranked)] if ranked else []


def _same(value: Any, wanted: Any) -> bool:
    if isinstance(value, str) and isinstance(wanted, str):
        return value.casefold() == wanted.casefold()
    return bool(value == wanted)
