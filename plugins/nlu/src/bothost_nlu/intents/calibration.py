"""From scores to confidences, and the choices that are made on held-out scores.

A score is near 1 for a text that is just like a label's examples, and near 0 for an unrelated one.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from bothost_nlu.encoders.vectors import Vectors

Labels = NDArray[np.intp]

DEFAULT_INVERSE_TEMPERATURE = 22.0
SCOPE_STEEPNESS = 24
MIN_EARLY_EXIT_MARGIN = 0.13
TOLERATED_LOSS = 0.001


def confidences(scores: Vectors, inverse_temperature: float, scope: float) -> Vectors:
    """Each label's probability. What is missing to 1 is the chance that no label fits.

    `scope` is the log odds that one does.
    """
    odds: Vectors = np.exp(inverse_temperature * (scores - scores.max()))
    odds *= (0.5 + 0.5 * math.tanh(scope / 2)) / float(odds.sum())
    return odds


def scope_by_score(best: float, label_count: int) -> float:
    """The log odds that a text is in scope, from its best score alone."""
    return SCOPE_STEEPNESS * (best - _score_by_chance(label_count))


def scope_by_meaning(best: float, total: float, nearest: float, example_count: int) -> float:
    """The same, with the sum of all scores and the cosine of the nearest example's vector.

    A text that lies between two labels scores low for each, but high on these. The weights are
    from a logistic regression over twenty bots of 25 to 2,500 examples.
    """
    return 27 * best + 15 * total + 18 * nearest - _evidence_by_chance(example_count)


@cache
def _score_by_chance(label_count: int) -> float:
    """The more labels there are, the higher the best of them scores."""
    return float(np.interp(math.log(label_count), np.log([30, 150]), [0.28, 0.34]))


@cache
def _evidence_by_chance(example_count: int) -> float:
    counts, evidence = [10, 150, 800, 1600], [24.0, 26.4, 29.6, 33.3]
    return float(np.interp(math.log(example_count), np.log(counts), evidence))


def brier_score(scores: Vectors, truth: Labels, inverse_temperature: float) -> float:
    """The mean Brier score. Unlike log loss, it is not ruled by a few mislabelled examples."""
    shares = np.exp(inverse_temperature * (scores - scores.max(axis=1, keepdims=True)))
    shares /= shares.sum(axis=1, keepdims=True)
    shares[np.arange(len(truth)), truth] -= 1
    return float(np.square(shares).sum() / max(len(truth), 1))


def best_inverse_temperature(scores: Vectors, truth: Labels) -> float:
    """Few examples say little, so they move it little from the default."""

    def cost(inverse_temperature: float) -> float:
        distance = math.log(inverse_temperature / DEFAULT_INVERSE_TEMPERATURE)
        return brier_score(scores, truth, inverse_temperature) * len(truth) + 8 * distance**2

    return min((18.0, DEFAULT_INVERSE_TEMPERATURE, 26.0, 30.0), key=cost)


def blend_cost(scores: Vectors, truth: Labels, encoder_share: float) -> float:
    """Squared error breaks ties between faultless blends. Few examples favour the usual share."""
    squared_error = float(np.square(scores - np.eye(scores.shape[1])[truth]).sum())
    prior = 8 * (encoder_share - 0.6) ** 2
    return brier_score(scores, truth, 14) + (squared_error / 5 + prior) / max(len(truth), 1)


def early_exit_margin(quick: Vectors, full: Vectors, truth: Labels) -> float:
    """The margin of the quick head above which the full one corrects almost nothing."""
    floor = np.zeros((len(quick), 1), np.float32)
    runner_up, best = np.sort(np.hstack([quick, floor]))[:, -2:].T
    lost = (quick.argmax(axis=1) != truth) & (full.argmax(axis=1) == truth)
    margins = np.sort((best - runner_up)[lost])[::-1]
    tolerated = 1 + int(TOLERATED_LOSS * len(truth))
    # With few held-out examples, that none is lost proves little.
    least = MIN_EARLY_EXIT_MARGIN + 0.6 / (1 + len(truth) / 20)
    return max([least, *margins[tolerated:].tolist()])
