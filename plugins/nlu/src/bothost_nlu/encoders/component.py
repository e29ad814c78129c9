"""The graph node that holds a bot's encoder. Classifiers ask it for the vectors they need."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from pydantic import Field, field_validator

from bothost import BotError, Component, Message
from bothost.documents import DocumentError
from bothost.graph.nodes import Files, TrainingData
from bothost.jsonio import dumps, loads
from bothost.parts import LenientSettings, Spec
from bothost.services import Embedder
from bothost_nlu.encoders.onnx import Encoding, OnnxEncoder, open_encoder
from bothost_nlu.encoders.sources import OnnxSettings, OnnxSource
from bothost_nlu.encoders.vectors import Unavailable, Vectors

SIZE = "size.json"
PROBE = ["hello"]
MAX_CHARACTERS = 1000
PAUSE_SECONDS = 10
SEVERAL_LANGUAGES = "mul"
"""The code that ISO 639 has for them."""
_SERVER_KEYS = {"apibase", "key", "timeout"}


class EncoderSettings(OnnxSettings, LenientSettings):
    # These settings are archived, so a key under a misspelt name must not be let through.
    model_config = {"extra": "forbid"}

    enabled: bool = True
    apibase: str | None = None
    key: str | None = None
    timeout: float = Field(10, gt=0)

    @field_validator("key")
    @classmethod
    def _is_variable(cls, key: str | None) -> str | None:
        if key and not (key.startswith("${") and key.endswith("}")):
            raise ValueError(
                "the pipeline is copied into the model. Put the key in an environment variable, "
                'and write key: "${ITS_NAME}".'
            )
        return key


class Encoder(Component):
    settings: EncoderSettings
    expands = frozenset({"apibase", "key"})
    gives = frozenset({"encoder"})

    def prepare(self) -> None:
        blueprint = self.context.blueprint
        language = SEVERAL_LANGUAGES if blueprint.has_non_english_examples else blueprint.language
        self._source = OnnxSource(self.settings, self.context.root, self.where, language)
        self._preferred = self._featurizers_model()
        self._local: OnnxEncoder | None = None
        self._failure_mark = self.context.state_folder / f"{self.name}.unavailable"
        self._just_failed = False
        self._loop: asyncio.AbstractEventLoop | None = None
        self._retry_at, self._failure = 0.0, ""
        if self.settings.enabled and self.settings.apibase:
            server = self.settings.model_dump(include=_SERVER_KEYS, exclude_none=True)
            server |= {"model": self._source.name, "retry_attempts": 0, "max_concurrent": 0}
            spec = Spec("openai-embeddings", server, self.where)
            self._endpoint: Embedder = self.context.connect("models", spec, self._source.name)
        configured = sum(spec.type == "Encoder" for spec in self.context.blueprint.pipeline)
        if configured == 1 and self.name != "Encoder":  # the default was added before it
            advice = "Move it above the classifiers and selectors."
            self.context.problems.warning(self.where, f"The Encoder comes too late. {advice}")

    def external_inputs(self) -> object:
        """Look outside only after a training that had to do without the encoder."""
        missing = self._just_failed or (self._failure_mark.exists() and not self._is_reachable())
        sources = filter(None, [self._source if self._is_onnx else None, self._preferred])
        return missing, [(source.name, source.stamp()) for source in sources]

    def check(self, data: TrainingData) -> None:
        if self._is_onnx:
            self._source.local_paths()

    def train(self, data: TrainingData) -> Files:
        if not self.settings.enabled:
            return {}
        self._just_failed = False
        try:
            files = self._read_files(data.report) if self._is_onnx else {}
            self._open(files)
            files[SIZE] = dumps(self._encode(PROBE).shape[1])
        except Unavailable as error:
            data.report(
                f"{error} Training goes on with n-grams alone, which understand fewer "
                "paraphrases. The next training tries again."
            )
            self._mark_failure()
            return {}
        if not self._just_failed:
            self._failure_mark.unlink(missing_ok=True)
        return files

    def load(self, files: Files) -> None:
        self.is_ready = SIZE in files
        if self.is_ready:
            self._size = loads(files[SIZE])
            self._open(files)
        elif self.settings.enabled:
            advice = f"The next training that can reach {self._source.name} adds it."
            self.context.problems.warning(None, f"The model has no encoder. {advice}")

    async def start(self) -> None:
        self._loop = asyncio.get_running_loop()

    def process(self, messages: list[Message]) -> None:
        """Nothing: a message is encoded only if a classifier turns out to need it."""

    @property
    def gives_states(self) -> bool:
        """Whether `read` gives each token's state. An endpoint gives none."""
        return self.is_ready and bool(self._local and self._local.gives_states)

    def is_word(self, word: str) -> bool:
        """Whether it is a common word. Without a vocabulary to ask, any may be."""
        return not self._local or self._local.is_word(word)

    def read(self, messages: Sequence[Message]) -> list[Encoding]:
        """A message is encoded once, whoever asks. It blocks, and may raise `Unavailable`."""
        if new := [message for message in messages if self.name not in message.scratch]:
            texts = [message.text for message in new]
            if self._local:
                encodings = self._local.read(texts)
            else:
                none = np.empty((0, self._size), np.float32)
                encodings = [Encoding(vector, none) for vector in self.encode(texts)]
            for message, encoding in zip(new, encodings, strict=True):
                message.scratch[self.name] = encoding
        return [message.scratch[self.name] for message in messages]

    def encode(self, texts: Sequence[str]) -> Vectors:
        """One row of unit length for each text. It blocks, and may raise `Unavailable`."""
        vectors = self._encode(texts)
        if vectors.shape[1] != self._size:
            advice = "Train again with: bothost train --force"
            raise Unavailable(f"{self._source.name} now gives vectors of another size. {advice}.")
        return vectors

    @property
    def _is_onnx(self) -> bool:
        return self.settings.enabled and not self.settings.apibase

    def _featurizers_model(self) -> OnnxSource | None:
        """What a `LanguageModelFeaturizer` names, unless this component names a model itself."""
        for spec in self.context.blueprint.pipeline:
            name = spec.type == "LanguageModelFeaturizer" and spec.settings.get("model_weights")
            if name and self._is_onnx and not self.settings.model:
                source = OnnxSource(OnnxSettings(model=str(name)), self.context.root, spec.where)
                with suppress(DocumentError):  # Rasa also takes folders that cannot be run here
                    source.local_paths()
                    return source
        return None

    def _read_files(self, report: Callable[[str], None]) -> dict[str, bytes]:
        def do_with(stand_in: OnnxSource, error: Unavailable) -> None:
            report(f"{error} {stand_in.name} stands in. The next training tries again.")
            self._mark_failure()

        if preferred := self._preferred:
            try:
                if preferred.is_sentence_model():
                    return preferred.read(report)
                cause = "is not published as a sentence-transformers model"
                report(f"{preferred.name} {cause}, so {self._source.name} stands in.")
            except Unavailable as error:
                do_with(self._source, error)
        try:
            return self._source.read(report)
        except Unavailable as error:
            if not (former := self._source.former_default()):
                raise
            do_with(former, error)
            return former.read(report)

    def _mark_failure(self) -> None:
        self._just_failed = True
        with suppress(OSError):  # without the mark, the next training tries again all the same
            self._failure_mark.parent.mkdir(parents=True, exist_ok=True)
            self._failure_mark.touch()

    def _open(self, files: Files) -> None:
        self._local = open_encoder(files, self.settings.pooling) if self._is_onnx else None

    def _encode(self, texts: Sequence[str]) -> Vectors:
        return self._local.encode(texts) if self._local else self._ask(texts)

    def _ask(self, texts: Sequence[str]) -> Vectors:
        """After a failure it fails at once for a while, so that turns do not each wait."""

        async def embed() -> Vectors:
            try:
                return await self._endpoint.embed([text[:MAX_CHARACTERS] for text in texts])
            finally:
                if self._loop is None:
                    await self.context.client.close()

        if time.monotonic() >= self._retry_at:
            try:
                if self._loop is None:  # training has no loop of its own
                    return asyncio.run(embed())
                return asyncio.run_coroutine_threadsafe(embed(), self._loop).result()
            except BotError as error:
                self._retry_at, self._failure = time.monotonic() + PAUSE_SECONDS, str(error)
        raise Unavailable(self._failure)

    def _is_reachable(self) -> bool:
        if not self.settings.apibase:
            return not self.settings.enabled or (self._preferred or self._source).is_reachable()
        try:
            self._ask(PROBE)
        except Unavailable:
            return False
        return True
