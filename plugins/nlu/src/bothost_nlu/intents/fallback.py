"""Turn an unsure or ambiguous understanding into the intent `nlu_fallback`."""

from bothost import Component, Message
from bothost.parts import LenientSettings


class FallbackSettings(LenientSettings):
    threshold: float = 0.3
    ambiguity_threshold: float = 0.1


class FallbackClassifier(Component):
    settings: FallbackSettings
    needs = frozenset({"intent"})
    gives = frozenset({"intent"})

    def process(self, messages: list[Message]) -> None:
        for message in filter(self._is_unclear, messages):
            message.intent = {"name": "nlu_fallback", "confidence": self.settings.threshold}
            ranking = message.output.get("intent_ranking", [])
            message.output["intent_ranking"] = [dict(message.intent), *ranking]

    def _is_unclear(self, message: Message) -> bool:
        if message.intent["confidence"] < self.settings.threshold:
            return True
        ranking = message.output.get("intent_ranking", [])
        if len(ranking) < 2:
            return False
        margin: float = ranking[0]["confidence"] - ranking[1]["confidence"]
        return margin < self.settings.ambiguity_threshold
