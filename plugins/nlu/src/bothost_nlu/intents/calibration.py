"""From scores to confidences, and the choices that are made on held-out scores.

A score is near 1 for a text that is just like a label's examples, and near 0 for an unrelated one.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from bothost_nlu.encoders.vectors import Vectors

Labels = NDArray[np.intp]

USUAL_SHARPNESS = 14.0
SCOPE_STEEPNESS = 24
MIN_SURE_LEAD = 0.2
TOLERATED_LOSS = 0.001


def confidences(scores: Vectors, sharpness: float) -> Vectors:
    """Each label's probability. What is missing to 1 is the chance that no label fits."""
    best = float(scores.max())
    odds: Vectors = np.exp(sharpness * (scores - best))
    in_scope = 0.5 + 0.5 * math.tanh(SCOPE_STEEPNESS / 2 * (best - scope_edge(len(scores))))
    odds *= in_scope / float(odds.sum())
    return odds


@cache
def scope_edge(label_count: int) -> float:
    """The best score at which a text is as likely out of scope as in.

    The more labels there are, the higher the best of them scores by chance.
    """
    return float(np.interp(math.log(label_count), np.log([30, 150]), [0.28, 0.34]))


def error(scores: Vectors, truth: Labels, sharpness: float = USUAL_SHARPNESS) -> float:
    """The mean Brier score. Unlike log loss, it is not ruled by a few mislabelled examples."""
    shares = np.exp(sharpness * (scores - scores.max(axis=1, keepdims=True)))
    shares /= shares.sum(axis=1, keepdims=True)
    shares[np.arange(len(truth)), truth] -= 1
    return float(np.square(shares).sum() / max(len(truth), 1))


def best_sharpness(scores: Vectors, truth: Labels) -> float:
    """Few examples say little, so they move it little from the usual."""

    def cost(sharpness: float) -> float:
        distance = math.log(sharpness / USUAL_SHARPNESS)
        return error(scores, truth, sharpness) * len(truth) + 8 * distance**2

    return min((8.0, 10.0, 12.0, USUAL_SHARPNESS, 17.0, 20.0), key=cost)


def blend_cost(scores: Vectors, truth: Labels, encoder_share: float) -> float:
    """Misfit decides where every blend gets all right, and few examples favour a modest share."""
    misfit = float(np.square(scores - np.eye(scores.shape[1])[truth]).sum())
    doubt = 4 * (encoder_share - 0.35) ** 2
    return error(scores, truth) + (misfit / 5 + doubt) / max(len(truth), 1)


def sure_lead(quick: Vectors, full: Vectors, truth: Labels) -> float:
    """The smallest lead of the quick head above which the full one would put next to none right."""
    floor = np.zeros((len(quick), 1), np.float32)
    runner_up, best = np.sort(np.hstack([quick, floor]))[:, -2:].T
    lost = (quick.argmax(axis=1) != truth) & (full.argmax(axis=1) == truth)
    leads = np.sort((best - runner_up)[lost])[::-1]
    tolerated = 1 + int(TOLERATED_LOSS * len(truth))
    # With few held-out examples, that none is lost proves little.
    least = MIN_SURE_LEAD + 0.6 / (1 + len(truth) / 20)
    return max([least, *leads[tolerated:].tolist()])
