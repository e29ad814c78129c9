"""Kernel ridge regression on character n-grams."""

import io
from collections import Counter

import numpy as np

from bothost import Message
from bothost.graph.nodes import Files
from bothost.jsonio import dumps, loads


def _grams(text: str) -> set[str]:
    words = [f" {word} " for word in text.lower().split()]
    return {w[i : i + n] for w in words for n in (2, 3, 4) for i in range(len(w) - n + 1)}


def fit(messages: list[Message], labels: list[str]) -> dict[str, bytes]:
    names = sorted(set(labels))
    counts = Counter(gram for m in messages for gram in sorted(_grams(m.text)))
    columns = {gram: i for i, gram in enumerate(counts)}
    x = np.zeros((len(messages), len(columns)), np.float32)
    for row, message in zip(x, messages, strict=True):
        grams = _grams(message.text)
        row[[columns[gram] for gram in grams]] = max(len(grams), 1) ** -0.5
    y = np.float32(np.array(labels)[:, None] == np.array(names))
    weights = io.BytesIO()
    np.save(weights, x.T @ np.linalg.solve(x @ x.T + 0.3 * np.eye(len(x), dtype="f4"), y))
    return {"names.json": dumps([names, columns]), "weights.npy": weights.getvalue()}


class TextModel:
    def __init__(self, files: Files) -> None:
        self._names, self._columns = loads(files["names.json"])
        self._weights = np.load(io.BytesIO(files["weights.npy"]))

    def rank(self, message: Message, limit: int) -> list[tuple[str, float]]:
        grams = _grams(message.text)
        rows = sorted(self._columns[gram] for gram in grams if gram in self._columns)
        odds = np.exp(12 * self._weights[rows].sum(0) / max(len(grams), 1) ** 0.5)
        odds /= odds.sum() + 8
        return [(self._names[i], float(odds[i])) for i in np.argsort(-odds)[:limit]]
