"""A trained text classifier: it scores each label by a text's similarity to stored examples.

There are two heads. The quick one compares n-grams alone, and answers when its margin is wide. The
full one also compares the encoder's vectors.
"""

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from bothost.graph.nodes import Files
from bothost.jsonio import dumps, loads_as
from bothost_nlu.encoders.vectors import Vectors, unit_length
from bothost_nlu.intents.calibration import confidences
from bothost_nlu.intents.ngrams import NgramIndex

ARRAYS = ("ends", "rows", "centre", "vectors", "heads")

Encode = Callable[[Sequence[str]], Vectors]


def kernel_of(cosines: Vectors, steepness: float = 1) -> Vectors:
    """The kernel: 0 for unrelated texts, 1 for equal ones, and rising ever faster between."""
    scaled: Vectors = np.expm1(steepness * cosines) / math.expm1(steepness)
    return scaled


def blend(by_ngrams: Vectors, vector_cosines: Vectors, encoder_share: float) -> Vectors:
    return (1 - encoder_share) * by_ngrams + encoder_share * kernel_of(vector_cosines, 2)


class Tuning(Struct):
    """What training chose for this bot, from examples that it held out."""

    labels: list[str]
    encoder_share: float
    inverse_temperature: list[float] = field(name="sharpness")
    """Of each head's softmax."""
    early_exit_margin: float = field(name="sure_lead")
    """The margin over the runner-up from which the quick head answers alone."""


@dataclass
class TextModel:
    tuning: Tuning
    index: NgramIndex
    centre: Vectors
    """What all the bot's vectors have in common. It is taken off before they are compared."""
    vectors: Vectors
    heads: Vectors
    """The weights, by head, stored example and label."""

    def files(self) -> dict[str, bytes]:
        arrays: list[NDArray[Any]] = [self.index.ends, self.index.rows]
        arrays += [self.centre, self.vectors, self.heads]
        files = {"tuning.json": dumps(self.tuning), "ngrams.json": dumps(self.index.ngrams)}
        for name, array in zip(ARRAYS, arrays, strict=True):
            np.save(buffer := io.BytesIO(), array)
            files[f"{name}.npy"] = buffer.getvalue()
        return files

    @classmethod
    def load(cls, files: Files) -> "TextModel | None":
        if "tuning.json" not in files:
            return None
        ends, rows, centre, vectors, heads = (
            np.load(io.BytesIO(files[f"{name}.npy"]), allow_pickle=False) for name in ARRAYS
        )
        index = NgramIndex(loads_as(list[str], files["ngrams.json"]), ends, rows)
        return cls(loads_as(Tuning, files["tuning.json"]), index, centre, vectors, heads)

    def predict(self, ngrams: set[str]) -> "Prediction":
        return Prediction(self, kernel_of(self.index.cosines(ngrams)))


class Prediction:
    """The scores of one text. Texts are never stacked, so a batch cannot change the rounding."""

    def __init__(self, model: TextModel, by_ngrams: Vectors) -> None:
        self._model = model
        self._by_ngrams = by_ngrams
        self._score(0, by_ngrams)

    @property
    def needs_vector(self) -> bool:
        tuning = self._model.tuning
        if not tuning.encoder_share:
            return False
        best, *others = self._scores[self._order[:2]].tolist()
        return bool(best - max([0.0, *others]) < tuning.early_exit_margin)

    def refine(self, vector: Vectors) -> None:
        model = self._model
        cosines = model.vectors @ unit_length(vector - model.centre)
        self._score(1, blend(self._by_ngrams, cosines, model.tuning.encoder_share))

    def ranking(self, limit: int | None) -> list[tuple[str, float]]:
        tuning, best = self._model.tuning, self._order[:limit]
        shares = confidences(self._scores, tuning.inverse_temperature[self._head])[best]
        rounded = shares.astype(float).round(4).tolist()
        return [(tuning.labels[i], share) for i, share in zip(best.tolist(), rounded, strict=True)]

    def _score(self, head: int, similarities: Vectors) -> None:
        self._head = head
        self._scores: Vectors = similarities @ self._model.heads[head]
        self._order = (-self._scores).argsort(kind="stable")
