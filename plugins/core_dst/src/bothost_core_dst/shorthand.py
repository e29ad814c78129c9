"""The `/intent@0.9{"entity": "value"}` shorthand, which buttons send."""

import re
from contextlib import suppress

from bothost import Component, Message
from bothost.errors import Refusal
from bothost.jsonio import JsonObject, loads_untrusted

_SHORTHAND = re.compile(r"/(?P<intent>[^{@]+)(?:@(?P<confidence>[0-9.]+))?(?P<entities>\{.+\})?")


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


def _confidence(digits: str | None) -> float:
    try:
        return min(1.0, float(digits or 1))
    except ValueError:
        return 0.0
