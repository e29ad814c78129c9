"""Carry through what the selector or a trigger began, before other policies can take the turn."""

import re
from itertools import islice

from bothost import Policy, Proposal, Tier, View
from bothost.events import LISTEN
from bothost.prompts import recent_events
from bothost_llm.history import choice, result, since_last
from bothost_llm.names import ASK_CONFIRMATION, CHOICE, PENDING, REPLY, RESULT

_YES = re.compile(
    r"(y|yes|yeah|yep|ok|okay|sure|affirm|confirm|doit|goahead|是的?|好的?|对|确认|确定|可以)"
    r"{1,3}(please|thanks)?"
)
_NO = re.compile(r"(n|no|nope|deny|cancel|stop|dont|否|不[是要用了]?|取消|算了){1,3}(thanks)?")


class ConfirmationPolicy(Policy):
    """Only a plain yes is consent. Any other answer than yes or no is a new message."""

    tier = Tier.RULE
    horizon = 2

    async def propose(self, view: View) -> Proposal | None:
        state = view.state
        if (pending := state.notes.get(PENDING)) is None:
            return None
        if [past.action for past in islice(state.situations(), 2)] != [LISTEN, ASK_CONFIRMATION]:
            return None
        action, said = pending["action"], state.latest_message.get("text") or ""
        said = re.sub(r"[^\w?？]", "", said.casefold())
        if _YES.fullmatch(said):
            agreed = {key: pending[key] for key in ("slots", "draft") if key in pending}
            events = [choice(action, confirmed=True, **agreed)]
            return Proposal(action, reason="The user agreed.", events=events)
        if _NO.fullmatch(said):
            refusal = result(
                pending.get("name") or action, "The user said no, so it was not run.", {}
            )
            events = [refusal | {"error": "declined"}, choice(REPLY)]
            return Proposal(REPLY, reason="The user declined.", hidden=True, events=events)
        return None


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
