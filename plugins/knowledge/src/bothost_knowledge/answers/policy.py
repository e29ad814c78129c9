"""The policy that answers from knowledge when no rule or story has an answer."""

from bothost import Action, Policy, Proposal, Tier, View, stack
from bothost.answers import read_repair
from bothost.events import LISTEN
from bothost_knowledge.answers import forms
from bothost_knowledge.answers.action import Answer, automatic_answers, best_evidence
from bothost_knowledge.answers.evidence import Evidence, message_text, queries
from bothost_knowledge.layout import UNKNOWN_ACTION


class KnowledgePolicy(Policy):
    tier = Tier.GENERATIVE

    async def start(self) -> None:
        self._actions = self.context.blueprint.actions
        self._answers = automatic_answers(self.context)
        self._interrupting = [a for a in self._answers if a.settings.interrupt_forms]

    async def propose(self, view: View) -> Proposal | None:
        text, frame = message_text(view), stack.waiting(view.state)
        if view.state.latest_action != LISTEN or not (self._answers and text):
            return None
        if frame and frame.is_loop and not frame.rejected and frame.name in self._actions:
            return None  # `interrupt` has already left the message to it
        is_question = self.context.language.is_question(text)
        may_be_answer = bool(view.state.active_loop) and not is_question
        untried = [answer for answer in self._answers if answer.name not in view.rejected]
        if answer := await self._best_of(untried, view, judged=may_be_answer):
            return answer
        if may_be_answer:
            return None  # the form did not understand it
        return _unknown(last_resort=True)

    async def interrupt(self, view: View) -> Proposal | None:
        """A workflow, or a form that takes any text, rejects nothing, so `propose` is not asked."""
        language = self.context.language
        name = str(view.state.active_loop)
        if not self._interrupting:
            return None
        if not (await forms.takes_a_question(view, language) or await self._is_aside(view, name)):
            return None
        form = self._actions[name]
        if form.settings.get("repairs") and read_repair(message_text(view), language):
            return None  # "Can I talk to a person?"
        if answer := await self._best_of(self._interrupting, view, judged=True):
            return answer
        # A form that a model fills can tell for itself.
        is_plain = form.type == "form"
        is_question = is_plain and await forms.cannot_be_the_answer(view, language)
        return _unknown() if is_question else None

    async def _is_aside(self, view: View, name: str) -> bool:
        """Whether it is a question that a waiting workflow would only refuse."""
        action = self.context.model.actions[name]
        if not (isinstance(action, Action) and self._actions[name].type == "workflow"):
            return False
        is_question = self.context.language.is_question(message_text(view))
        return is_question and not await action.takes_message(view)

    async def _best_of(self, answers: list[Answer], view: View, judged: bool) -> Proposal | None:
        model = next((answer.model for answer in answers if answer.model), None)
        asked = await queries(view, model, [answer.base for answer in answers])
        found = await best_evidence(answers, view, asked, judged)
        return await side_answer(view, *found) if found else None


async def side_answer(view: View, found: Evidence, answer: Answer) -> Proposal:
    if answer.model and found.confidence:  # it is shown more than the passage that was judged
        found = await answer.gather(view, [found.query]) or found
    reason = f"{found.passages[0].citation} fits."
    notes = [found.event(), stack.side_question(answer.name)]
    return Proposal(answer.name, found.relevance, reason, hidden=True, events=notes)


def _unknown(last_resort: bool = False) -> Proposal:
    return Proposal(
        UNKNOWN_ACTION,
        confidence=0,
        reason="No passage fits.",
        last_resort=last_resort,
        hidden=True,
        events=[stack.side_question(UNKNOWN_ACTION)],
        yields_to=(Tier.GENERATIVE, Tier.FALLBACK),
    )
