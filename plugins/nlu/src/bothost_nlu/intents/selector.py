"""Choose among the responses of a retrieval intent."""

from bothost import Component, Message
from bothost.graph.nodes import Files, TrainingData
from bothost.parts import LenientSettings
from bothost_nlu.intents.model import TextModel, fit


class SelectorSettings(LenientSettings):
    retrieval_intent: str | None = None


class ResponseSelector(Component):
    settings: SelectorSettings
    needs = frozenset({"nlu"})

    def train(self, data: TrainingData) -> Files:
        wanted = self.settings.retrieval_intent
        examples = [e for e in data.nlu.examples if e.response_key and wanted in (None, e.intent)]
        labels = [f"{e.intent}/{e.response_key}" for e in examples]
        return fit([Message(e.text) for e in examples], labels)

    def load(self, files: Files) -> None:
        self._model = TextModel(files)

    def process(self, messages: list[Message]) -> None:
        for message in messages:
            for key, confidence in self._model.rank(message, 1):
                response = {"intent_response_key": key, "confidence": confidence}
                response["utter_action"] = f"utter_{key}"
                selected = message.output.setdefault("response_selector", {})
                selected[self.settings.retrieval_intent or "default"] = {"response": response}
