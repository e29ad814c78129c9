"""Predict the next action in conversations that no story spells out."""

from collections import defaultdict
from itertools import islice

from msgspec import Struct, field
from msgspec.structs import replace

from bothost import Policy, Proposal, View
from bothost.events import LISTEN
from bothost.graph.nodes import Files, TrainingData
from bothost.jsonio import dumps, loads_as
from bothost.training_data import Situation
from bothost_policies.end_to_end import as_intent
from bothost_policies.learned.augmentation import StorySampler
from bothost_policies.learned.features import WINDOW, last_step
from bothost_policies.learned.step_model import StepModel, train_step_model
from bothost_policies.story_view import RuleOnly, story_proposal


class _Trained(Struct):
    models: dict[str, StepModel] = field(name="occasions")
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
        sampler = StorySampler(decisions)
        groups = defaultdict(list)
        for decision in decisions:
            if decision.situation.action is not None:
                groups[last_step(decision.situation)].append(decision)
        after_bot = [d.action for d in decisions if d.situation.action not in (None, LISTEN)]
        trained = _Trained(
            {name: train_step_model(group, decisions, sampler) for name, group in groups.items()},
            frozenset(as_intent(d.situation.text) for d in written if d.situation.text),
            after_bot.count(LISTEN) / max(len(after_bot), 1),
            RuleOnly.find(data.stories),
        )
        return {"learnt.json": dumps(trained)}

    def load(self, files: Files) -> None:
        self._trained = loads_as(_Trained, files["learnt.json"])

    async def propose(self, view: View) -> Proposal | None:
        state, trained = view.state, self._trained
        # Use the real current situation, even if this turn is hidden from stories.
        seen = [next(state.situations()), *islice(state.story_situations(), 1, WINDOW)]
        past = [self._read(situation) for situation in seen]
        now = past[0]

        known = trained.models.get(last_step(now))
        if known is None and now.action in (None, LISTEN):
            return None
        probabilities = (
            known.probabilities(past, trained.models) if known else {LISTEN: trained.listening_rate}
        )
        if state.active_loop and now.action != LISTEN and not (known and known.happens_in_loops):
            # As after a rule that knows nothing of the loop, the loop takes over again.
            probabilities[state.active_loop] = probabilities.get(
                state.active_loop, 0
            ) + probabilities.pop(LISTEN, 0)
        allowed = {
            name: probability
            for name, probability in probabilities.items()
            if name not in view.rejected
        }
        if not any(allowed.values()):
            return None
        action = max(allowed, key=allowed.__getitem__)
        return story_proposal(view, action, allowed[action], "Like the stories.")

    def _read(self, situation: Situation) -> Situation:
        """Let a text stand in for the intent if an end-to-end step has it."""
        situation = self._trained.rule_only.hide(situation)
        if (
            self._trained.texts
            and situation.text
            and as_intent(situation.text) in self._trained.texts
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
