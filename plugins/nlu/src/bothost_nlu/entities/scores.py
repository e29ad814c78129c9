"""Score each label for each piece of a text, by kernel ridge regression on the encoder's states.

The scores are features of the CRF. Those that it trains on are computed with their own example left
out, so it learns how far to trust them on new text.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bothost_nlu.encoders.onnx import Encoding
from bothost_nlu.encoders.vectors import Vectors, unit_length
from bothost_nlu.entities.features import Pieces, Scores

MAX_ROWS = 5000
"""Pieces, and gaps between examples. Time grows with the cube of this, memory with its square."""
RIDGE = 0.1
NEIGHBOUR_SHARE = 0.12
MIN_SCORE = 0.02
BLOCK = 256


class EncodedExample(NamedTuple):
    states: Vectors
    labels: list[str]

    def then(self, other: "EncodedExample") -> "EncodedExample":
        """Both, with a gap between them, so that they are left out together."""
        states = np.vstack([self.states, self.states[:1], other.states])
        return EncodedExample(states, [*self.labels, "", *other.labels])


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
    """The examples' pieces in order, with a row of zeros around each example."""
    weights: Vectors

    @classmethod
    def fit(cls, examples: Sequence[EncodedExample]) -> tuple["PieceScorer", list[Scores]]:
        """Also returns the scores that each example would get, had it been left out."""
        centre = np.vstack([example.states for example in examples]).mean(axis=0)
        stored = _rows([example.states for example in examples], centre)
        labels = np.unique([label for example in examples for label in example.labels if label])
        wanted = np.array([x for e in examples for x in [*e.labels, ""]][:-1])[:, None] == labels
        gaps = ~wanted.any(axis=1)
        stored[1:-1][gaps] = 0
        kernel = np.empty((len(wanted), len(wanted)), np.float32)
        for i in range(0, len(wanted), BLOCK):
            kernel[i : i + BLOCK] = _kernel(stored[i : i + BLOCK + 2], stored)
        kernel[:, gaps] = kernel[gaps] = 0  # so they get no weight
        kernel.flat[:: len(kernel) + 1] += RIDGE
        _invert_factor(factor := kernel)
        scorer = cls(labels, centre, stored, factor.T @ (factor @ wanted.astype(np.float32)))
        held_out, start = [], 0
        for example in examples:
            rows = slice(start, start + len(example.labels))
            columns = factor[start:, rows]
            errors = np.linalg.solve(columns.T @ columns, scorer.weights[rows])
            held_out.append(scorer._labelled(wanted[rows] - errors))
            start = rows.stop + 1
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

    def score(self, states: Vectors) -> Scores:
        kernel = _kernel(_rows([states], self.centre), self.stored)
        return self._labelled(kernel @ self.weights)

    def _labelled(self, scores: Vectors) -> Scores:
        kept: Scores = [{} for _ in scores]
        pieces, labels = np.nonzero(scores > MIN_SCORE)
        for piece, label, score in zip(
            pieces, self.labels[labels].tolist(), scores[pieces, labels].tolist(), strict=True
        ):
            kept[piece][label] = score
        return kept


def _rows(texts: list[Vectors], centre: Vectors) -> Vectors:
    gap = np.zeros((1, len(centre)), np.float32)
    return np.vstack([gap, *(rows for x in texts for rows in (unit_length(x - centre), gap))])


def _kernel(rows: Vectors, stored: Vectors) -> Vectors:
    """How alike two pieces are, and their neighbours. The first and last rows are only those."""
    cosines = np.ascontiguousarray((stored @ rows.T).T)  # faster than `rows @ stored.T`
    mixed = (1 - 2 * NEIGHBOUR_SHARE) * cosines[1:-1, 1:-1]
    mixed += NEIGHBOUR_SHARE * (cosines[:-2, :-2] + cosines[2:, 2:])
    kernel: Vectors = np.expm1(mixed) / np.expm1(np.float32(1))
    return kernel


def _invert_factor(matrix: Vectors) -> None:
    """Replace a matrix by the inverse of its Cholesky factor, half by half.

    NumPy's own routines work in double precision, and take several times the time and memory.
    """
    if len(matrix) <= BLOCK:
        matrix[:] = np.linalg.inv(np.linalg.cholesky(matrix))
        return
    half = len(matrix) // 2
    top, side, bottom = matrix[:half, :half], matrix[half:, :half], matrix[half:, half:]
    _invert_factor(top)
    side[:] = side @ top.T
    bottom -= side @ side.T
    _invert_factor(bottom)
    side[:] = bottom @ -(side @ top)
    matrix[:half, half:] = 0
