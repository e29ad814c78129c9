"""Features in place of `CountVectorsFeaturizer`'s, which bothost's own classifiers do without."""

import zlib
from collections import Counter
from typing import Any

from bothost_rasa.provided.constants import TEXT, TEXT_TOKENS
from bothost_rasa.provided.messages import Features, FeaturesPair, Message

FEATURIZER = "CountVectorsFeaturizer"
COLUMNS = 2**14


class CountedMessage(Message):
    """Its words and their n-grams are counted only for a component that asks."""

    def get_sparse_features(
        self, attribute: str, featurizers: list[str] | None = None
    ) -> FeaturesPair:
        if attribute == TEXT and not self.features_present(TEXT, [FEATURIZER]):
            from scipy.sparse import vstack  # type: ignore[import-untyped]

            words = [token.text for token in self.get(TEXT_TOKENS, [])] or [self.get(TEXT)]
            rows = [_row(word.lower()) for word in words]
            self.features[:0] = [
                Features(vstack(rows), "sequence", TEXT, FEATURIZER),
                Features(sum(rows[1:], rows[0]), "sentence", TEXT, FEATURIZER),
            ]
        return super().get_sparse_features(attribute, featurizers)


def _row(word: str) -> Any:
    from scipy.sparse import coo_matrix

    padded = f" {word} "
    ngrams = [padded[i : i + n] for n in (2, 3, 4) for i in range(len(padded) - n + 1)]
    counts = Counter(zlib.crc32(gram.encode()) % COLUMNS for gram in [padded, *ngrams])
    return coo_matrix((list(counts.values()), ([0] * len(counts), list(counts))), (1, COLUMNS))
