"""Rank flows by how well they fit a text, so that a prompt need not hold them all."""

import asyncio
import logging
import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from bothost import BotError
from bothost.commands import FlowInfo
from bothost.services import Embedder

MAX_CHARACTERS = 1000
QUERY_SECONDS = 5
PAUSE_SECONDS = 30
LEXICAL_WEIGHT = 0.5
"""Beside the similarity of the vectors. It finds names, and languages that the encoder lacks."""

_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]+|[^\W_\u0e00-\u0eff\u3040-\u9fff]+")

logger = logging.getLogger("bothost")


class FlowIndex:
    def __init__(self, flows: Iterable[FlowInfo], embedder: Embedder | None) -> None:
        self._flows, self._embedder = list(flows), embedder
        texts = [_texts(flow) for flow in self._flows]
        self._texts = [text[:MAX_CHARACTERS] for own in texts for text in own]
        self._first_rows = np.cumsum([0, *map(len, texts)])[:-1]
        self._vectors: NDArray[np.float32] | None = None
        self._retry_at = 0.0

        counts = [Counter(_ngrams(" ".join(own))) for own in texts]
        spread = Counter(gram for count in counts for gram in count)
        self._idf = {gram: math.log(1 + len(counts) / n) for gram, n in spread.items()}
        postings = defaultdict(list)
        for row, count in enumerate(counts):
            for gram, weight in self._tf_idf(count).items():
                postings[gram].append((row, weight))
        self._postings = {gram: np.array(found).T for gram, found in postings.items()}

    async def embed_flows(self) -> None:
        if self._embedder and self._vectors is None and time.monotonic() >= self._retry_at:
            self._retry_at = math.inf  # other turns do without until this is done
            try:
                self._vectors = await self._embedder.embed(self._texts)
                self._retry_at = 0
            except BotError as error:
                self._pause(error)

    async def ranked(self, text: str) -> list[FlowInfo]:
        text, scores = text[:MAX_CHARACTERS], np.zeros(len(self._flows))
        for gram, weight in self._tf_idf(Counter(_ngrams(text))).items():
            rows, weights = self._postings[gram]
            scores[rows.astype(int)] += LEXICAL_WEIGHT * weight * weights
        if self._embedder and self._vectors is not None and time.monotonic() >= self._retry_at:
            try:
                async with asyncio.timeout(QUERY_SECONDS):
                    [vector] = await self._embedder.embed([text])
                scores += np.maximum.reduceat(self._vectors @ vector, self._first_rows)
            except (BotError, TimeoutError) as error:
                self._pause(error)
        return [self._flows[row] for row in np.argsort(-scores, kind="stable")]

    def _pause(self, error: Exception) -> None:
        logger.warning("Flows are found by their words alone for now. %s", error)
        self._retry_at = time.monotonic() + PAUSE_SECONDS

    def _tf_idf(self, counts: Counter[str]) -> dict[str, float]:
        weights = {g: (1 + math.log(n)) * self._idf[g] for g, n in counts.items() if g in self._idf}
        length = math.hypot(*weights.values())
        return {gram: weight / length for gram, weight in weights.items()}


def _texts(flow: FlowInfo) -> list[str]:
    asked = ". ".join(question.description for question in flow.questions.values())
    title = f"{flow.name.replace('_', ' ')}: {flow.description}"
    return [title, *([f"{title} {asked}"] if asked.strip(". ") else []), *flow.examples]


def _ngrams(text: str) -> list[str]:
    """Pieces of words, so that "refunded" finds "refund". Chinese and Thai need shorter ones."""
    grams = []
    for word in _WORD.findall(text.casefold()):
        is_unspaced = "\u0e00" <= word[0] <= "\u0eff" or "\u3040" <= word[0] <= "\u9fff"
        word, sizes = (word, (1, 2)) if is_unspaced else (f" {word} ", (3, 4))
        grams += [word[n : n + size] for size in sizes for n in range(len(word) - size + 1)]
    return grams
