"""The base classes of Rasa's featurizers, classifiers and extractors."""

from collections.abc import Container
from typing import Any, Generic, TypeVar

from bothost.jsonio import JsonObject
from bothost_rasa.provided.constants import (
    EXTRACTOR,
    FEATURE_TYPE_SENTENCE,
    FEATURE_TYPE_SEQUENCE,
    FEATURIZER_CLASS_ALIAS,
)
from bothost_rasa.provided.exceptions import InvalidConfigException
from bothost_rasa.provided.messages import Features, Message

FeatureType = TypeVar("FeatureType")


class IntentClassifier:
    pass


class EntityExtractorMixin:
    @property
    def name(self) -> str:
        return type(self).__name__

    def add_extractor_name(self, entities: list[JsonObject]) -> list[JsonObject]:
        for entity in entities:
            entity[EXTRACTOR] = self.name
        return entities

    def add_processor_name(self, entity: JsonObject) -> JsonObject:
        entity.setdefault("processors", []).append(self.name)
        return entity

    @staticmethod
    def filter_irrelevant_entities(
        extracted: list[JsonObject], requested_dimensions: Container[str] | None
    ) -> list[JsonObject]:
        wanted = requested_dimensions
        return [entity for entity in extracted if not wanted or entity["entity"] in wanted]

    def filter_trainable_entities(self, entity_examples: list[Message]) -> list[Message]:
        """Training files do not say which extractor an entity is for, so all are kept."""
        return list(entity_examples)


class Featurizer(Generic[FeatureType]):
    def __init__(self, name: str, config: JsonObject) -> None:
        self.validate_config(config)
        self._config = config
        self._identifier = config.get(FEATURIZER_CLASS_ALIAS) or name

    @staticmethod
    def get_default_config() -> JsonObject:
        return {FEATURIZER_CLASS_ALIAS: None}

    @classmethod
    def validate_config(cls, config: JsonObject) -> None:
        pass

    def add_features_to_message(
        self, sequence: Any, sentence: Any, attribute: str, message: Message
    ) -> None:
        for kind, matrix in [(FEATURE_TYPE_SEQUENCE, sequence), (FEATURE_TYPE_SENTENCE, sentence)]:
            if matrix is not None:
                message.add_features(Features(matrix, kind, attribute, self._identifier))


class SparseFeaturizer(Featurizer[Any]):
    pass


class DenseFeaturizer(Featurizer[Any]):
    @staticmethod
    def aggregate_sequence_features(
        dense_sequence_features: Any, pooling_operation: str, only_non_zero_vectors: bool = True
    ) -> Any:
        if pooling_operation not in ("mean", "max"):
            raise InvalidConfigException("The pooling should be 'mean' or 'max'.")
        rows = dense_sequence_features
        if only_non_zero_vectors and rows.any():
            rows = rows[rows.any(axis=1)]
        return getattr(rows, pooling_operation)(axis=0, keepdims=True)
