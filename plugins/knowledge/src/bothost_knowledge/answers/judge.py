"""With no chat model to judge: which passage answers a question, and which part of it."""

import math
from dataclasses import replace
from typing import NamedTuple

from bothost.services import Passage
from bothost.services.retrieval import Reranker
from bothost_knowledge.answers import excerpts
from bothost_knowledge.answers.evidence import Evidence
from bothost_knowledge.base import Documents
from bothost_knowledge.chunks import Chunk, length

CANDIDATES = 6
FOLLOW_UP_CANDIDATES = 3
CLOSE_TO_THE_BEST = 0.25
"""A passage whose relevance is further behind is not worth the reranker's time."""
LARGE_BASE = 1000
READ_LENGTH = 900
"""In characters. The reranker's time grows with the text."""
SHORTEST_EXCERPT = 200
"""In characters. A shorter one goes on into the next part."""

# These are in the reranker's logits.
RELEVANCE_WEIGHT = 5
"""The search and the reranker make different mistakes, so both have a say."""
LOGITS_A_STEP = 1.5
SMALL_BASE_BONUS = 0.45
"""For each factor of e by which a base has fewer chunks: fewer of them fit by chance."""
SURE = 6
"""A message whose answer is this far above 0 is no follow-up."""
SAME_DOCUMENT_BONUS = 7
PART_MARGIN = 2
"""A part that is further behind the best one is left out of a quotation."""


class Verdict(NamedTuple):
    passage: Passage
    query: str
    logit: float
    bonus: float

    @property
    def margin(self) -> float:
        """The passage answers if this is above 0."""
        return self.logit + RELEVANCE_WEIGHT * self.passage.relevance + self.bonus

    @property
    def probability(self) -> float:
        return 1 / (1 + math.exp(-self.margin / LOGITS_A_STEP))


class Judge:
    def __init__(self, base: Documents, reranker: Reranker) -> None:
        self._base = base
        self._reranker = reranker
        self._language = base.context.blueprint.language.lower()[:2]

    async def answer(self, query: str, earlier: Evidence | None) -> tuple[Passage, float] | None:
        """What to quote, and how likely it answers. `earlier` answered the previous message."""
        query = await self._base.corrected(query)
        verdicts = await self._weigh(query, await self._base.candidates(query, CANDIDATES))
        if earlier and all(verdict.margin < SURE for verdict in verdicts):
            verdicts += await self._as_follow_up(query, earlier)
        if not (fitting := sorted((v for v in verdicts if v.margin > 0), key=lambda v: -v.margin)):
            return None
        best, quoted = fitting[0], await self._excerpt(fitting[0])
        sections = (v for v in fitting if v.passage.source == quoted.source and _section(v.passage))
        if _is_opening(best.passage) and (body := next(sections, None)):
            more = await self._excerpt(body)
            quoted = replace(quoted, text=f"{quoted.text}\n\n**{_section(more)}**\n\n{more.text}")
        return quoted, best.probability

    async def _as_follow_up(self, query: str, earlier: Evidence) -> list[Verdict]:
        """A passage of the same document may leave unsaid what the question leaves unsaid."""
        filters = {"source": earlier.passages[0].source}
        found = await self._base.candidates(query, FOLLOW_UP_CANDIDATES, filters)
        alone = await self._weigh(query, found)
        joint = await self._weigh(f"{earlier.query} {query}", found)
        return [
            one._replace(logit=min(one.logit + SAME_DOCUMENT_BONUS, both.logit))
            for one, both in zip(alone, joint, strict=True)
        ]

    async def _weigh(self, query: str, found: list[Passage]) -> list[Verdict]:
        least = max((passage.relevance for passage in found), default=0) - CLOSE_TO_THE_BEST
        close = [excerpts.narrowed(p, query, self._language) for p in found if p.relevance >= least]
        logits = await self._reranker.score(query, list(map(_read, close)))
        bonus = SMALL_BASE_BONUS * math.log(max(1, LARGE_BASE / max(1, self._base.size)))
        return [Verdict(p, query, logit, bonus) for p, logit in zip(close, logits, strict=True)]

    async def _excerpt(self, verdict: Verdict) -> Passage:
        """The passage, with only the part of its text that answers."""
        passage, query = verdict.passage, verdict.query
        parts = excerpts.parts_of(passage.text)
        if len(parts) == 1 or "question" in passage.metadata:
            return passage
        texts = [_read(replace(passage, text=part)) for part in parts]
        logits = await self._reranker.score(query, texts)
        if (least := max(*logits, verdict.logit) - PART_MARGIN) > max(logits):
            return passage  # it takes several parts to answer
        kept = [n for n, logit in enumerate(logits) if logit >= least]
        text = "".join(parts[kept[0] : kept[-1] + 1])
        if length(text) < SHORTEST_EXCERPT:
            text = "".join(parts[kept[0] : kept[-1] + 2])
        return replace(passage, text=text.strip())


def _section(passage: Passage) -> str:
    """Its heading, unless that is the document's title."""
    heading = str(passage.metadata.get("heading", "")).rpartition(" > ")[2]
    return "" if heading == passage.metadata.get("title") else heading


def _is_opening(passage: Passage) -> bool:
    """One like "Learn how to reset your password." fits a question well, and answers nothing."""
    is_short = length(passage.text) <= excerpts.SHORT
    return is_short and not (_section(passage) or "question" in passage.metadata)


def _read(passage: Passage) -> str:
    """What the reranker is given."""
    text = excerpts.without_links(Chunk(passage.text, passage.metadata).words)
    return text[: len(text) * READ_LENGTH // max(length(text), 1)]
