"""Predict the next action in conversations that no story spells out."""

from collections import defaultdict
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from bothost import Policy, Proposal, View
from bothost.events import LISTEN
from bothost.graph.nodes import Files, TrainingData
from bothost.jsonio import dumps, loads_as
from bothost.training_data import Situation
from bothost_policies.end_to_end import as_intent
from bothost_policies.learned.clues import WINDOW, occasion
from bothost_policies.learned.examples import Examples
from bothost_policies.learned.occasions import Occasion, learn
from bothost_policies.story_view import RuleOnly, story_proposal


class _Learnt(Struct):
    occasions: dict[str, Occasion]
    texts: frozenset[str]
    listening_rate: float
    rule_only: RuleOnly


class LearnedPolicy(Policy):
    needs = frozenset({"stories"})
    horizon = WINDOW

    def prepare(self) -> None:
        message = f"{self.name} is served by a linear model of the stories, with no neural network."
        self.context.problems.note(self.where, message)

    def train(self, data: TrainingData) -> Files:
        written = data.stories.stories
        decisions = [replace(d, situation=_text_as_intent(d.situation)) for d in written]
        examples = Examples(decisions)
        groups = defaultdict(list)
        for decision in decisions:
            if decision.situation.action is not None:
                groups[occasion(decision.situation)].append(decision)
        after_bot = [d.action for d in decisions if d.situation.action not in (None, LISTEN)]
        learnt = _Learnt(
            {name: learn(group, decisions, examples) for name, group in groups.items()},
            frozenset(as_intent(d.situation.text) for d in written if d.situation.text),
            after_bot.count(LISTEN) / max(len(after_bot), 1),
            RuleOnly.find(data.stories),
        )
        return {"learnt.json": dumps(learnt)}

    def load(self, files: Files) -> None:
        self._learnt = loads_as(_Learnt, files["learnt.json"])

    async def propose(self, view: View) -> Proposal | None:
        state, learnt = view.state, self._learnt
        # The present counts as it is, even in a turn that a rule has begun.
        seen = [next(state.situations()), *islice(state.story_situations(), 1, WINDOW)]
        past = [self._read(situation) for situation in seen]
        now = past[0]

        known = learnt.occasions.get(occasion(now))
        if known is None and now.action in (None, LISTEN):
            return None
        chances = (
            known.chances(past, learnt.occasions) if known else {LISTEN: learnt.listening_rate}
        )
        if state.active_loop and now.action != LISTEN and not (known and known.happens_in_loops):
            # As after a rule that knows nothing of the loop, the loop takes over again.
            chances[state.active_loop] = chances.get(state.active_loop, 0) + chances.pop(LISTEN, 0)
        allowed = {name: chance for name, chance in chances.items() if name not in view.rejected}
        if not any(allowed.values()):
            return None
        action = max(allowed, key=allowed.__getitem__)
        return story_proposal(view, action, allowed[action], "Like the stories.")

    def _read(self, situation: Situation) -> Situation:
        """Let a text stand in for the intent if an end-to-end step has it."""
        situation = self._learnt.rule_only.hide(situation)
        if (
            self._learnt.texts
            and situation.text
            and as_intent(situation.text) in self._learnt.texts
        ):
            return _text_as_intent(situation)
        return situation


class UnexpectedIntentPolicy(Policy):
    """Rasa's UnexpecTEDIntentPolicy only marks turns for later review, so it can abstain."""

    def prepare(self) -> None:
        message = f"{self.name} is accepted, and never predicts action_unlikely_intent."
        self.context.problems.note(self.where, message)

    async def propose(self, view: View) -> None:
        return None


def _text_as_intent(situation: Situation) -> Situation:
    return situation._replace(intent=as_intent(situation.text)) if situation.text else situation
