"""The learned intent classifier, which serves under the names of all of Rasa's."""

from bothost import Message
from bothost.graph.nodes import Files, TrainingData
from bothost_nlu.entities.patterns import valid_regexes
from bothost_nlu.entities.tagger import EntityTagger, encoder_of
from bothost_nlu.intents.learner import Learner, LearnerSettings


class IntentClassifier(Learner):
    gives = frozenset({"intent"})

    def prepare(self) -> None:
        stand_in = "a kernel classifier on n-grams and the Encoder's vectors stands in"
        self.context.problems.note(self.where, f"{self.name}: for intents, {stand_in}.")

    def train(self, data: TrainingData) -> Files:
        return self.learn_intents(data.messages())

    def learn_intents(self, messages: list[Message]) -> dict[str, bytes]:
        return self.learn([(m, m.example.intent) for m in messages if m.example])

    def process(self, messages: list[Message]) -> None:
        predictions = self.predict(messages)
        self.refine(predictions)
        for message, prediction in predictions:
            ranked = prediction.ranking(self.settings.ranking_length or None)
            ranking = [{"name": name, "confidence": confidence} for name, confidence in ranked]
            message.intent = dict(ranking[0])
            message.output["intent_ranking"] = ranking


class DIETSettings(LearnerSettings):
    intent_classification: bool = True
    entity_recognition: bool = True


class DIETClassifier(IntentClassifier):
    settings: DIETSettings
    needs = Learner.needs | {"tokens"}
    gives = frozenset({"intent", "entities"})

    def prepare(self) -> None:
        if self.settings.intent_classification:
            super().prepare()
        else:
            self.needs = frozenset({"nlu", "tokens", "encoder"})
        if self.settings.entity_recognition:
            self.context.problems.note(self.where, f"{self.name}: for entities, a CRF stands in.")

    def check(self, data: TrainingData) -> None:
        valid_regexes(data.nlu.regexes, self.context.problems)

    def train(self, data: TrainingData) -> Files:
        messages = data.messages()
        files = self.learn_intents(messages) if self.settings.intent_classification else {}
        if self.settings.entity_recognition:
            files |= EntityTagger.train(messages, data.nlu, encoder_of(self), self.context.problems)
        return files

    def load(self, files: Files) -> None:
        super().load(files)
        self._tagger = EntityTagger(files, encoder_of(self))

    def process(self, messages: list[Message]) -> None:
        super().process(messages)
        self._tagger.tag(messages, "DIETClassifier")
