"""Entities from a pretrained spaCy model, where spaCy is installed."""

from importlib import import_module
from importlib.util import find_spec

from bothost import BotError, Component, Message
from bothost.graph.nodes import Files, TrainingData
from bothost.parts import LenientSettings
from bothost_nlu.entities.found import add_entities, entity_at
from bothost_nlu.entities.pieces import can_be_tagged


class SpacySettings(LenientSettings):
    model: str = "en_core_web_md"


class SpacyNLP(Component):
    """Names the model. The extractor loads it, as nothing else uses it."""

    settings: SpacySettings
    gives = frozenset({"spacy"})

    def prepare(self) -> None:
        note = "only SpacyEntityExtractor loads its model. For intents, the Encoder stands in."
        self.context.problems.note(self.where, f"{self.name}: {note}")

    def process(self, messages: list[Message]) -> None:
        pass

    def locate(self) -> str | None:
        name = self.settings.model
        if find_spec("spacy") is None:
            return None
        if (folder := self.context.root / name).is_dir():
            return str(folder)
        return name if name.isidentifier() and find_spec(name) else None

    def advice(self) -> str:
        download = f"python -m spacy download {self.settings.model}"
        return f"Run: pip install 'spacy>=3.7,<4' && {download}"


class ExtractorSettings(LenientSettings):
    dimensions: list[str] | None = None


class SpacyEntityExtractor(Component):
    settings: ExtractorSettings
    needs = frozenset({"spacy"})
    gives = frozenset({"entities"})
    suppliers = {"spacy": "SpacyNLP"}

    @property
    def _source(self) -> SpacyNLP:
        return next(node for node in reversed(self.upstream) if isinstance(node, SpacyNLP))

    def external_inputs(self) -> object:
        return self._source.locate() is not None

    def check(self, data: TrainingData) -> None:
        if not self._source.locate():
            self._warn()

    def train(self, data: TrainingData) -> Files:
        return {"in-effect": b""} if self._source.locate() else {}

    def load(self, files: Files) -> None:
        self._model = None
        if "in-effect" not in files:
            self._warn()
        elif location := self._source.locate():
            try:
                self._model = import_module("spacy").load(location)
            except (OSError, ValueError) as error:
                raise BotError(f"spaCy cannot load '{location}': {error}") from error
        else:
            raise BotError(f"The bot was trained with spaCy's model. {self._source.advice()}")

    def process(self, messages: list[Message]) -> None:
        if self._model is None:
            return
        wanted = self.settings.dimensions
        messages = [message for message in messages if can_be_tagged(message.text, self.name)]
        for message, doc in zip(messages, self._model.pipe(m.text for m in messages), strict=True):
            spans = [
                (e.label_, (e.start_char, e.end_char))
                for e in doc.ents
                if not wanted or e.label_ in wanted
            ]
            found = (entity_at(message.text, *span, "SpacyEntityExtractor") for span in spans)
            add_entities(message, (entity | {"confidence": None} for entity in found))

    def _warn(self) -> None:
        self.context.problems.warning(
            self.where,
            f"{self.name} is not in effect, as spaCy or its model is not installed. Entities that "
            f"the examples annotate are still learnt. {self._source.advice()}",
        )
