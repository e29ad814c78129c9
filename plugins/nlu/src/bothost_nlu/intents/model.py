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
from bothost_nlu.intents.calibration import confidences, scope_by_meaning, scope_by_score
from bothost_nlu.intents.negation import Negation, Opposites
from bothost_nlu.intents.ngrams import NgramIndex, ngrams_of, with_words_replaced, words_of
from bothost_nlu.intents.spelling import IsWord, Speller
from bothost_nlu.intents.symbols import is_wordless, keys_of

ARRAYS = ("ends", "rows", "centre", "vectors", "heads")
FEW_WORDS = 5
OPPOSED_SCORE = 0.2
"""Too low to pass, yet the label may stay first, for a fallback to ask about."""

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
    judges_scope_by_meaning: bool = False
    """Only where the encoder leads, and not in a model of version 0.1."""


class Examples(Struct):
    """What is known of the examples beside their n-grams and vectors."""

    labels: list[int] = []
    """Of each stored example."""
    negated: list[int] = []
    negation: list[str] = []
    no_negation: list[str] = []
    wordless: dict[str, list[int]] | None = None
    """By `symbols.keys_of`, the labels of the examples that have no word."""


@dataclass
class TextModel:
    tuning: Tuning
    examples: Examples
    index: NgramIndex
    centre: Vectors
    """What all the bot's vectors have in common. It is taken off before they are compared."""
    vectors: Vectors
    heads: Vectors
    """The weights, by head, stored example and label."""

    def __post_init__(self) -> None:
        self._speller = Speller(self.index)
        self._negation = Negation(self.examples.negation, self.examples.no_negation)
        self._opposites = Opposites(self.index, self.examples.labels, self.examples.negated)

    def files(self) -> dict[str, bytes]:
        arrays: list[NDArray[Any]] = [self.index.ends, self.index.rows]
        arrays += [self.centre, self.vectors, self.heads]
        files = {"tuning.json": dumps(self.tuning), "ngrams.json": dumps(self.index.ngrams)}
        files["examples.json"] = dumps(self.examples)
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
        examples = loads_as(Examples, files.get("examples.json", b"{}"))
        return cls(loads_as(Tuning, files["tuning.json"]), examples, index, centre, vectors, heads)

    def predict(self, text: str, features: Sequence[str], is_word: IsWord) -> "Prediction":
        words = words_of(text)
        if is_wordless(words):
            return self._predict_wordless(words, features)
        prediction = self._predict(text, words, features)
        if len(words) > FEW_WORDS and prediction.is_sure:  # a typo is a small part of it
            return prediction
        negating = self._negation.first_words
        found = self._speller.corrections(words, is_word)
        if corrections := {typed: word for typed, word in found.items() if typed not in negating}:
            words = [corrections.get(word, word) for word in words]
            return self._predict(with_words_replaced(text, corrections), words, features)
        return prediction

    def _predict(self, text: str, words: list[str], features: Sequence[str]) -> "Prediction":
        cosines = self.index.cosines(ngrams_of(words, features))
        if clauses := self._negation.split(words):
            opposed = self._opposites.of_negated(cosines, *clauses, "?" in words)
        else:
            opposed = self._opposites.of_plain(cosines)
        return Prediction(self, text, kernel_of(cosines), opposed)

    def _predict_wordless(self, words: list[str], features: Sequence[str]) -> "Prediction":
        cosines = self.index.cosines(ngrams_of(words or [" "], features))
        prediction = Prediction(self, None, kernel_of(cosines), [])
        if (table := self.examples.wordless) is not None:
            keys = keys_of(words, features)
            if labels := next((table[key] for key in keys if key in table), None):
                counts = np.bincount(labels, minlength=len(self.tuning.labels))
                prediction.set_scores((counts / len(labels)).astype(np.float32))
            elif keys[0].isascii() and len(keys) == 1:  # :( is not half of :)
                prediction.set_scores(np.zeros(len(self.tuning.labels), np.float32))
        return prediction


class Prediction:
    """The scores of one text. Texts are never stacked, so a batch cannot change the rounding."""

    def __init__(
        self, model: TextModel, text: str | None, by_ngrams: Vectors, opposed: list[int]
    ) -> None:
        self.text = text
        """What the encoder should read: the text without its typos. None, if it has no words."""
        self._model, self._by_ngrams, self._opposed = model, by_ngrams, opposed
        self._score(0, by_ngrams)

    @property
    def is_sure(self) -> bool:
        best, *others = self._scores[self._order[:2]].tolist()
        lead: float = best - max([0.0, *others])
        return lead >= self._model.tuning.early_exit_margin and self._scope > 0

    @property
    def needs_vector(self) -> bool:
        return bool(self._model.tuning.encoder_share and self.text and not self.is_sure)

    def refine(self, vector: Vectors) -> None:
        model = self._model
        cosines = model.vectors @ unit_length(vector - model.centre)
        self._score(1, blend(self._by_ngrams, cosines, model.tuning.encoder_share))
        if model.tuning.judges_scope_by_meaning and not self._opposed:
            best, total = float(self._scores[self._order[0]]), float(self._scores.sum())
            self._scope = scope_by_meaning(best, total, float(cosines.max()), len(cosines))

    def ranking(self, limit: int | None) -> list[tuple[str, float]]:
        tuning, best = self._model.tuning, self._order[:limit]
        shares = confidences(self._scores, tuning.inverse_temperature[self._head], self._scope)
        rounded = shares[best].astype(float).round(4).tolist()
        return [(tuning.labels[i], share) for i, share in zip(best.tolist(), rounded, strict=True)]

    def set_scores(self, scores: Vectors) -> None:
        self._scores, self._order = scores, (-scores).argsort(kind="stable")
        self._scope = scope_by_score(float(scores[self._order[0]]), len(scores))

    def _score(self, head: int, similarities: Vectors) -> None:
        self._head = head
        scores = similarities @ self._model.heads[head]
        if self._opposed:
            scores[self._opposed] = scores[self._opposed].clip(max=OPPOSED_SCORE)
        self.set_scores(scores)
