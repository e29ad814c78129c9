"""A `GraphComponent` as a step of bothost's pipeline."""

import inspect
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

from pydantic import model_validator

from bothost import BotError, Component, Message
from bothost.documents import expand_variables
from bothost.graph.nodes import Files, TrainingData
from bothost.jsonio import JsonObject
from bothost.parts import LenientSettings
from bothost.training_data import NluData
from bothost_rasa.custom import messages as convert
from bothost_rasa.custom.classes import file_hash, load_class, own_file, own_files, reporting
from bothost_rasa.custom.counts import FEATURIZER, CountedMessage
from bothost_rasa.custom.signatures import Signer
from bothost_rasa.provided.components import Featurizer
from bothost_rasa.provided.finder import PORTING
from bothost_rasa.provided.graph import (
    DefaultV1Recipe,
    ExecutionContext,
    GraphComponent,
    ModelStorage,
    Resource,
)
from bothost_rasa.provided.messages import Message as RasaMessage

_Type = DefaultV1Recipe.ComponentType
# All that learns needs `features`, so it is trained on what these two kinds make of the examples.
_GIVES = {
    _Type.MESSAGE_TOKENIZER: {"tokens", "features"},
    _Type.MESSAGE_FEATURIZER: {"features"},
    _Type.INTENT_CLASSIFIER: {"intent"},
    _Type.ENTITY_EXTRACTOR: {"entities"},
}


class ComponentSettings(LenientSettings):
    config: JsonObject

    @model_validator(mode="before")
    @classmethod
    def _take_all(cls, given: Any) -> Any:
        return {"config": given}


class _AllKeys(frozenset[str]):
    def __contains__(self, key: object) -> bool:
        return True


class CustomComponent(Component):
    settings: ComponentSettings
    path: ClassVar[str]
    expands = _AllKeys()

    def prepare(self) -> None:
        self._module = self.path.rpartition(".")[0]
        self._check_is_own()
        self._class = load_class(self.context, self.path, GraphComponent)
        if not (registration := getattr(self._class, "bothost_registration", None)):
            raise BotError(f"'{self.path}' needs the decorator @DefaultV1Recipe.register.")
        self.gives = {given for kind in registration.types for given in _GIVES.get(kind, ())}
        self._is_trainable: bool = registration.is_trainable and bool(self.gives)
        if not self.gives:
            kinds = ", ".join(kind.name for kind in _GIVES)
            advice = f"To run it, register it as one of {kinds}."
            self.context.problems.warning(
                self.where, f"{self.name} never runs, as in Rasa. {advice}"
            )
            return
        for method in ("process", "train") if self._is_trainable else ("process",):
            self._check_takes_one_argument(method)
        self.needs = {"tokens", "features", *(["nlu"] if self._is_trainable else [])}
        has_counts = any(spec.type == FEATURIZER for spec in self.context.blueprint.pipeline)
        self._kind = CountedMessage if has_counts else RasaMessage
        self._signer = Signer(self.context.state_folder, self.path)
        if issubclass(self._class, Featurizer):
            message = f"{self.name}: only your own components read its features. {PORTING}"
            self.context.problems.warning(self.where, message)

    @property
    def trains(self) -> bool:
        return self._is_trainable

    def external_inputs(self) -> object:
        if not self.gives:
            return None
        files = own_files(self.context.root, self._module)
        code = {name: file_hash(file) for name, file in sorted(files.items())}
        with reporting(self.context.root, f"{self.name} cannot be trained"):
            config = self._config()
            more = self._class.fingerprint_addon(config)
        key = self._signer.key_id if self.trains else None
        given = expand_variables(self.settings.config, self.where)
        return [self.name, code, given, more, key, self._kind.__name__]

    def train(self, data: TrainingData) -> Files:
        examples = convert.training_data(data.messages(), data.nlu, self._kind)
        with TemporaryDirectory() as name:
            folder = Path(name)
            with reporting(self.context.root, f"{self.name} cannot be trained"):
                self._build(self._class.create, folder).train(examples)
            files = sorted(filter(Path.is_file, folder.rglob("*")))
            return self._signer.sign(
                {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
            )

    def load(self, files: Files) -> None:
        if not self.gives:
            return
        files = self._signer.verify(files)
        self._folder = TemporaryDirectory()  # it lasts, since a component may read it late
        for name, content in files.items():
            path = Path(self._folder.name, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        with reporting(self.context.root, f"{self.name} cannot be loaded"):
            self._component = self._build(self._class.load, Path(self._folder.name))

    def process(self, messages: list[Message]) -> None:
        if not self.gives:
            return None
        if messages and messages[0].example:
            return self._process_examples(messages)
        for message in messages:  # Rasa gives one at a time, and some components rely on it
            seen = [convert.to_rasa(message, self._kind)]
            convert.update(message, (self._component.process(seen) or seen)[0])
        return None

    def _process_examples(self, messages: list[Message]) -> None:
        if not hasattr(self._component, "process_training_data"):
            return
        data = convert.training_data(messages, NluData(), self._kind)
        before = list(data.training_examples)
        with reporting(self.context.root, f"{self.name} cannot process the examples"):
            data = self._component.process_training_data(data) or data
            convert.update_examples(messages, before, data.training_examples)

    def _config(self) -> JsonObject:
        config = self._class.get_default_config()
        for key, value in expand_variables(self.settings.config, self.where).items():
            is_nested = isinstance(value, dict) and isinstance(config.get(key), dict)
            config = {**config, key: {**config[key], **value} if is_nested else value}
        return dict(config)

    def _build(self, make: Any, folder: Path) -> Any:
        return make(
            self._config(), ModelStorage(folder), Resource(self.name), ExecutionContext(self.name)
        )

    def _check_is_own(self) -> None:
        """A model archive names components too, and must not be able to import just any module."""
        root, package = self.context.root, self._module.partition(".")[0]
        if not own_file(root, self._module):
            advice = "If it is installed, import the class in a file there, and name that file."
            raise BotError(f"The bot's folder has no module '{self._module}'. {advice} {PORTING}")
        # A folder with no __init__.py gives way to any installed package of its name.
        rival = PathFinder.find_spec(package)
        if not own_file(root, package) and rival and rival.origin:
            raise BotError(f"'{package}' is the name of an installed package. Rename yours.")

    def _check_takes_one_argument(self, method: str) -> None:
        if not callable(function := getattr(self._class, method, None)):
            raise BotError(f"'{self.path}' has no method '{method}'. {PORTING}")
        parameters = list(inspect.signature(function).parameters.values())[2:]
        for p in parameters:
            if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD:
                raise BotError(
                    f"{self.path}.{method} takes '{p.name}', which bothost does not provide. "
                    + PORTING
                )


@cache
def component_class(path: str) -> type[CustomComponent]:
    return type(path, (CustomComponent,), {"path": path, "__module__": __name__})
