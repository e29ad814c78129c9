"""The policy that answers from knowledge when no rule or story has an answer."""

import asyncio
from functools import cached_property

from bothost import Policy, Proposal, Tier, View
from bothost.events import LISTEN
from bothost.parts import LenientSettings
from bothost_knowledge.answers.action import Answer, aside
from bothost_knowledge.answers.evidence import message_text, queries
from bothost_knowledge.answers.forms import QUESTION, QuestionsFirst
from bothost_knowledge.layout import UNKNOWN_ACTION


class KnowledgeSettings(LenientSettings):
    interrupt_forms: bool = True
    """Answer a question even where a form would take any text as the value of its slot."""
    after_fallback: bool = True
    """Leave "I don't know" to the bot's own fallback. The layout turns it off if that is silent."""


class KnowledgePolicy(Policy):
    settings: KnowledgeSettings
    tier = Tier.GENERATIVE

    async def start(self) -> None:
        actions = self.context.bot.model.actions
        for name in self.context.domain.forms if self.settings.interrupt_forms else ():
            actions[name] = QuestionsFirst(actions[name], self.find_answer)

    async def propose(self, view: View) -> Proposal | None:
        if view.state.latest_action != LISTEN or not message_text(view):
            return None
        return await self.find_answer(view) or self._give_up(view)

    async def find_answer(self, view: View) -> Proposal | None:
        model = next((answer.model for answer in self._answers if answer.model), None)
        asked = await queries(view, model)
        results = await asyncio.gather(*(answer.gather(view, asked) for answer in self._answers))
        found = [(e, a) for e, a in zip(results, self._answers, strict=True) if e]
        if not found:
            return None
        best, answer = max(found, key=lambda pair: pair[0].relevance)
        reason = f"{best.passages[0].citation} fits."
        notes = [best.event(), aside(view)]
        return Proposal(answer.name, best.relevance, reason, hidden=True, events=notes)

    def _give_up(self, view: View) -> Proposal | None:
        tiers = {policy.tier for policy in self.context.bot.model.policies if policy is not self}
        if not self._answers or Tier.FALLBACK in tiers:
            return None
        if view.state.active_loop and not QUESTION.search(message_text(view)):
            return None  # an answer that the form did not understand
        return Proposal(
            UNKNOWN_ACTION,
            0,
            "No passage fits.",
            last_resort=Tier.GENERATIVE in tiers or self.settings.after_fallback,
            hidden=True,
            events=[aside(view)],
        )

    @cached_property
    def _answers(self) -> list[Answer]:
        actions = self.context.bot.model.actions.values()
        answers = [action for action in actions if isinstance(action, Answer)]
        return [a for a in answers if a.settings.knowledge and a.settings.automatic]
