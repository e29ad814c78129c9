"""What Rasa builds a component with."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from bothost.jsonio import JsonObject


@dataclass
class Resource:
    name: str


@dataclass
class ExecutionContext:
    node_name: str | None = None
    model_id: str | None = None
    should_add_diagnostic_data: bool = False
    is_finetuning: bool = False


class ModelStorage:
    """One component's folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def write_to(self, resource: Resource) -> Iterator[Path]:
        (self._folder / resource.name).mkdir(exist_ok=True)
        yield self._folder / resource.name

    @contextmanager
    def read_from(self, resource: Resource) -> Iterator[Path]:
        if not (self._folder / resource.name).is_dir():
            raise ValueError(f"Nothing was stored for '{resource.name}'.")
        yield self._folder / resource.name


class GraphComponent:
    @classmethod
    def create(
        cls,
        config: JsonObject,
        model_storage: ModelStorage,
        resource: Resource,
        execution_context: ExecutionContext,
    ) -> Any:
        raise NotImplementedError(f"{cls.__name__} has no method 'create'.")

    @classmethod
    def load(
        cls,
        config: JsonObject,
        model_storage: ModelStorage,
        resource: Resource,
        execution_context: ExecutionContext,
        **kwargs: Any,
    ) -> Any:
        return cls.create(config, model_storage, resource, execution_context)

    @staticmethod
    def get_default_config() -> JsonObject:
        return {}

    @classmethod
    def required_components(cls) -> list[type]:
        return []

    @staticmethod
    def required_packages() -> list[str]:
        return []

    @staticmethod
    def supported_languages() -> list[str] | None:
        return None

    @staticmethod
    def not_supported_languages() -> list[str] | None:
        return None

    @classmethod
    def fingerprint_addon(cls, config: JsonObject) -> str | None:
        return None


class DefaultV1Recipe:
    class ComponentType(Enum):
        MESSAGE_TOKENIZER = 0
        MESSAGE_FEATURIZER = 1
        INTENT_CLASSIFIER = 2
        ENTITY_EXTRACTOR = 3
        POLICY_WITHOUT_END_TO_END_SUPPORT = 4
        POLICY_WITH_END_TO_END_SUPPORT = 5
        MODEL_LOADER = 6

    @classmethod
    def register(
        cls, component_types: Any, is_trainable: bool, model_from: str | None = None
    ) -> Callable[[type], type]:
        is_one = isinstance(component_types, cls.ComponentType)
        types = {component_types} if is_one else set(component_types)

        def decorate(component: type) -> type:
            component.bothost_registration = Registration(types, is_trainable)  # type: ignore[attr-defined]
            return component

        return decorate


@dataclass
class Registration:
    types: set[DefaultV1Recipe.ComponentType]
    is_trainable: bool
