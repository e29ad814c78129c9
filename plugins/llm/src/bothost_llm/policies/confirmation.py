"""Read the user's answer to a confirmation."""

from bothost import Policy, Proposal, Tier, View, stack
from bothost.answers import agrees, read_answer
from bothost.commands import GoBack, SetSlot
from bothost.dialogue import State
from bothost.jsonio import JsonObject
from bothost_llm.actions.forms import LlmForm
from bothost_llm.actions.replies import question_of
from bothost_llm.form_state import message_text
from bothost_llm.history import choice, confirmation, pending, result, with_arguments
from bothost_llm.names import ASK_CONFIRMATION, REPLY


class ConfirmationPolicy(Policy):
    """Only a yes that adds nothing is consent. What is no repair either is a new message."""

    tier = Tier.RULE

    async def propose(self, view: View) -> Proposal | None:
        state, language = view.state, self.context.language
        if not stack.has_answer(state, ASK_CONFIRMATION) or state.is_external:
            return None
        waiting, text = pending(state), message_text(state)
        action, name = waiting["action"], waiting.get("name") or waiting["action"]
        if agrees(text, language, question_of(state)):
            agreed = {key: waiting[key] for key in ("slots", "draft") if key in waiting}
            chosen = choice(action, confirmed=True, **agreed)
            return Proposal(action, reason="The user agreed.", events=with_arguments(chosen))
        if language.means(text, "no"):
            refusal = result(name, "The user said no, so it was not run.", {}, error="declined")
            events = [refusal, choice(REPLY)]
            return Proposal(REPLY, reason="The user declined.", hidden=True, events=events)
        return await self._repair(state, name, waiting)

    async def _repair(self, state: State, name: str, waiting: JsonObject) -> Proposal | None:
        form, slots = self.context.model.actions.get(name), waiting.get("slots", {})
        earlier = form.answered(slots) if isinstance(form, LlmForm) else []
        match await read_answer(message_text(state), self.context, None, earlier, exact=True):
            case None:
                return None
            case SetSlot(slot, value):
                changed = {slot: value}
            case GoBack() if earlier:
                changed = {earlier[-1].name: None}
            case _:
                return Proposal(ASK_CONFIRMATION, reason="The user asked to leave it.", hidden=True)
        reason = "The user corrected it."
        if name != waiting["action"]:  # the form has run, and its executer waits
            return Proposal(
                name, reason=reason, events=[choice(name, slots=changed, is_exact=True)]
            )
        again = confirmation(name, waiting["question"], slots=slots | changed)
        return Proposal(
            ASK_CONFIRMATION, reason=reason, hidden=True, events=[again, choice(ASK_CONFIRMATION)]
        )
