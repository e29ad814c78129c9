"""The policy that lets the documents overrule an intent of which the NLU is unsure."""

from bothost import Policy, Proposal, Tier, View, commands, stack
from bothost.events import LISTEN
from bothost.parts import LenientSettings
from bothost_knowledge.answers.action import automatic_answers, best_evidence
from bothost_knowledge.answers.evidence import message_text
from bothost_knowledge.answers.policy import side_answer

SURE_CONFIDENCE = 0.9


class WeakIntentSettings(LenientSettings):
    ignored_intents: list[str] = []


class WeakIntentPolicy(Policy):
    """A classifier with few intents gives one of them to questions that it has never seen."""

    settings: WeakIntentSettings
    tier = Tier.RULE

    async def start(self) -> None:
        self._answers = automatic_answers(self.context)

    async def propose(self, view: View) -> Proposal | None:
        message = view.state.latest_message
        intent = message.get("intent") or {}
        confidence = intent.get("confidence") or 1
        if view.state.latest_action != LISTEN or confidence >= SURE_CONFIDENCE:
            return None
        if intent.get("name") in (None, "nlu_fallback", *self.settings.ignored_intents):
            return None
        has_commands = any(event["event"] == commands.EVENT for event in view.new_events)
        if has_commands or stack.waiting(view.state) or not (text := message_text(view)):
            return None
        if message.get("entities") and not self.context.language.is_question(text):
            return None  # "Berlin" answers the bot, whatever the documents say of Berlin
        untried = [answer for answer in self._answers if answer.name not in view.rejected]
        best = await best_evidence(untried, view, [text], judged=True)
        return await side_answer(view, *best) if best and best[0].relevance > confidence else None
