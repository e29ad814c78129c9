"""Carry through what the selector or a trigger began, before other policies can take the turn."""

import re
from functools import cached_property
from itertools import islice

from bothost import Policy, Proposal, Tier, View
from bothost.events import LISTEN
from bothost.prompts import recent_events
from bothost_llm.history import choice, result, since_last
from bothost_llm.names import ASK_CONFIRMATION, CHOICE, PENDING, REPLY, RESULT
from bothost_llm.policies.selector import Selector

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


class FollowThroughPolicy(Policy):
    """Stories and learned policies know nothing of an agent's steps, and would guess."""

    tier = Tier.MEMOIZED

    @cached_property
    def _selector(self) -> Selector:
        policies = self.context.model.policies
        return next(policy for policy in policies if isinstance(policy, Selector))

    async def propose(self, view: View) -> Proposal | None:
        state = view.state
        if state.latest_action == LISTEN or not state.notes.keys() & {CHOICE, RESULT}:
            return None
        this_turn = since_last(await recent_events(view, turns=1), "user")
        match since_last(this_turn, CHOICE, RESULT):
            case [step, *_] if (
                "metadata" in step or step["action"] not in self.context.domain.forms
            ):
                return await self._selector.propose(view)
        return None  # what follows a form with no executer is for the bot's stories to say
