"""A message and the training data, as Rasa's components see them."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from bothost.jsonio import JsonObject
from bothost_rasa.provided.constants import (
    ENTITIES,
    FEATURE_TYPE_SENTENCE,
    FEATURE_TYPE_SEQUENCE,
    INTENT,
    INTENT_RESPONSE_KEY,
    TEXT,
)


@dataclass(eq=False)
class Features:
    features: Any
    """A numpy array or a scipy matrix, with a row for each token or one for the sentence."""
    feature_type: str
    attribute: str
    origin: str | list[str]

    @property
    def type(self) -> str:
        return self.feature_type

    def is_sparse(self) -> bool:
        return hasattr(self.features, "tocoo")

    def is_dense(self) -> bool:
        return not self.is_sparse()


_Names = list[str] | None
FeaturesPair = tuple[Features | None, ...]
"""The features of the sequence, then those of the sentence."""


class Message:
    def __init__(
        self,
        data: JsonObject | None = None,
        output_properties: Iterable[str] | None = None,
        time: int | None = None,
        features: list[Features] | None = None,
        **more: Any,
    ) -> None:
        self.data = {**(data or {}), **more}
        self.output_properties = {TEXT, *(output_properties or ())}
        self.time, self.features = time, features or []

    @classmethod
    def build(
        cls,
        text: str,
        intent: str | None = None,
        entities: list[JsonObject] | None = None,
        **more: Any,
    ) -> Self:
        name, key = cls.separate_intent_response_key(intent or "")
        labels = {INTENT: name, INTENT_RESPONSE_KEY: key and intent, ENTITIES: entities}
        return cls({TEXT: text, **{k: value for k, value in labels.items() if value}, **more})

    @staticmethod
    def separate_intent_response_key(original_intent: str) -> tuple[str, str | None]:
        name, _, key = original_intent.partition("/")
        return name, key or None

    def get(self, prop: str, default: Any = None) -> Any:
        return self.data.get(prop, default)

    def set(self, prop: str, info: Any, add_to_output: bool = False) -> None:
        self.data[prop] = info
        if add_to_output:
            self.output_properties.add(prop)

    def as_dict(self, only_output_properties: bool = False) -> JsonObject:
        keys = self.output_properties if only_output_properties else self.data
        return {key: value for key, value in self.data.items() if key in keys and value is not None}

    def get_full_intent(self) -> Any:
        return self.get(INTENT_RESPONSE_KEY) or self.get(INTENT)

    def is_core_or_domain_message(self) -> bool:
        return not self.get(TEXT)

    def add_features(self, features: Features | None) -> None:
        self.features += [features] if features else []

    def get_all_features(self, attribute: str, featurizers: _Names = None) -> list[Features]:
        found = [features for features in self.features if features.attribute == attribute]
        return [features for features in found if not featurizers or features.origin in featurizers]

    def features_present(self, attribute: str, featurizers: _Names = None) -> bool:
        return bool(self.get_all_features(attribute, featurizers))

    def get_sparse_features(self, attribute: str, featurizers: _Names = None) -> FeaturesPair:
        found = self.get_all_features(attribute, featurizers)
        return _side_by_side([features for features in found if features.is_sparse()])

    def get_dense_features(self, attribute: str, featurizers: _Names = None) -> FeaturesPair:
        found = self.get_all_features(attribute, featurizers)
        return _side_by_side([features for features in found if features.is_dense()])


@dataclass(eq=False)
class TrainingData:
    training_examples: list[Message] = field(default_factory=list)
    entity_synonyms: dict[str, str] = field(default_factory=dict)
    regex_features: list[JsonObject] = field(default_factory=list)
    lookup_tables: list[JsonObject] = field(default_factory=list)
    responses: JsonObject = field(default_factory=dict)

    @property
    def nlu_examples(self) -> list[Message]:
        return self._having(TEXT)

    @property
    def intent_examples(self) -> list[Message]:
        return self._having(INTENT)

    @property
    def entity_examples(self) -> list[Message]:
        return self._having(ENTITIES)

    @property
    def response_examples(self) -> list[Message]:
        return self._having(INTENT_RESPONSE_KEY)

    @property
    def number_of_examples_per_intent(self) -> Counter[str]:
        return Counter(example.get(INTENT) for example in self.intent_examples)

    @property
    def intents(self) -> set[str]:
        return set(self.number_of_examples_per_intent)

    @property
    def entities(self) -> set[str]:
        return {found["entity"] for e in self.entity_examples for found in e.get(ENTITIES)}

    def is_empty(self) -> bool:
        return not self.training_examples

    def filter_training_examples(self, condition: Callable[[Message], bool]) -> "TrainingData":
        kept = list(filter(condition, self.training_examples))
        return TrainingData(**{**vars(self), "training_examples": kept})

    def _having(self, key: str) -> list[Message]:
        return [example for example in self.training_examples if example.get(key)]


def _side_by_side(found: list[Features]) -> FeaturesPair:
    def join(kind: str) -> Features | None:
        if not (parts := [features for features in found if features.type == kind]):
            return None
        if parts[0].is_sparse():
            from scipy.sparse import hstack  # type: ignore[import-untyped]
        else:
            from numpy import hstack
        joined = hstack([features.features for features in parts])
        return Features(joined, kind, parts[0].attribute, [str(part.origin) for part in parts])

    return join(FEATURE_TYPE_SEQUENCE), join(FEATURE_TYPE_SENTENCE)
