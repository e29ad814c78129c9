"""With no chat model to judge: which passage answers a question, and which part of it."""

import math
from dataclasses import replace
from typing import NamedTuple

from bothost.services import Passage
from bothost.services.retrieval import Reranker
from bothost_knowledge.answers import excerpts
from bothost_knowledge.base import Documents
from bothost_knowledge.chunks import Chunk, length

CANDIDATES = 8
CLOSE_TO_THE_BEST = 0.2
"""A passage whose relevance is further behind is not worth the reranker's time."""
RELEVANCE_WEIGHT = 10
"""In logits. The search and the reranker make different mistakes, so both have a say."""
LOGITS_A_STEP = 2.5
"""Scales a verdict into a probability."""
READ_LENGTH = 900
"""In characters. The reranker's time grows with the text."""
PART_MARGIN = 2
"""In logits. A part that is further behind the best one is left out of a quotation."""
SURE = 9
"""In logits. A message with such a verdict needs no earlier one to be understood."""


class Verdict(NamedTuple):
    passage: Passage
    query: str
    logit: float
    """The reranker's alone."""

    @property
    def total(self) -> float:
        """The passage answers if this is above 0."""
        return self.logit + RELEVANCE_WEIGHT * self.passage.relevance

    @property
    def probability(self) -> float:
        return 1 / (1 + math.exp(-self.total / LOGITS_A_STEP))


class Judge:
    def __init__(self, base: Documents, reranker: Reranker) -> None:
        self._base = base
        self._reranker = reranker
        self._language = base.context.blueprint.language.lower()[:2]

    async def best(self, query: str) -> Verdict | None:
        """The passage that answers."""
        found = await self._base.candidates(query, CANDIDATES)
        least = max((passage.relevance for passage in found), default=0) - CLOSE_TO_THE_BEST
        query = await self._base.corrected(query)
        close = [excerpts.narrowed(p, query, self._language) for p in found if p.relevance >= least]
        logits = await self._reranker.score(query, list(map(_read, close)))
        verdicts = (Verdict(p, query, logit) for p, logit in zip(close, logits, strict=True))
        return max((v for v in verdicts if v.total > 0), key=lambda v: v.total, default=None)

    async def follow_up(self, before: str, query: str, alone: Verdict | None) -> Verdict | None:
        """The answer to two questions together, if the second one is what makes it fit."""
        if alone and alone.total > SURE:
            return None
        joint = await self.best(f"{before} {query}")
        if not joint or (alone and alone.total >= joint.total):
            return None
        [earlier] = await self._reranker.score(before, [_read(joint.passage)])
        return joint if joint.logit > earlier else None

    async def excerpt(self, verdict: Verdict) -> Passage:
        """The passage, with only the part of its text that answers."""
        passage, query = verdict.passage, verdict.query
        parts = excerpts.parts_of(passage.text)
        if len(parts) == 1 or "question" in passage.metadata:
            return passage
        texts = [_read(replace(passage, text=part)) for part in parts]
        logits = await self._reranker.score(query, texts)
        least = min(max(logits), verdict.logit) - PART_MARGIN
        kept = [n for n, logit in enumerate(logits) if logit >= least]
        if max(logits) < verdict.logit - PART_MARGIN:
            return passage  # it takes several parts to answer
        return replace(passage, text="".join(parts[kept[0] : kept[-1] + 1]).strip())


def _read(passage: Passage) -> str:
    """What the reranker is given."""
    text = excerpts.without_links(Chunk(passage.text, passage.metadata).words)
    return text[: len(text) * READ_LENGTH // max(length(text), 1)]
