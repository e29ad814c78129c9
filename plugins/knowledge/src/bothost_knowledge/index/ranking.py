"""Find and order the chunks for a query."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bothost.jsonio import JsonObject, loads
from bothost.prompts import count_tokens
from bothost.services.retrieval import Passage, SearchMode
from bothost_knowledge.index.catalog import Catalog, Vectors
from bothost_knowledge.index.chroma import Chroma, ChromaFailed
from bothost_knowledge.index.lexical import Bm25, Postings, Scores, best_rows
from bothost_knowledge.index.records import facets
from bothost_knowledge.index.terms import query_terms

CANDIDATES = 16
"""From each kind of search, at least."""
MEANING_WEIGHT = 0.7
MEANING_ALONE = 0.82
"""A paraphrase that shares no word with a passage can still be relevant to it."""
ONLY_COMMON_WORDS = 0.2
"""That a passage has all the words of "yes" or "what is it" says little."""
WORDS_ALONE = 0.9
GRAMS_ALONE = 1.2
"""These put a full-text score on the scale of a mixed one. Fewer n-grams than words match."""

Floats = NDArray[np.floating[Any]]

logger = logging.getLogger("bothost")


@dataclass(frozen=True)
class Query:
    text: str
    vector: Vectors | None
    count: int
    mode: SearchMode
    filters: JsonObject
    min_relevance: float


class Ranking:
    """One revision of the catalog, ready to search."""

    def __init__(self, catalog: Catalog) -> None:
        self.state = catalog.state()
        ids, languages, terms, facet_keys = list(zip(*catalog.in_force(), strict=True)) or [()] * 4
        self._hidden = catalog.count() - len(ids)
        self._ids = np.array(ids, np.int64)
        self._languages = frozenset(languages)
        self._understood = np.array([self.state.calibration.understands(x) for x in languages])
        self._bm25 = Bm25(terms)
        self._facets = Postings(facet_keys)

    def search(self, query: Query, catalog: Catalog, chroma: Chroma) -> list[Passage]:
        wanted = [facets(name, values) for name, values in query.filters.items()]
        if not (len(self._ids) and all(wanted)):
            return []
        terms = query_terms(query.text, self._languages)
        words = self._bm25.scores(terms)
        if all(term.is_common for term in terms):
            words *= ONLY_COMMON_WORDS
        for keys in wanted:
            words *= self._having(keys)
        count = max(CANDIDATES, query.count)
        ids = set(self._ids[best_rows(words, count)].tolist())
        if query.vector is not None and query.mode != "fulltext":
            ids |= self._nearest(chroma, query.vector, count, wanted)
        found, vectors = catalog.fetch(self.state.embedder, ids, "id, source, text, metadata")
        if not found:
            return []

        rows = self._ids.searchsorted([row[0] for row in found])
        words = words[rows]
        mixed: Floats = words * (
            GRAMS_ALONE if any(term.is_gram for term in terms) else WORDS_ALONE
        )
        meaning: Floats = words
        relevance = mixed
        if query.vector is not None:
            # Both scores are on fixed scales, so a list that has nothing to say moves nothing.
            calibration = self.state.calibration
            meaning = (vectors @ query.vector - calibration.unrelated) * calibration.gain
            both = MEANING_WEIGHT * meaning + (1 - MEANING_WEIGHT) * words
            understood = self._understood[rows]
            mixed = np.where(understood, both, mixed)
            relevance = np.maximum(mixed, understood * MEANING_ALONE * meaning)
        scores = {"mixed": mixed, "embedding": meaning, "fulltext": words}[query.mode]
        relevance = relevance.clip(0, 1)
        order = np.lexsort((-meaning, -scores))
        kept = order[relevance[order] >= query.min_relevance][: query.count].tolist()
        return [_passage(found[n], float(scores[n]), float(relevance[n])) for n in kept]

    def _having(self, keys: list[int]) -> Scores:
        mask = np.zeros(len(self._ids), np.float32)
        for key in keys:
            mask[self._facets.rows[self._facets.span(key)]] = 1
        return mask

    def _nearest(
        self, chroma: Chroma, vector: Vectors, count: int, wanted: list[list[int]]
    ) -> set[int]:
        try:
            ids = np.array(chroma.nearest(vector, count + min(self._hidden, 500), wanted), np.int64)
        except ChromaFailed as error:
            logger.warning("%s Only passages that share a word with the query are found.", error)
            return set()
        return set(ids[self._ids.take(self._ids.searchsorted(ids), mode="clip") == ids].tolist())


def _passage(row: tuple[int, str, str, bytes], score: float, relevance: float) -> Passage:
    id, source, text, packed = row
    metadata = loads(packed)
    tokens = count_tokens(text + metadata.get("question", ""))
    return Passage(text, source, score, metadata, relevance, f"{id:016x}", tokens)
