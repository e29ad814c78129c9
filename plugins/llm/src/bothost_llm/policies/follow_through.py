"""Keep a turn that the selector or a trigger began from the policies that learn from stories."""

from bothost import Policy, Proposal, Tier, View
from bothost.events import LISTEN
from bothost.prompts import recent_events
from bothost_llm.history import since_last
from bothost_llm.names import CHOICE, RESULT

_LEAVE_TO_THE_AGENT = Proposal(
    LISTEN, reason="The agent has this turn.", last_resort=True, yields_to=[Tier.GENERATIVE]
)


class FollowThroughPolicy(Policy):
    """Stories and learned policies know nothing of an agent's steps, and would guess."""

    tier = Tier.MEMOIZED

    async def propose(self, view: View) -> Proposal | None:
        state = view.state
        if state.latest_action == LISTEN or not state.notes.keys() & {CHOICE, RESULT}:
            return None
        this_turn = since_last(await recent_events(view, turns=1), "user")
        match since_last(this_turn, CHOICE, RESULT):
            case [step, *_] if (
                "metadata" in step or step["action"] not in self.context.domain.forms
            ):
                return _LEAVE_TO_THE_AGENT
        return None  # what follows a form with no executer is for the bot's stories to say
