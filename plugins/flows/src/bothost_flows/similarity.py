"""How much a message resembles each of many groups of texts, in its words and in its meaning."""

import asyncio
import logging
import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from bothost import BotError
from bothost.services import Embedder

MAX_CHARACTERS = 1000
QUERY_SECONDS = 5
PAUSE_SECONDS = 30

Scores = NDArray[np.floating]

_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]+|[^\W_\u0e00-\u0eff\u3040-\u9fff]+")
_LONG_WORD = re.compile(r"\b[a-zà-ɏ]{5,30}\b")

logger = logging.getLogger("bothost")


class VectorIndex:
    """The cosine with each group's mean vector. While the embedder fails, there are no scores."""

    def __init__(self, groups: Sequence[Sequence[str]], embedder: Embedder) -> None:
        self._groups, self._embedder = groups, embedder
        self._means: Scores | None = None
        self._retry_at = 0.0

    async def build(self) -> None:
        if self._means is not None or time.monotonic() < self._retry_at:
            return
        self._retry_at = math.inf  # other turns do without until this is done
        try:
            texts = [text[:MAX_CHARACTERS] for group in self._groups for text in group]
            sums = np.add.reduceat(await self._embedder.embed(texts), first_rows(self._groups))
            self._means = sums / np.linalg.norm(sums, axis=1, keepdims=True)
            self._retry_at = 0
        except BotError as error:
            self._pause(error)

    async def scores(self, text: str) -> Scores | None:
        if self._means is None or time.monotonic() < self._retry_at:
            return None
        try:
            async with asyncio.timeout(QUERY_SECONDS):
                [vector] = await self._embedder.embed([text[:MAX_CHARACTERS]])
        except (BotError, TimeoutError) as error:
            self._pause(error)
            return None
        scores: Scores = np.einsum("ij,j", self._means, vector)  # `@` would wake BLAS's threads
        return scores

    def _pause(self, error: Exception) -> None:
        logger.warning("Flows are found by their words alone for now. %s", error)
        self._retry_at = time.monotonic() + PAUSE_SECONDS


class NgramIndex:
    """The best cosine of TF-IDF vectors: with one of a group's texts, or with them all as one."""

    def __init__(self, groups: Sequence[Sequence[str]], unseen_weight: float = 0) -> None:
        """`unseen_weight`: how much an n-gram that no text has counts, beside the rarest."""
        groups = [[*group, " ".join(group)] if group[1:] else group for group in groups]
        self._first_rows = first_rows(groups)
        counts = [Counter(_ngrams(text)) for group in groups for text in group]
        self._size = len(counts)
        spread = Counter(gram for group in groups for gram in set(_ngrams(group[-1])))
        self._idf = {gram: math.log(1 + len(groups) / n) for gram, n in spread.items()}
        self._unseen = unseen_weight * math.log(1 + len(groups))
        postings = defaultdict[str, dict[int, float]](dict)
        for row, count in enumerate(counts):
            for gram, weight in self._tf_idf(count).items():
                postings[gram][row] = weight
        self._postings = {g: (np.array([*p]), np.array([*p.values()])) for g, p in postings.items()}

    def scores(self, text: str) -> Scores:
        weights = self._tf_idf(Counter(_ngrams(text[:MAX_CHARACTERS])))
        if not (known := [gram for gram in weights if gram in self._postings]):
            return np.zeros(len(self._first_rows))
        rows, values = zip(*map(self._postings.__getitem__, known), strict=True)
        products = [value * weights[gram] for gram, value in zip(known, values, strict=True)]
        scores = np.bincount(np.concatenate(rows), np.concatenate(products), self._size)
        return np.maximum.reduceat(scores, self._first_rows)

    def _tf_idf(self, counts: Counter[str]) -> dict[str, float]:
        weights = {g: (1 + math.log(n)) * self._idf.get(g, self._unseen) for g, n in counts.items()}
        length = math.hypot(*weights.values()) or 1
        return {gram: weight / length for gram, weight in weights.items()}


class Spelling:
    """Puts a known word in place of a long one that is a letter away from it."""

    def __init__(self, texts: Iterable[str]) -> None:
        words = {word for text in texts for word in _LONG_WORD.findall(text.casefold())}
        self._known: dict[str, str] = {
            key: word for word in sorted(words) for key in _shortened(word)
        }
        self._known |= {word: word for word in words}

    def corrected(self, text: str) -> str:
        return _LONG_WORD.sub(lambda found: self._nearest(found[0]), text.casefold())

    def _nearest(self, word: str) -> str:
        keys = (key for key in (word, *_shortened(word)) if key in self._known)
        return self._known.get(next(keys, ""), word)


def _shortened(word: str) -> list[str]:
    return [word[:n] + word[n + 1 :] for n in range(1, len(word))]


def first_rows(groups: Sequence[Sequence[str]]) -> NDArray[np.intp]:
    return np.cumsum([0, *map(len, groups)])[:-1]


def _ngrams(text: str) -> list[str]:
    """Pieces of words, so that "refunded" finds "refund". Chinese and Thai need shorter ones."""
    grams = []
    for word in _WORD.findall(text.casefold()):
        is_unspaced = "\u0e00" <= word[0] <= "\u0eff" or "\u3040" <= word[0] <= "\u9fff"
        word, sizes = (word, (1, 2)) if is_unspaced else (f" {word} ", (3, 4))
        grams += [word[n : n + size] for size in sizes for n in range(len(word) - size + 1)]
    return grams
