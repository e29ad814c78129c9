"""Choose a response's variation and fill in its `{placeholders}`."""

import json
import random
import re
from collections.abc import Iterator, Mapping
from typing import Any

from bothost import Turn, events
from bothost.events import Event
from bothost.jsonio import JsonObject

_FILLED_PARTS = ("text", *events.REPLY_PARTS)
# The last alternative is JSON in single braces with a placeholder inside: no name of ours.
_TOKEN = re.compile(r"\{\{|\}\}|\{(?P<name>[^\n{}]+)\}|\{(?=[\"'])")


def utter(turn: Turn, name: str, variables: Mapping[str, Any] | None = None) -> list[Event]:
    """A response as events: one, or none if the bot lacks it or no variation fits."""
    draft = render(turn, name, variables)
    return [] if draft is None else [events.bot(**draft)]


def render(turn: Turn, name: str, variables: Mapping[str, Any] | None = None) -> JsonObject | None:
    variations = turn.model.context.domain.responses.get(name, [])
    if not (fitting := _fitting(variations, turn)):
        return None
    draft = {**(random.choice(fitting) if fitting[1:] else fitting[0]), "utter_action": name}
    draft.pop("condition", None)
    for key, part in draft.items():
        if key in _FILLED_PARTS and not _is_plain(part):
            draft[key] = fill(part, {**turn.state.slots, **(variables or {})})
    return draft


def placeholders(variation: JsonObject) -> Iterator[str]:
    """The names that a variation wants filled."""
    parts = [variation.get(key) for key in _FILLED_PARTS]
    for part in parts:
        if isinstance(part, dict | list):
            parts += part.values() if isinstance(part, dict) else part
        elif isinstance(part, str):
            yield from filter(None, _TOKEN.findall(part))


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


def _is_plain(part: Any) -> bool:
    return isinstance(part, str) and "{" not in part and "}" not in part


def _fitting(variations: list[JsonObject], turn: Turn) -> list[JsonObject]:
    ranked: dict[tuple[bool, bool], list[JsonObject]] = {}
    for variation in variations:
        channel, conditions = variation.get("channel"), variation.get("condition")
        if channel in (None, turn.output_name) and (not conditions or _hold(conditions, turn)):
            ranked.setdefault((channel is not None, bool(conditions)), []).append(variation)
    return ranked[max(ranked)] if ranked else []


def _hold(conditions: list[JsonObject], turn: Turn) -> bool:
    slots = turn.state.slots
    return all(_meets(slots.get(condition["name"]), condition) for condition in conditions)


def _meets(value: Any, condition: JsonObject) -> bool:
    wanted = condition.get("value")
    if isinstance(value, str) and isinstance(text := condition.get("spelling", wanted), str):
        return value.casefold() == text.casefold()
    return bool(value == wanted)
