"""Read the user's answer to a confirmation."""

from bothost import Policy, Proposal, Tier, View, stack
from bothost_llm.form_state import message_text
from bothost_llm.history import choice, result
from bothost_llm.names import ASK_CONFIRMATION, REPLY


class ConfirmationPolicy(Policy):
    """Only a plain yes is consent. Any other answer than yes or no is a new message."""

    tier = Tier.RULE

    async def propose(self, view: View) -> Proposal | None:
        state, frame = view.state, stack.waiting(view.state)
        if not (frame and stack.has_answer(state, ASK_CONFIRMATION)) or state.is_external:
            return None
        action, text = frame.data["action"], message_text(state)
        if self.context.language.means(text, "yes"):
            agreed = {key: frame.data[key] for key in ("slots", "draft") if key in frame.data}
            chosen = choice(action, confirmed=True, **agreed)
            return Proposal(action, reason="The user agreed.", events=[chosen])
        if self.context.language.means(text, "no", "cancel"):
            name = frame.data.get("name") or action
            refusal = result(name, "The user said no, so it was not run.", {}, error="declined")
            events = [refusal, choice(REPLY)]
            return Proposal(REPLY, reason="The user declined.", hidden=True, events=events)
        return None
