"""BM25 over arrays in memory."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from bothost_knowledge.index.terms import Term

K1 = 0.7
B = 0.75

Scores = NDArray[np.float32]
Rows = NDArray[np.intp]


class Postings:
    """For each key, the rows that have it. Each row is given as packed 32-bit keys."""

    def __init__(self, packed: Sequence[bytes]) -> None:
        self.lengths = np.fromiter((len(row) // 4 for row in packed), np.intp, len(packed))
        pairs = np.frombuffer(b"".join(packed), np.uint32).astype(np.uint64) << np.uint64(32)
        pairs |= np.repeat(np.arange(len(packed), dtype=np.uint64), self.lengths)
        pairs, self.counts = np.unique(pairs, return_counts=True)
        self.rows = (pairs & np.uint64(2**32 - 1)).astype(np.intp)
        self._keys, starts = np.unique((pairs >> np.uint64(32)).astype(np.intp), return_index=True)
        self._starts = np.append(starts, len(pairs))

    def span(self, key: int) -> slice:
        at = self._keys.searchsorted(key)
        if at == len(self._keys) or self._keys[at] != key:
            return slice(0, 0)
        return slice(*self._starts[at : at + 2].tolist())


class Bm25:
    def __init__(self, packed: Sequence[bytes]) -> None:
        postings = self._postings = Postings(packed)
        self._size = len(packed)
        lengths = postings.lengths * (self._size / max(1, postings.lengths.sum()))
        damping = K1 * (1 - B + B * lengths[postings.rows])
        self._gains = (postings.counts * (K1 + 1) / (postings.counts + damping)).astype(np.float32)

    def count(self, keys: Iterable[int]) -> int:
        """How many rows have one of these."""
        spans = map(self._postings.span, keys)
        return min(self._size, sum(span.stop - span.start for span in spans))

    def scores(self, terms: Sequence[Term]) -> Scores:
        """For each row, as a share of what an average row with each term once would get.

        So a score compares across queries, and a word that no row has lowers them all.
        """
        scores = np.zeros(self._size, np.float32)
        ideal = 0.0
        for term in terms:
            having = self.count(term.keys)
            weight = term.weight * math.log(1 + (self._size - having + 0.5) / (having + 0.5))
            ideal += weight
            for span in map(self._postings.span, term.keys):
                np.add.at(scores, self._postings.rows[span], self._gains[span] * np.float32(weight))
        scores /= np.float32(ideal or 1)
        return scores


def best_rows(scores: Scores, count: int) -> Rows:
    """Those with the highest scores above 0, in no order."""
    rows = np.flatnonzero(scores > scores.max(initial=0) / 2)
    if len(rows) < count:
        rows = np.flatnonzero(scores)
    return rows if len(rows) <= count else rows[np.argpartition(-scores[rows], count)[:count]]
