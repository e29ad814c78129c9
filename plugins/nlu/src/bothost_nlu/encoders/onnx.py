"""Run a sentence encoder or a cross-encoder with ONNX Runtime."""

import hashlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from bothost import BotError
from bothost.graph.nodes import Files
from bothost.jsonio import loads_as
from bothost_nlu.encoders.files import EMBEDDINGS, MODEL, TOKENIZER, USAGE, Usage
from bothost_nlu.encoders.subwords import Span, Subwords
from bothost_nlu.encoders.vectors import Vectors, unit_length

MANY_TEXTS = 100

T = TypeVar("T")

_in_use: "WeakValueDictionary[tuple[object, ...], OnnxEncoder]" = WeakValueDictionary()


def open_encoder(files: Files, pooling: str | None = None) -> "OnnxEncoder":
    """Intents, knowledge and the next model share one copy of the same weights."""
    hashes = (hashlib.sha256(files[name]).digest() for name in (MODEL, TOKENIZER))
    key = pooling == "cls", files.get(USAGE), *hashes
    encoder = _in_use[key] = _in_use.get(key) or OnnxEncoder(files, pooling)
    return encoder


@dataclass
class Encoding:
    """What one run of an encoder says of a text."""

    vector: Vectors
    """Of unit length."""
    states: Vectors
    """A row for each token, markers such as [CLS] included. None, if the model gives none."""
    _find_spans: Callable[[], list[Span]] = list
    _is_middle_layer: bool = False

    @cached_property
    def features(self) -> Vectors:
        """For a classifier: the vector, and the middle layer's mean, which keeps more wording."""
        if not self._is_middle_layer:
            return self.vector
        middle = unit_length(self.states[1:].sum(axis=0))
        return np.concatenate([self.vector * 0.6**0.5, middle * 0.4**0.5])

    @cached_property
    def spans(self) -> list[Span]:
        """For each row of `states`, its start and end in the text. A marker has (0, 0)."""
        return self._find_spans()


class OnnxEncoder:
    def __init__(self, files: Files, pooling: str | None) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is on by default, and read once
        import onnxruntime  # type: ignore[import-untyped]

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # it would keep what the longest text needed
        try:
            self.usage = loads_as(Usage, files.get(USAGE, b"{}"))
            self._subwords = Subwords(files, self.usage.max_tokens)
            self._session = onnxruntime.InferenceSession(
                files[MODEL], options, providers=["CPUExecutionProvider"]
            )
            self._session.disable_fallback()
            self._session._model_bytes = None  # a copy of the weights, kept only for that fallback
            self._inputs = {given.name: given.shape for given in self._session.get_inputs()}
            if EMBEDDINGS in files:
                size = self._inputs["word_vectors"][-1]
                self._embeddings = np.frombuffer(files[EMBEDDINGS], np.int8).reshape(-1, size)
            first, *others = [output.name for output in self._session.get_outputs()]
            self._outputs = [first, *{"sentence_embedding"}.intersection(others)]
            self.is_classifier = "logits" in (first, *others)
            # For a model that does no pooling of its own. Intents are told apart better
            # without the opening marker.
            self._pooled = (
                slice(1) if pooling == "cls" else slice(len(self._subwords.opening), None)
            )
            probe = self._read("hello", "")
            self._size, self.gives_states = len(probe.vector), bool(len(probe.states))
        except Exception as error:  # ONNX Runtime's errors have no common base
            raise BotError(f"The encoder's files are not a usable text model: {error}") from error

    def encode(self, texts: Sequence[str], as_documents: bool = False) -> Vectors:
        """One row of unit length for each text."""
        prefix = self.usage.document_prefix if as_documents else self.usage.query_prefix
        vectors = _map(lambda text: self._read(text, prefix).vector, texts)
        return np.array(vectors, np.float32).reshape(len(texts), self._size)

    def read(self, texts: Sequence[str]) -> list[Encoding]:
        return _map(lambda text: self._read(text, self.usage.query_prefix), texts)

    def is_word(self, word: str) -> bool:
        """A common word is one token."""
        return len(self._subwords.split(word)) == 1

    def score_pairs(self, query: str, texts: Sequence[str]) -> Vectors:
        """A cross-encoder's logits: a row for each text, and a column for each of its classes."""
        pair = self._subwords.pair
        return np.array(_map(lambda text: self._run(["logits"], *pair(query, text))[0], texts))

    def _read(self, text: str, prefix: str) -> Encoding:
        whole = prefix + text
        ids = self._subwords.ids(whole.lower() if self.usage.lower_case else whole) or [0]
        outputs = self._run(self._outputs, ids, [0] * len(ids))
        states, last = outputs[0], outputs[-1]
        vector = unit_length(last[self._pooled].sum(axis=0) if last.ndim == 2 else last)
        if states.ndim == 1:
            return Encoding(vector, np.empty((0, len(vector)), np.float32))

        def find_spans() -> list[Span]:
            spans, skip = self._subwords.spans(whole, ids), len(prefix)
            return [(max(start - skip, 0), max(end - skip, 0)) for start, end in spans]

        return Encoding(vector, states, find_spans, self._outputs[0] == "token_states")

    def _run(self, wanted: list[str], ids: list[int], types: list[int]) -> list[Vectors]:
        # One text a run: a quantised model scales a batch as a whole, so its texts would colour
        # each other, and on a CPU a batch is hardly faster.
        feed: dict[str, NDArray[np.integer]] = {
            "input_ids": np.array([ids], np.int64),
            "token_type_ids": np.array([types], np.int64),
        }
        if "word_vectors" in self._inputs:
            feed["word_vectors"] = self._embeddings[feed["input_ids"]]
        else:
            feed["attention_mask"] = np.ones_like(feed["input_ids"])
        outputs = self._session.run(wanted, {name: feed[name] for name in self._inputs})
        return [output[0] for output in outputs]


def _map(function: Callable[[str], T], texts: Sequence[str]) -> list[T]:
    if len(texts) <= MANY_TEXTS:
        return list(map(function, texts))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(function, texts))
