"""Choose a response's variation and fill in its `{placeholders}`."""

import json
import random
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from bothost import Turn, events, stack
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.messages import ESCAPED, text_key
from bothost_core_dst import jinja
from bothost_core_dst.conditions import parse_condition
from bothost_core_dst.names import LANGUAGE_SLOT
from bothost_core_dst.shorthand import SET_SLOTS, escape_slot_value

_FILLED_PARTS = ("text", *events.REPLY_PARTS)
# The last alternative is JSON in single braces with a placeholder inside: no name of ours.
_TOKEN = re.compile(r"\{\{|\}\}|\{(?P<name>[^\n{}]+)\}|\{(?=[\"'])")


def utter(turn: Turn, name: str, variables: Mapping[str, Any] | None = None) -> list[Event]:
    """A response as events: none if the bot lacks it or no variation fits."""
    if (draft := render(turn, name, variables)) is None:
        return []
    return [events.bot(**draft), *([{"event": "pause"}] if draft.get("handoff") else [])]


def render(turn: Turn, name: str, variables: Mapping[str, Any] | None = None) -> JsonObject | None:
    variations = turn.model.context.domain.responses.get(name, [])
    if not (fitting := _fitting(variations, turn)):
        return None
    draft = {**(random.choice(fitting) if fitting[1:] else fitting[0]), "utter_action": name}
    draft.pop("condition", None)
    if "translation" in draft or "buttons" in draft:
        _translate(draft, language_of(turn.state.slots))
    _fill_parts(turn, draft, variables or {})
    offer = turn.state.stack and turn.state.stack[-1].data.get("offer")
    if offer and offer["response"] == name and offer["buttons"]:
        draft.setdefault("buttons", offer["buttons"])
    return draft


def _fill_parts(turn: Turn, draft: JsonObject, variables: Mapping[str, Any]) -> None:
    escape, escaped = turn.escape, {}
    keys = [key for key in draft if key in _FILLED_PARTS and (escape or not _is_plain(draft[key]))]
    if not keys:
        return
    values, context = {**turn.state.slots, **variables}, stack.context(turn.state)
    if is_jinja(draft):
        filler, values = _fill_jinja, {"slots": values, "context": context}
    else:
        filler, values = _fill_text, values | {f"context.{k}": v for k, v in context.items()}

    def fill_string(template: str) -> str:
        text = filler(template, values, None)
        if escape and ((safe := filler(template, values, escape)) != text or escape(text) != text):
            escaped[text_key(text)] = safe
        return text

    draft |= {key: _map_texts(draft[key], fill_string) for key in keys}
    if escaped:
        draft[ESCAPED] = escaped


def language_of(slots: Mapping[str, Any]) -> str:
    return str(slots.get(LANGUAGE_SLOT))


def is_jinja(variation: JsonObject) -> bool:
    metadata = variation.get("metadata")
    return isinstance(metadata, dict) and metadata.get("template") == "jinja"


def _translate(draft: JsonObject, language: str) -> None:
    if text := draft.pop("translation", {}).get(language):
        draft["text"] = text
    if "buttons" in draft:
        draft["buttons"] = [
            {key: value for key, value in button.items() if key != "translation"}
            | button.get("translation", {}).get(language, {})
            for button in draft["buttons"]
        ]


def placeholders(variation: JsonObject) -> Iterator[str]:
    """The slots and variables that a variation wants filled."""
    if not is_jinja(variation):
        names = (name for text in texts_of(variation) for name in _TOKEN.findall(text))
        yield from (name for name in names if name and not name.startswith("context."))


def texts_of(variation: JsonObject) -> Iterator[str]:
    parts = [variation.get(key) for key in (*_FILLED_PARTS, "translation")]
    for part in parts:
        if isinstance(part, dict | list):
            parts += part.values() if isinstance(part, dict) else part
        elif isinstance(part, str):
            yield part


def fill(template: Any, values: Mapping[str, Any]) -> Any:
    """Fill every string in a structure. One unknown name leaves its whole string as it is."""
    return _map_texts(template, lambda text: _fill_text(text, values, None))


def _map_texts(part: Any, filler: Callable[[str], str]) -> Any:
    if isinstance(part, dict):
        return {key: _map_texts(item, filler) for key, item in part.items()}
    if isinstance(part, list):
        return [_map_texts(item, filler) for item in part]
    return filler(part) if isinstance(part, str) else part


def _fill_jinja(template: str, values: Mapping[str, Any], escape: jinja.Escape | None) -> str:
    usual: jinja.Escape = _escape_json if template.startswith("/") else str
    usual = escape_slot_value if template.startswith(SET_SLOTS) else usual
    return jinja.render(template, {**values["slots"], **values}, escape or usual)


def _escape_json(value: Any) -> str:
    return json.dumps(str(value), ensure_ascii=False)[1:-1]


def _fill_text(template: str, values: Mapping[str, Any], escape: jinja.Escape | None) -> str:
    def replacement(token: re.Match[str]) -> str:
        if token[0] in ("{{", "}}"):
            return token[0][0]
        text = str(values[token["name"]])
        if escape:
            return escape(text)
        if template.startswith(SET_SLOTS):
            return escape_slot_value(text)
        # Inside the JSON of an /intent{...} payload, a quote in the value must not end the string.
        is_quoted = template.startswith("/") and template.count('"', 0, token.start()) % 2
        return _escape_json(text) if is_quoted else text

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


def _hold(conditions: list[JsonObject] | str, turn: Turn) -> bool:
    slots = turn.state.slots
    if isinstance(conditions, str):
        return parse_condition(conditions).holds(slots, stack.context(turn.state))
    return all(_meets(slots.get(condition["name"]), condition) for condition in conditions)


def _meets(value: Any, condition: JsonObject) -> bool:
    wanted = condition.get("value")
    if isinstance(value, str) and isinstance(text := condition.get("spelling", wanted), str):
        return value.casefold() == text.casefold()
    return bool(value == wanted)
