"""How much a message resembles each of many groups of texts, in its words and in its meaning."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.floating]

_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]+|[^\W_\u0e00-\u0eff\u3040-\u9fff]+")


class NgramIndex:
    """The cosine between TF-IDF vectors."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._size = len(texts)
        counts = [Counter(ngrams(text)) for text in texts]
        spread = Counter(gram for count in counts for gram in count)
        self._idf = {gram: math.log(1 + len(counts) / n) for gram, n in spread.items()}
        postings = defaultdict(list)
        for row, count in enumerate(counts):
            for gram, weight in self._tf_idf(count).items():
                postings[gram].append((row, weight))
        self._postings = {gram: np.array(found).T for gram, found in postings.items()}

    def scores(self, text: str) -> Scores:
        scores = np.zeros(self._size)
        for gram, weight in self._tf_idf(Counter(ngrams(text))).items():
            if gram in self._postings:
                rows, weights = self._postings[gram]
                scores[rows.astype(int)] += weight * weights
        return scores

    def _tf_idf(self, counts: Counter[str]) -> dict[str, float]:
        rarest = math.log(1 + self._size)
        weights = {g: (1 + math.log(n)) * self._idf.get(g, rarest) for g, n in counts.items()}
        length = math.hypot(*weights.values())
        return {gram: weight / length for gram, weight in weights.items()}


def ngrams(text: str) -> list[str]:
    """Pieces of words, so that "refunded" finds "refund". Chinese and Thai need shorter ones."""
    grams = []
    for word in _WORD.findall(text.casefold()):
        is_unspaced = "\u0e00" <= word[0] <= "\u0eff" or "\u3040" <= word[0] <= "\u9fff"
        word, sizes = (word, (1, 2)) if is_unspaced else (f" {word} ", (3, 4))
        grams += [word[n : n + size] for size in sizes for n in range(len(word) - size + 1)]
    return grams
