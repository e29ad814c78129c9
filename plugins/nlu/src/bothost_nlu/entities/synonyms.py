"""Replace the values of entities by the values that they stand for."""

import msgspec

from bothost import Component, Message
from bothost.graph.nodes import Files, TrainingData


class EntitySynonymMapper(Component):
    needs = frozenset({"nlu"})
    gives = frozenset({"entities"})

    def train(self, data: TrainingData) -> Files:
        pairs = list(data.nlu.synonyms.items())
        for example in data.nlu.examples:
            pairs += [(example.text[e["start"] : e["end"]], e["value"]) for e in example.entities]
        values: dict[str, str] = {}
        for spelling, value in ((str(spelling), str(value)) for spelling, value in pairs):
            if spelling != value:
                values[spelling.lower()] = value
            # A value stands for itself, so that it is always given in one letter case.
            values.setdefault(value.lower(), value)
        return {"synonyms.json": msgspec.json.encode(values)}

    def load(self, files: Files) -> None:
        self._values = msgspec.json.decode(files["synonyms.json"], type=dict[str, str])

    def process(self, messages: list[Message]) -> None:
        for message in messages:
            for entity in message.entities:
                if (value := self._values.get(str(entity["value"]).lower())) is not None:
                    entity["value"] = value
                    entity.setdefault("processors", []).append("EntitySynonymMapper")
