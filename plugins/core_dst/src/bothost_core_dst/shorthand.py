"""The `/intent@0.9{"entity": "value"}` and `/SetSlots(slot=value)` shorthands of buttons."""

import re
from contextlib import suppress
from urllib.parse import unquote

from bothost import Component, Message
from bothost.errors import Refusal
from bothost.jsonio import JsonObject, loads_untrusted

_SHORTHAND = re.compile(r"/(?P<intent>[^{@]+)(?:@(?P<confidence>[0-9.]+))?(?P<entities>\{.+\})?")
SET_SLOTS = "/SetSlots("
_ESCAPES = {"%": "%25", ",": "%2C", "(": "%28", ")": "%29"}
_ESCAPED = re.compile("|".join(_ESCAPES.values()))


class Shorthand(Component):
    def process(self, messages: list[Message]) -> None:
        for message in messages:
            text = message.text.strip()
            match = _SHORTHAND.match(text)
            if match and (intent := shorthand_intent(text)) in self.context.domain.intents:
                message.text = text
                message.intent = {"name": intent, "confidence": _confidence(match["confidence"])}
                message.output["intent_ranking"] = [message.intent]
                message.entities = [
                    {**entity, "extractor": self.name}
                    for entity in shorthand_entities(text)
                    if entity["entity"] in self.context.domain.entities
                ]
                message.settled = True
            elif text.startswith(SET_SLOTS):
                message.settled = True


def shorthand_intent(text: str) -> str | None:
    match = _SHORTHAND.match(text)
    return match["intent"].strip() if match else None


def shorthand_entities(text: str) -> list[JsonObject]:
    """Those in the braces. Broken JSON has none."""
    match, given = _SHORTHAND.match(text), {}
    if not (match and match["entities"]):
        return []
    with suppress(Refusal):
        given = loads_untrusted(match["entities"])
    start, end = match.span("entities")
    return [
        {"entity": name, "value": value, "start": start, "end": end}
        for name, values in given.items()
        for value in (values if isinstance(values, list) else [values])
    ]


def slot_payload(slot: str, value: object) -> str:
    return f"{SET_SLOTS}{slot}={escape_slot_value(value)})"


def escape_slot_value(value: object) -> str:
    """So that it cannot end itself and name another slot."""
    return str(value).translate(str.maketrans(_ESCAPES))


def read_slot_payload(text: str) -> dict[str, str | None] | None:
    if not (text.startswith(SET_SLOTS) and text.endswith(")")):
        return None
    pairs = [pair.partition("=") for pair in text[len(SET_SLOTS) : -1].split(",")]
    if not all(sign for _, sign, _ in pairs):
        return None
    values = {name.strip(): value.strip() for name, _, value in pairs}
    return {
        name: None if value == "null" else _ESCAPED.sub(lambda code: unquote(code[0]), value)
        for name, value in values.items()
    }


def _confidence(digits: str | None) -> float:
    try:
        return min(1.0, float(digits or 1))
    except ValueError:
        return 0.0
