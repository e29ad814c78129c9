"""Find and order the chunks for a query."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bothost.jsonio import JsonObject, loads
from bothost.prompts import count_tokens
from bothost.services.retrieval import Passage, SearchMode
from bothost_knowledge.index import codes
from bothost_knowledge.index.catalog import Catalog
from bothost_knowledge.index.chroma import Chroma, ChromaFailed, Vectors
from bothost_knowledge.index.lexical import Bm25, Postings, Scores, best_rows
from bothost_knowledge.index.records import Record, facets
from bothost_knowledge.index.spelling import Speller
from bothost_knowledge.index.terms import Term, query_terms, word_keys

CANDIDATES = 16
"""From the full-text search, at least."""
NEIGHBOURS = 32
"""From Chroma, at least. They cost hardly more than a few, and mostly spare a second call."""
CODE_CANDIDATES = 64
"""For a query with a code, whose parts many other codes share."""
FEW_CHUNKS = 200
"""If a filter leaves no more, their vectors are fetched: Chroma would test every chunk."""
ONLY_COMMON_WORDS = 0.2
"""That a passage has all the words of "yes" or "what is it" says little."""


class _Weights(NamedTuple):
    meaning_in_score: float
    meaning_in_relevance: float
    meaning_alone: float
    """A paraphrase that shares no word with a passage can still be relevant to it."""
    words_alone: float
    """Puts a full-text score on the scale of a mixed one."""


_FOR_WORDS = _Weights(0.6, 0.7, 0.82, 0.9)
_FOR_GRAMS = _Weights(0.4, 0.4, 0.6, 1.2)
"""In scripts that are matched by n-grams, embedders are weaker, and fewer terms match."""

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
    up_to_revision: int | None = None
    """Set while a newer revision is being written."""


class Ranking:
    """One revision of the catalog, ready to search."""

    def __init__(self, catalog: Catalog) -> None:
        self.state = catalog.state()
        columns = list(zip(*catalog.searchable(), strict=True))
        ids, languages, terms, facet_keys = columns or [()] * 4
        self._ids = np.array(ids, np.int64)
        self.size = len(ids)
        self._languages = Counter(languages)
        self._understood = np.array([self.state.calibration.understands(x) for x in languages])
        self._bm25 = Bm25(terms)
        self._facets = Postings(facet_keys)
        self._usual_languages = [language for language, _ in self._languages.most_common(2)]
        self.speller = Speller(self._count, next(iter(self._usual_languages), "en"))

    def corrected(self, query: str) -> str:
        """With its words and codes spelt as the chunks spell them."""
        return codes.respelled(self.speller.corrected(query), self._count)

    def search(self, query: Query, catalog: Catalog, chroma: Chroma) -> list[Passage]:
        wanted = [facets(name, values) for name, values in query.filters.items()]
        if not (len(self._ids) and all(wanted)):
            return []
        if not (asked := list(codes.codes_in(query.text))):
            return self._search(query, wanted, catalog, chroma)
        # Which chunks have a code whole only shows in their texts.
        wider = replace(query, count=query.count + CODE_CANDIDATES, min_relevance=0)
        found = codes.weighed(asked, self._search(wider, wanted, catalog, chroma))
        return [p for p in found if p.relevance >= query.min_relevance][: query.count]

    def _count(self, word: str) -> int:
        return self._bm25.count(word_keys(word, self._usual_languages))

    def _search(
        self, query: Query, wanted: list[list[int]], catalog: Catalog, chroma: Chroma
    ) -> list[Passage]:
        terms = query_terms(query.text, self._languages)
        words = self._bm25.scores(terms)
        if all(term.is_common for term in terms):
            words *= ONLY_COMMON_WORDS
        for keys in wanted:
            words *= self._having(keys)
        try:
            ranked = self._rank(query, terms, words, chroma, wanted)
        except ChromaFailed as error:
            logger.warning("%s Only passages that share a word with the query are found.", error)
            ranked = self._rank(replace(query, vector=None), terms, words, chroma, wanted)
        records = {record.id: record for record in catalog.records(ranked)}
        return [_passage(records[id], *scores) for id, scores in ranked.items() if id in records]

    def _rank(
        self,
        query: Query,
        terms: list[Term],
        words: Scores,
        chroma: Chroma,
        wanted: list[list[int]],
    ) -> dict[int, tuple[float, float]]:
        """The best chunks' ids in order, each with its score and its relevance."""
        known = self._nearest(query, chroma, wanted)
        by_words = self._ids[best_rows(words, max(CANDIDATES, query.count))].tolist()
        ids = sorted({*by_words, *known})
        rows = self._ids.searchsorted(ids)
        words, understood = words[rows], self._understood[rows] & (query.vector is not None)
        weights = _FOR_GRAMS if any(term.is_gram for term in terms) else _FOR_WORDS
        alone = words * weights.words_alone
        calibration = self.state.calibration

        def best(otherwise: float) -> dict[int, tuple[float, float]]:
            meaning: Floats = words
            if query.vector is not None:
                similarity = np.array([known.get(id, otherwise) for id in ids])
                meaning = (similarity - calibration.unrelated) * calibration.gain
            # Both scores are on fixed scales, so a list that has nothing to say moves nothing.
            mixed, fit = (
                np.where(understood, weight * meaning + (1 - weight) * words, alone)
                for weight in (weights.meaning_in_score, weights.meaning_in_relevance)
            )
            relevance = np.maximum(fit, understood * weights.meaning_alone * meaning).clip(0, 1)
            scores = {"mixed": mixed, "embedding": meaning, "fulltext": words}[query.mode]
            order = np.lexsort((-meaning, -scores))
            kept = order[relevance[order] >= query.min_relevance][: query.count].tolist()
            return {ids[n]: (float(scores[n]), float(relevance[n])) for n in kept}

        # No other chunk is as similar as the last neighbour. Only if one would be among the best
        # even so is its vector worth fetching.
        ranked = best(otherwise=min(known.values(), default=1))
        by_meaning = np.array(ids)[understood | (query.mode == "embedding")].tolist()
        unknown = [id for id in by_meaning if id not in known]
        if query.vector is None or ranked.keys().isdisjoint(unknown):
            return ranked
        known |= {id: float(row @ query.vector) for id, row in chroma.vectors(unknown).items()}
        return best(otherwise=calibration.unrelated)

    def _having(self, keys: list[int]) -> Scores:
        mask = np.zeros(len(self._ids), np.float32)
        for key in keys:
            mask[self._facets.rows[self._facets.span(key)]] = 1
        return mask

    def _nearest(self, query: Query, chroma: Chroma, wanted: list[list[int]]) -> dict[int, float]:
        """Chroma also has chunks that were taught over, and those of a change under way."""
        if query.vector is None or query.mode == "fulltext":
            return {}
        count = max(NEIGHBOURS, query.count)
        if wanted:
            allowed = self._ids[np.all([self._having(keys) for keys in wanted], axis=0)].tolist()
            if len(allowed) <= FEW_CHUNKS:
                return {id: float(v @ query.vector) for id, v in chroma.vectors(allowed).items()}
        while True:
            found = chroma.nearest(query.vector, count, wanted, query.up_to_revision)
            ids = np.array(list(found), np.int64)
            ids = ids[self._ids.take(self._ids.searchsorted(ids), mode="clip") == ids]
            if len(ids) >= max(CANDIDATES, query.count) or len(found) < count:
                return {id: found[id] for id in ids.tolist()}
            count *= 4


def _passage(record: Record, score: float, relevance: float) -> Passage:
    metadata = loads(record.metadata)
    tokens = count_tokens(record.text + metadata.get("question", ""))
    id = f"{record.id:016x}"
    return Passage(record.text, record.source, score, metadata, relevance, id, tokens)
