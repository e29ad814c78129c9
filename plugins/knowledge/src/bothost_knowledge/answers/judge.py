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
from bothost_knowledge.index.terms import query_terms

CANDIDATES = 6
FOLLOW_UP_CANDIDATES = 3
CLOSE_TO_THE_BEST = 0.25
"""A passage whose relevance is further behind is not worth the reranker's time."""
LARGE_BASE = 1000
WORDY_BASE = 100
"""In chunks. A smaller one lacks many everyday words."""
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
MISSING_WORD_PENALTY = 2.5
"""For a word that no document has: "dark mode" is not answered by "vacation mode"."""
ABOUT_EQUAL = 2.5
"""A passage that is no further behind the best one is quoted too, and the customer chooses."""
SURE = 6
"""A message whose answer is this far above 0 is no follow-up."""
SAME_DOCUMENT_BONUS = 7
NO_TOPIC_PENALTY = 4
"""After an answer, "how long does it take" is about that, though another page has the words."""
PART_MARGIN = 3.5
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

    async def answer(self, query: str, earlier: Evidence | None) -> tuple[list[Passage], float]:
        """What to quote, and how likely it answers. `earlier` answered the previous message."""
        query = await self._base.corrected(query)
        bonus = await self._bonus(query)
        verdicts = await self._weigh(query, await self._base.candidates(query, CANDIDATES), bonus)
        if earlier and all(term.is_common for term in query_terms(query, [self._language])):
            verdicts = [v._replace(bonus=bonus - NO_TOPIC_PENALTY) for v in verdicts]
        if earlier and all(verdict.margin < SURE for verdict in verdicts):
            verdicts += await self._as_follow_up(query, earlier, bonus)
        verdicts.sort(key=lambda verdict: -verdict.margin)
        if not verdicts or (best := verdicts[0]).margin <= 0:
            return [], 0
        others = [v for v in verdicts if _goes_with(best, v)]
        # An opening needs the rest of its page. After any other, another page adds the most.
        goes_on = _is_opening(best.passage)
        others.sort(key=lambda other: (other.passage.source == best.passage.source) != goes_on)
        chosen = [best, *others[:1]]
        return [await self._excerpt(verdict) for verdict in chosen], best.probability

    async def _bonus(self, query: str) -> float:
        """What speaks for or against all passages alike."""
        size = max(1, self._base.size)
        bonus = SMALL_BASE_BONUS * math.log(max(1, LARGE_BASE / size))
        if await self._base.missing_words(query):
            return bonus - MISSING_WORD_PENALTY * min(1, size / WORDY_BASE)
        return bonus

    async def _as_follow_up(self, query: str, earlier: Evidence, bonus: float) -> list[Verdict]:
        """A passage of the same document may leave unsaid what the question leaves unsaid."""
        filters = {"source": [passage.source for passage in earlier.passages]}
        found = await self._base.candidates(query, FOLLOW_UP_CANDIDATES, filters=filters)
        alone = await self._weigh(query, found, bonus)
        joint = await self._weigh(f"{earlier.query} {query}", found, bonus)
        return [
            one._replace(logit=min(one.logit + SAME_DOCUMENT_BONUS, both.logit))
            for one, both in zip(alone, joint, strict=True)
        ]

    async def _weigh(self, query: str, found: list[Passage], bonus: float) -> list[Verdict]:
        least = max((passage.relevance for passage in found), default=0) - CLOSE_TO_THE_BEST
        close = [excerpts.narrowed(p, query, self._language) for p in found if p.relevance >= least]
        logits = await self._reranker.score(query, list(map(_read, close)))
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


def _goes_with(best: Verdict, other: Verdict) -> bool:
    """A stored answer stands alone, since it may have been taught to correct a document."""
    first, second = best.passage, other.passage
    if first.id == second.id or first.text == second.text or "question" in first.metadata:
        return False
    if _is_opening(first) and second.source == first.source and other.margin > 0:
        return True
    return other.margin > max(best.margin - ABOUT_EQUAL, -1) and not _is_opening(second)


def _is_opening(passage: Passage) -> bool:
    """One like "Learn how to reset your password." fits a question well, and answers nothing."""
    about = passage.metadata
    is_first = "title" in about and about.get("heading", about["title"]) == about["title"]
    return is_first and length(passage.text) <= excerpts.SHORT and "question" not in about


def _read(passage: Passage) -> str:
    """What the reranker is given."""
    text = excerpts.without_links(Chunk(passage.text, passage.metadata).words)
    return text[: len(text) * READ_LENGTH // max(length(text), 1)]
