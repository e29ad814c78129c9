"""Train a `TextModel` by kernel ridge regression, which has a closed form.

Only a few thousand examples are stored, and all examples set their weights (Nyström's method), so
time grows in line with the data. The score that an example would get had it been left out has a
closed form too, so every choice is made on held-out scores without giving up an example.
"""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from bothost import BotError
from bothost.language import Language
from bothost_nlu.encoders.vectors import Vectors, unit_length
from bothost_nlu.intents.calibration import (
    Labels,
    best_inverse_temperature,
    blend_cost,
    early_exit_margin,
)
from bothost_nlu.intents.model import Encode, Examples, TextModel, Tuning, blend, kernel_of
from bothost_nlu.intents.negation import Negation
from bothost_nlu.intents.ngrams import NgramIndex, ngrams_of, words_of
from bothost_nlu.intents.symbols import is_wordless, keys_of

RIDGE = 0.03
MAX_LABELS = 6000
MAX_STORED = 3000
MAX_HELD_OUT = 1500
MAX_TRIAL = 800
CHUNK = 1000
ENCODER_SHARES = (0.8, 0.6, 0.3, 0.0)
UNRELATED_COSINE = 0.15


class Sample(NamedTuple):
    text: str
    label: str
    features: tuple[str, ...] = ()
    is_name: bool = False

    def ngrams(self) -> set[str]:
        return ngrams_of(words_of(self.text), self.features)


def fit(examples: Sequence[Sample], encode: Encode | None, language: Language) -> TextModel:
    if (count := len({example.label for example in examples})) > MAX_LABELS:
        raise BotError(
            f"A classifier can tell {MAX_LABELS:,} intents or responses apart, not {count:,}. "
            "Split them among retrieval intents, each with a ResponseSelector of its own."
        )
    samples = _stratified_shuffle(sorted({*examples, *_names_as_examples(examples)}))
    texts = [sample.text for sample in samples]
    vectors = encode(texts) if encode else np.empty((len(texts), 0), np.float32)
    centre = _centre(samples[:MAX_TRIAL], vectors[:MAX_TRIAL])
    vectors = unit_length(vectors - centre)
    vectors[[is_wordless(words_of(text)) for text in texts]] = 0
    share = _choose_encoder_share(samples, vectors) if encode else 0.0
    regression = _KernelRidge(samples, vectors if share else vectors[:, :0])
    heads, held_out = regression.solve([0.0, share] if share else [0.0])
    inverse_temperature = [
        best_inverse_temperature(scores, regression.truth) for scores in held_out
    ]
    margin = early_exit_margin(held_out[0], held_out[-1], regression.truth)
    tuning = Tuning(regression.labels, share, inverse_temperature, margin, share > 0.5)
    stored = regression.stored_vectors
    described = _describe(samples, len(stored), regression.targets.tolist(), language)
    return TextModel(tuning, described, regression.index, centre, stored, np.stack(heads))


def _describe(
    samples: list[Sample], stored: int, labels: list[int], language: Language
) -> Examples:
    phrases = language.words["negation"], language.words["no_negation"]
    negation = Negation(*phrases)
    texts = [words_of(sample.text) for sample in samples]
    negated = [row for row, words in enumerate(texts[:stored]) if negation.split(words)]
    wordless = defaultdict(list)
    for sample, words, label in zip(samples, texts, labels, strict=True):
        for key in keys_of(words, sample.features) if is_wordless(words) else ():
            wordless[key].append(label)
    return Examples(labels[:stored], negated, *phrases, wordless)


def _names_as_examples(examples: Sequence[Sample]) -> list[Sample]:
    """`checkBalance` says what its examples mean, unless it reads like another name or example."""
    texts = {}
    for label in {example.label for example in examples}:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label.rpartition("/")[2])
        texts[label] = " ".join(word for word in words_of(spaced) if word.isalpha())
    uses = Counter([*texts.values(), *(example.text.casefold() for example in examples), ""])
    return [Sample(text, label, is_name=True) for label, text in texts.items() if uses[text] == 1]


def _stratified_shuffle(samples: list[Sample]) -> list[Sample]:
    """Shuffle so that the labels take turns: any first part then covers them evenly."""
    random.Random(0).shuffle(samples)
    by_label = defaultdict(list)
    for sample in sorted(samples, key=lambda sample: sample.is_name):
        by_label[sample.label].append(sample)
    return [sample for turn in zip_longest(*by_label.values()) for sample in turn if sample]


def _centre(samples: list[Sample], vectors: Vectors) -> Vectors:
    """What to take off so that texts of different labels are no more alike than unrelated ones.

    To an encoder that does not know their language, all texts are alike, out-of-scope ones too.
    """
    labels = np.array([sample.label for sample in samples])
    across = (vectors @ vectors.T)[labels[:, None] != labels]
    mean: Vectors = vectors.mean(axis=0)
    if not across.size or across.mean() <= UNRELATED_COSINE:
        return np.zeros_like(mean)
    excess = float(across.mean() - UNRELATED_COSINE) / (1 - UNRELATED_COSINE)
    return mean * (1 - math.sqrt(max(1 - excess / float(mean @ mean), 0)))


def _choose_encoder_share(samples: list[Sample], vectors: Vectors) -> float:
    """The encoder's weight, by trial on a part of the data."""
    labels = set(list(dict.fromkeys(sample.label for sample in samples))[: MAX_TRIAL // 10])
    rows = [row for row, sample in enumerate(samples) if sample.label in labels][:MAX_TRIAL]
    trial = _KernelRidge([samples[row] for row in rows], vectors[rows])
    _, (by_vectors, *held_out) = trial.solve([1.0, *ENCODER_SHARES])
    right = [(scores.argmax(axis=1) == trial.truth).sum() for scores in (by_vectors, held_out[-1])]
    if right[0] < right[1] / 3:  # even noise would win a share, by damping the scores
        return 0.0
    costs = [
        blend_cost(scores, trial.truth, share)
        for share, scores in zip(ENCODER_SHARES, held_out, strict=True)
    ]
    return ENCODER_SHARES[costs.index(min(costs))]


class _KernelRidge:
    def __init__(self, samples: list[Sample], vectors: Vectors) -> None:
        self._samples, self._vectors = samples, vectors
        self.labels = sorted({sample.label for sample in samples})
        numbers = {label: number for number, label in enumerate(self.labels)}
        self.targets: Labels = np.array([numbers[sample.label] for sample in samples])
        self._size = min(len(samples), max(MAX_STORED, 3 * len(self.labels)), MAX_LABELS)
        self.index = NgramIndex.of([sample.ngrams() for sample in samples[: self._size]])
        self.stored_vectors = vectors[: self._size]
        examples = [row for row, sample in enumerate(samples) if not sample.is_name]
        self._held_out = random.Random(0).sample(examples, min(len(examples), MAX_HELD_OUT))
        self.truth: Labels = self.targets[self._held_out]

    def solve(self, shares: Sequence[float]) -> tuple[list[Vectors], list[Vectors]]:
        """For each share of the encoder: the weights, and the scores of the held-out examples."""
        size, count = self._size, len(self.labels)
        normal = np.zeros((len(shares), size, size))
        totals = np.zeros((len(shares), size, count))
        for start in range(0, len(self._samples), CHUNK):
            rows = range(start, min(start + CHUNK, len(self._samples)))
            wanted = self._one_hot(rows)
            for head, kernel in enumerate(self._kernels(rows, shares)):
                similarities = kernel.astype(float)
                normal[head] += similarities.T @ similarities
                normal[head, start : start + CHUNK] += RIDGE * similarities[: max(size - start, 0)]
                totals[head] += similarities.T @ wanted
        weights, scores = [], []
        wanted = self._one_hot(self._held_out)
        for head, kernel in enumerate(self._kernels(self._held_out, shares)):
            normal[head].flat[:: size + 1] += 1e-5  # two texts may have the same n-grams
            solved = np.linalg.solve(normal[head], np.hstack([totals[head], kernel.T]))
            leverage = np.einsum("ij,ji->i", kernel, solved[:, count:])[:, None]
            residuals = (wanted - kernel @ solved[:, :count]) / np.maximum(1 - leverage, 1e-3)
            weights.append(solved[:, :count].astype(np.float32))
            scores.append((wanted - residuals).astype(np.float32))
        return weights, scores

    def _one_hot(self, rows: Sequence[int]) -> Vectors:
        wanted = np.zeros((len(rows), len(self.labels)), np.float32)
        wanted[np.arange(len(rows)), self.targets[rows]] = 1
        return wanted

    def _kernels(self, rows: Sequence[int], shares: Sequence[float]) -> list[Vectors]:
        cosines = [self.index.cosines(self._samples[row].ngrams()) for row in rows]
        by_ngrams = kernel_of(np.stack(cosines))
        by_vectors = self._vectors[rows] @ self.stored_vectors.T
        return [blend(by_ngrams, by_vectors, share) if share else by_ngrams for share in shares]
