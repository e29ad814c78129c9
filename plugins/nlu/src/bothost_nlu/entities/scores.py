"""Score each label for each piece of a text, by kernel ridge regression on the encoder's states.

The scores are features of the CRF. Those that it trains on are computed with their own example left
out, so it learns how far to trust them on new text.
"""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bothost_nlu.encoders.onnx import Encoding
from bothost_nlu.encoders.vectors import Vectors, unit_length
from bothost_nlu.entities.crf_model import Features
from bothost_nlu.entities.features import OUTSIDE, Pieces

MAX_STORED = 1500
"""Pieces that are compared with. All the others still set the weights (Nyström's method)."""
RIDGE = 0.03
NEIGHBOUR_WEIGHT = 0.5
OTHER_INTENT_WEIGHT = 0.5
MIN_SCORE = 0.02
FEATURE_SCALE = 4
"""The CRF penalises large weights, so it leans more on a feature with larger values."""


class EncodedExample(NamedTuple):
    states: Vectors
    labels: list[str]
    intent: str


class HeldOutScores(NamedTuple):
    with_intent: Features
    without_intent: Features


def piece_states(pieces: Pieces, encoding: Encoding) -> Vectors:
    """The mean state of each piece's tokens, up to the last piece that the encoder read."""
    cells = [
        (piece, token)
        for token, span in enumerate(encoding.spans)
        if span[0] < span[1]
        for piece in pieces.covering(span)
    ]
    shares = np.zeros((max(cells, default=(-1,))[0] + 1, len(encoding.states)), np.float32)
    for cell in cells:
        shares[cell] = 1
    states: Vectors = shares / np.maximum(shares.sum(axis=1, keepdims=True), 1) @ encoding.states
    return states


@dataclass
class PieceScorer:
    labels: NDArray[np.str_]
    centre: Vectors
    stored: Vectors
    intents: NDArray[np.str_]
    """Of the stored pieces. Those of another intent than a message's count less."""
    weights: Vectors

    @classmethod
    def fit(cls, examples: Sequence[EncodedExample]) -> tuple["PieceScorer", list[HeldOutScores]]:
        centre = np.vstack([example.states for example in examples]).mean(axis=0)
        windows = np.vstack([_windows(example.states, centre) for example in examples])
        labels, targets = np.unique([x for e in examples for x in e.labels], return_inverse=True)
        intents = np.array([example.intent for example in examples for _ in example.labels])
        chances = np.where(labels[targets] == OUTSIDE, 1, 2)
        kept = np.argsort(np.random.default_rng(0).random(len(targets)) / chances)[:MAX_STORED]
        stored, wanted = windows[kept], np.eye(len(labels))[targets]

        similarities = _kernel(windows @ stored.T)
        kernel = (similarities * _intent_weights(intents[:, None], intents[kept])).astype(float)
        normal = kernel.T @ kernel + RIDGE * kernel[kept]
        normal.flat[:: len(kept) + 1] += 1e-5  # two pieces may have the same states
        influence = kernel @ np.linalg.inv(normal)
        weights = influence.T @ wanted
        scorer = cls(labels, centre, stored, intents[kept], weights.astype(np.float32))

        held_out, end = [], 0
        for example in examples:
            rows = slice(end, end := end + len(example.labels))
            both = np.stack([kernel[rows], OTHER_INTENT_WEIGHT * similarities[rows]])
            scores, leverage = both @ weights, both @ influence[rows].T
            errors = np.linalg.solve(np.eye(len(scores[0])) - leverage[0], wanted[rows] - scores[0])
            held_out.append(HeldOutScores(*map(scorer._features, scores - leverage @ errors)))
        return scorer, held_out

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        for field in fields(self):
            np.save(buffer, getattr(self, field.name))
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "PieceScorer":
        buffer = io.BytesIO(content)
        return cls(*(np.load(buffer, allow_pickle=False) for _ in fields(cls)))

    def score(self, states: Vectors, intent: str | None) -> Features:
        similarities = _kernel(self.stored @ _windows(states, self.centre).T).T
        similarities *= _intent_weights(np.array(intent or ""), self.intents)
        return self._features(similarities @ self.weights)

    def _features(self, scores: NDArray[Any]) -> Features:
        features: Features = [{} for _ in scores]
        pieces, labels = np.nonzero(scores > MIN_SCORE)
        values = (FEATURE_SCALE * scores[pieces, labels]).tolist()
        for piece, label, value in zip(pieces, self.labels[labels].tolist(), values, strict=True):
            features[piece][f"score {label}"] = value
        return features


def _windows(states: Vectors, centre: Vectors) -> Vectors:
    """Each piece's state, beside those of the pieces before and after it."""
    own = unit_length(states - centre)
    edge = np.zeros((1, len(centre)), np.float32)
    around = NEIGHBOUR_WEIGHT * np.vstack([edge, own, edge])
    return unit_length(np.hstack([around[:-2], own, around[2:]]))


def _kernel(cosines: Vectors) -> Vectors:
    return np.divide(np.expm1(cosines), math.expm1(1), dtype=np.float32)


def _intent_weights(intents: NDArray[np.str_], stored: NDArray[np.str_]) -> Vectors:
    return np.where(intents == stored, np.float32(1), np.float32(OTHER_INTENT_WEIGHT))
