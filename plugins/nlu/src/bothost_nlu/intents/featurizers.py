"""Rasa's featurizers."""

from bothost import Component, Message


class BuiltInFeaturizer(Component):
    def prepare(self) -> None:
        self.context.problems.note(self.where, f"{self.name}: the classifier's n-grams stand in.")

    def process(self, messages: list[Message]) -> None:
        pass
