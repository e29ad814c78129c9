"""The learned intent classifier."""

from bothost import Component, Message
from bothost.graph.nodes import Files, TrainingData
from bothost.parts import LenientSettings
from bothost_nlu.entities.tagger import EntityTagger
from bothost_nlu.intents.model import TextModel, fit


class ClassifierSettings(LenientSettings):
    ranking_length: int = 10


class IntentClassifier(Component):
    settings: ClassifierSettings
    needs = frozenset({"nlu", "tokens"})
    gives = frozenset({"intent"})
    suppliers = {"tokens": "WhitespaceTokenizer"}

    def train(self, data: TrainingData) -> Files:
        return fit(data.messages(), [example.intent for example in data.nlu.examples])

    def load(self, files: Files) -> None:
        self._model = TextModel(files)

    def process(self, messages: list[Message]) -> None:
        for message in messages:
            ranked = self._model.rank(message, self.settings.ranking_length)
            ranking = [{"name": name, "confidence": confidence} for name, confidence in ranked]
            if ranking:
                message.intent = dict(ranking[0])
            message.output["intent_ranking"] = ranking


class DIETClassifier(IntentClassifier):
    gives = frozenset({"intent", "entities"})

    def train(self, data: TrainingData) -> Files:
        return {**super().train(data), **EntityTagger.train(data.messages(), data.nlu)}

    def load(self, files: Files) -> None:
        super().load(files)
        self._tagger = EntityTagger(files)

    def process(self, messages: list[Message]) -> None:
        super().process(messages)
        self._tagger.tag(messages, "DIETClassifier")
