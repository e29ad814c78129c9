"""Accuracy, precision, recall and F1."""

from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from bothost_workbench.results import Classification, Extraction, Score

CONFIDENCE_RANGES = 20

Span = tuple[str, Hashable]
"""An entity's label, and whatever tells its place from all others."""


class Choice(NamedTuple):
    expected: str
    got: str
    confidence: float


def classification(choices: list[Choice]) -> Classification:
    right = Counter(choice.got for choice in choices if choice.got == choice.expected)
    expected = Counter(choice.expected for choice in choices)
    labels = _scores(right, expected, Counter(choice.got for choice in choices))
    confusion: dict[str, dict[str, int]] = {}
    for (wanted, got), count in sorted(Counter(choice[:2] for choice in choices).items()):
        confusion.setdefault(wanted, {})[got] = count
    histograms = {True: [0] * CONFIDENCE_RANGES, False: [0] * CONFIDENCE_RANGES}
    for choice in choices:
        bar = max(0, min(CONFIDENCE_RANGES - 1, int(choice.confidence * CONFIDENCE_RANGES)))
        histograms[choice.got == choice.expected][bar] += 1
    return Classification(
        total=len(choices),
        accuracy=right.total() / len(choices),
        macro_f1=sum(labels[label].f1 for label in expected) / len(expected),
        weighted_f1=sum(score.f1 * score.support for score in labels.values()) / len(choices),
        labels=labels,
        confusion=confusion,
        right_by_confidence=histograms[True],
        wrong_by_confidence=histograms[False],
    )


def extraction(expected: set[Span], got: set[Span]) -> Extraction:
    counts = [Counter(label for label, _ in spans) for spans in (expected & got, expected, got)]
    whole = _score(*(count.total() for count in counts))
    return Extraction(whole.precision, whole.recall, whole.f1, whole.support, _scores(*counts))


def _scores(right: Counter[str], expected: Counter[str], got: Counter[str]) -> dict[str, Score]:
    return {name: _score(right[name], expected[name], got[name]) for name in sorted(expected | got)}


def _score(right: int, expected: int, got: int) -> Score:
    return Score(
        right / (got or 1), right / (expected or 1), 2 * right / (expected + got), expected
    )
