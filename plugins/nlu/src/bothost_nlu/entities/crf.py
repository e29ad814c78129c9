"""The entity tagger as a component of its own."""

from bothost import Component, Message
from bothost.graph.nodes import Files, TrainingData
from bothost_nlu.entities.patterns import valid_regexes
from bothost_nlu.entities.tagger import EntityTagger, encoder_of


class CRFEntityExtractor(Component):
    needs = frozenset({"nlu", "encoder"})
    gives = frozenset({"entities"})
    suppliers = {"encoder": "Encoder"}

    def check(self, data: TrainingData) -> None:
        valid_regexes(data.nlu.regexes, self.context.problems)

    def train(self, data: TrainingData) -> Files:
        return EntityTagger.train(
            data.messages(), data.nlu, encoder_of(self), self.context.problems
        )

    def load(self, files: Files) -> None:
        self._tagger = EntityTagger(files, encoder_of(self))

    def process(self, messages: list[Message]) -> None:
        self._tagger.tag(messages, type(self).__name__)


class MitieEntityExtractor(CRFEntityExtractor):
    def prepare(self) -> None:
        self.context.problems.note(self.where, f"{self.name}: CRFEntityExtractor stands in.")
