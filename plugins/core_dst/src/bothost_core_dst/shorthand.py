"""The `/intent@0.9{"entity": "value"}` shorthand, which buttons send."""

import re
from contextlib import suppress
from typing import Any

from bothost import Component, Message
from bothost.errors import Refusal
from bothost.jsonio import loads_untrusted

_SHORTHAND = re.compile(r"/(?P<intent>[^{@]+)(?:@(?P<confidence>[0-9.]+))?(?P<entities>\{.+\})?")


class Shorthand(Component):
    def process(self, messages: list[Message]) -> None:
        for message in messages:
            text = message.text.strip()
            match = _SHORTHAND.match(text)
            if match and (intent := match["intent"].strip()) in self.context.domain.intents:
                message.text = text
                message.intent = {"name": intent, "confidence": _confidence(match["confidence"])}
                message.output["intent_ranking"] = [message.intent]
                message.entities = self._entities(match)
                message.settled = True

    def _entities(self, match: re.Match[str]) -> list[dict[str, Any]]:
        given = {}
        with suppress(Refusal):  # broken JSON keeps the intent
            given = loads_untrusted(match["entities"] or "{}")
        start, end = match.span("entities")
        return [
            {"entity": name, "value": value, "start": start, "end": end, "extractor": self.name}
            for name, values in given.items()
            if name in self.context.domain.entities
            for value in (values if isinstance(values, list) else [values])
        ]


def _confidence(digits: str | None) -> float:
    try:
        return min(1.0, float(digits or 1))
    except ValueError:
        return 0.0
