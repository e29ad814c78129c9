"""The policy that answers from knowledge when no rule or story has an answer."""

import asyncio
from functools import partial

from bothost import Policy, Proposal, Tier, View
from bothost.events import LISTEN
from bothost.parts import LenientSettings
from bothost_knowledge.answers.action import Answer, aside
from bothost_knowledge.answers.evidence import message_text, queries
from bothost_knowledge.answers.forms import QUESTION, QuestionsFirst
from bothost_knowledge.layout import UNKNOWN_ACTION


class KnowledgeSettings(LenientSettings):
    after_fallback: bool = True
    """Leave "I don't know" to the bot's own fallback. The layout turns it off if that is silent."""


class KnowledgePolicy(Policy):
    settings: KnowledgeSettings
    tier = Tier.GENERATIVE

    async def start(self) -> None:
        model, actions = self.context.model, self.context.model.actions
        answers = [action for action in actions.values() if isinstance(action, Answer)]
        self._answers = [a for a in answers if a.settings.knowledge and a.settings.automatic]
        self._other_tiers = {policy.tier for policy in model.policies if policy is not self}
        if eager := [answer for answer in self._answers if answer.settings.interrupt_forms]:
            for name in self.context.domain.forms:
                actions[name] = QuestionsFirst(actions[name], partial(self._best_of, eager))

    async def propose(self, view: View) -> Proposal | None:
        if view.state.latest_action != LISTEN or not message_text(view):
            return None
        return await self._best_of(self._answers, view) or self._give_up(view)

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

    def _give_up(self, view: View) -> Proposal | None:
        if not self._answers or Tier.FALLBACK in self._other_tiers:
            return None
        if view.state.active_loop and not QUESTION.search(message_text(view)):
            return None  # an answer that the form did not understand
        return Proposal(
            UNKNOWN_ACTION,
            0,
            "No passage fits.",
            last_resort=Tier.GENERATIVE in self._other_tiers or self.settings.after_fallback,
            hidden=True,
            events=[aside(view)],
        )
