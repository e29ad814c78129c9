"""The policy that answers from knowledge when no rule or story has an answer."""

import asyncio

from bothost import Policy, Proposal, Tier, View
from bothost.events import LISTEN
from bothost_knowledge.answers import forms
from bothost_knowledge.answers.action import Answer, aside
from bothost_knowledge.answers.evidence import message_text, queries
from bothost_knowledge.layout import UNKNOWN_ACTION


class KnowledgePolicy(Policy):
    tier = Tier.GENERATIVE

    async def start(self) -> None:
        answers = self.context.model.parts_of(Answer)
        self._answers = [a for a in answers if a.settings.knowledge and a.settings.automatic]
        self._interrupting = [a for a in self._answers if a.settings.interrupt_forms]

    async def propose(self, view: View) -> Proposal | None:
        if view.state.latest_action != LISTEN or not (self._answers and message_text(view)):
            return None
        if answer := await self._best_of(self._answers, view):
            return answer
        if view.state.active_loop and not forms.is_question(view):
            return None  # it is an answer that the form did not understand
        return _unknown(view, last_resort=True)

    async def interrupt(self, view: View) -> Proposal | None:
        """A form that takes any text never rejects a message, so `propose` would not be asked."""
        if not (self._interrupting and await forms.takes_a_question(view)):
            return None
        if answer := await self._best_of(self._interrupting, view):
            return answer
        # A form that a model fills can tell for itself.
        is_plain = self.context.blueprint.actions[str(view.state.active_loop)].type == "form"
        return _unknown(view) if is_plain and await forms.cannot_be_the_answer(view) else None

    async def _best_of(self, answers: list[Answer], view: View) -> Proposal | None:
        model = next((answer.model for answer in answers if answer.model), None)
        asked = await queries(view, model)
        results = await asyncio.gather(*(answer.gather(view, asked) for answer in answers))
        found = [(e, a) for e, a in zip(results, answers, strict=True) if e]
        if not found:
            return None
        best, answer = max(found, key=lambda pair: pair[0].relevance)
        reason = f"{best.passages[0].citation} fits."
        notes = [best.event(), aside(view)]
        return Proposal(answer.name, best.relevance, reason, hidden=True, events=notes)


def _unknown(view: View, last_resort: bool = False) -> Proposal:
    return Proposal(
        UNKNOWN_ACTION,
        confidence=0,
        reason="No passage fits.",
        last_resort=last_resort,
        hidden=True,
        events=[aside(view)],
        yields_to=(Tier.GENERATIVE, Tier.FALLBACK),
    )
