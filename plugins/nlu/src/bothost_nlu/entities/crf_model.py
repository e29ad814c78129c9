"""A conditional random field over lists of named features."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import pycrfsuite  # type: ignore[import-untyped]

Features = list[dict[str, float]]
"""For each item of a sequence, what is true of it, and how much."""

PARAMS = {"max_iterations": 40, "feature.possible_transitions": True}


def train_crf(sequences: Iterable[tuple[Features, list[str]]], penalty: float = 0.01) -> bytes:
    trainer = pycrfsuite.Trainer(params=PARAMS | {"c2": penalty}, verbose=False)
    for features, labels in sequences:
        trainer.append(features, labels)
    with TemporaryDirectory() as folder:
        path = Path(folder, "model")
        trainer.train(str(path))
        return path.read_bytes()


class Crf:
    def __init__(self, model: bytes) -> None:
        self._model = model  # the tagger reads these bytes in place
        self._tagger = pycrfsuite.Tagger()
        self._tagger.open_inmemory(model)
        self.labels: list[str] = self._tagger.labels()

    def label(self, features: Features) -> list[str]:
        return self._tagger.tag(features)  # type: ignore[no-any-return]

    def confidence(self, label: str, position: int) -> float:
        """The probability of a label, in the sequence that was labelled last."""
        return min(float(self._tagger.marginal(label, position)), 1.0)
