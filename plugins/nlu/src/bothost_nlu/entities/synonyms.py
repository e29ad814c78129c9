"""Replace the values of entities by the values that they stand for."""

from collections import defaultdict

import msgspec

from bothost import Component, Message
from bothost.graph.nodes import Files, TrainingData
from bothost.training_data import Example, NluData
from bothost_nlu.entities.pieces import fold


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


def with_synonyms(entries: list[str], nlu: NluData) -> list[str]:
    """A lookup table, and the other spellings of its entries."""
    listed = {fold(entry.strip()) for entry in entries} if nlu.synonyms else set()
    return entries + [str(s) for s, value in nlu.synonyms.items() if fold(str(value)) in listed]


def synonym_entities(examples: list[Example], nlu: NluData) -> dict[str, list[str]]:
    """Each synonym and what it stands for, with the entities that any spelling of it is."""
    values = {fold(str(s)).strip(): fold(str(value)).strip() for s, value in nlu.synonyms.items()}
    names: defaultdict[str, set[str]] = defaultdict(set)
    for example in examples:
        for e in example.entities:
            spelling = fold(example.text[e["start"] : e["end"]])
            names[values.get(spelling, spelling)].add(e["entity"])
    values = {value: value for value in values.values()} | values
    return {s: sorted(names[value]) for s, value in values.items() if s and value in names}
