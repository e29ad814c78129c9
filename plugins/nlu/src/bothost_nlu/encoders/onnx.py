"""Run a sentence encoder with ONNX Runtime."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakValueDictionary

import numpy as np

from bothost import BotError
from bothost.graph.nodes import Files
from bothost_nlu.encoders.sources import MODEL, TOKENIZER
from bothost_nlu.encoders.vectors import Vectors, unit_length

MAX_TOKENS = 256
MANY_TEXTS = 100

_in_use: "WeakValueDictionary[tuple[object, ...], OnnxEncoder]" = WeakValueDictionary()


def open_encoder(files: Files, pooling: str) -> "OnnxEncoder":
    """Intents, knowledge and the next model share one copy of the same weights."""
    key = pooling, *(hashlib.sha256(files[name]).digest() for name in (MODEL, TOKENIZER))
    encoder = _in_use[key] = _in_use.get(key) or OnnxEncoder(files, pooling)
    return encoder


class OnnxEncoder:
    def __init__(self, files: Files, pooling: str) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is on by default, and read once
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # it would keep what the longest text needed
        try:
            tokenizer = Tokenizer.from_str(files[TOKENIZER].decode())
            tokenizer.padding = None
            tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                files[MODEL], options, providers=["CPUExecutionProvider"]
            )
            self._session.disable_fallback()
            self._session._model_bytes = None  # a copy of the weights, kept only for that fallback
            self._inputs = [given.name for given in self._session.get_inputs()]
            outputs = [output.name for output in self._session.get_outputs()]
            self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
            self._pooled = slice(1) if pooling == "cls" else slice(self._leading_markers(), None)
            self._size = len(self._encode("hello"))
        except Exception as error:  # ONNX Runtime's errors have no common base
            raise BotError(f"The encoder's files are not a usable text model: {error}") from error

    def encode(self, texts: Sequence[str]) -> Vectors:
        vectors = np.empty((len(texts), self._size), np.float32)
        threads = min(os.cpu_count() or 1, 8) if len(texts) > MANY_TEXTS else 1

        def fill(first: int) -> None:
            for row in range(first, len(texts), threads):
                vectors[row] = self._encode(texts[row])

        if threads == 1:
            fill(0)
        else:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(fill, range(threads)))
        return unit_length(vectors)

    def _leading_markers(self) -> int:
        """1 if texts open with a marker such as [CLS]. Intents are told apart better without it."""
        return int(self._tokenizer.encode("").ids[:1] == self._tokenizer.encode("a").ids[:1])

    def _encode(self, text: str) -> Vectors:
        # One text a run: a quantised model scales a batch as a whole, so its texts would colour
        # each other, and on a CPU a batch is hardly faster.
        ids = np.array([self._tokenizer.encode(text).ids or [0]], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        feed["token_type_ids"] = np.zeros_like(ids)
        [[states]] = self._session.run([self._output], {name: feed[name] for name in self._inputs})
        vector: Vectors = states[self._pooled].sum(axis=0) if states.ndim == 2 else states
        return vector
