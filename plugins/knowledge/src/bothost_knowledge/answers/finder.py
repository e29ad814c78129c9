"""Find what one base has for a message: passages for a model to judge, or to quote."""

from bothost import View
from bothost.services import Knowledge, Passage
from bothost_knowledge.answers import excerpts
from bothost_knowledge.answers.evidence import Evidence
from bothost_knowledge.answers.judge import Judge
from bothost_knowledge.base import Documents, within

SHOWN_TOKENS = 3000
"""For all of a model's passages, unless the base sets `max_tokens`."""


class Finder:
    def __init__(self, base: Knowledge, view: View) -> None:
        self._base = base
        self._view = view

    async def candidates(self, queries: list[str], limit: int) -> Evidence | None:
        """For the first of the queries that a passage fits, or else for the closest one."""
        base, loose = self._base, []
        for query in queries:
            if not isinstance(base, Documents):
                if passages := await base.candidates(query, limit):
                    return self._evidence(query, passages)
            elif passages := await base.candidates(query, limit):
                budget = base.settings.max_tokens or SHOWN_TOKENS
                loose.append(found := self._evidence(query, within(passages, budget)))
                if found.relevance >= base.settings.min_relevance:
                    return found
        return max(loose, key=lambda found: found.relevance, default=None)

    async def quotation(self, queries: list[str]) -> Evidence | None:
        """For the first of the queries that a passage answers."""
        for query in queries:
            if found := await self._quotation(query):
                return found
        return None

    async def _quotation(self, query: str) -> Evidence | None:
        base, context = self._base, self._base.context
        if not (isinstance(base, Documents) and base.reranker):
            language = context.blueprint.language.lower()[:2]
            found = [excerpts.narrowed(p, query, language) for p in await base.search(query, 1)]
            return self._evidence(query, found) if found else None
        if context.language.means(query, "yes", "no", "polite"):
            return None
        earlier = await Evidence.of_previous_message(self._view)
        earlier = earlier if earlier and earlier.knowledge == base.name else None
        passages, confidence = await Judge(base, base.reranker).answer(query, earlier)
        return self._evidence(query, passages, confidence) if passages else None

    def _evidence(
        self, query: str, passages: list[Passage], confidence: float | None = None
    ) -> Evidence:
        message_id = self._view.state.latest_message.get("message_id")
        return Evidence(message_id, query, self._base.name, passages, confidence)
