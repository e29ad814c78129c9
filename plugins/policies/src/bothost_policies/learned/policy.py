"""Predict the next action in conversations that no story spells out."""

import math
from collections import defaultdict
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from bothost import Policy, Proposal, View
from bothost.events import LISTEN
from bothost.graph.nodes import Files, TrainingData
from bothost.jsonio import dumps, loads_as
from bothost.training_data import Decision, Situation
from bothost_policies.learned import texts
from bothost_policies.learned.clues import WINDOW, Past, clues, occasion, pointers, questions
from bothost_policies.learned.examples import Examples
from bothost_policies.story_view import RuleOnly, story_proposal

MAX_DECISIONS_OF_AN_OCCASION = 600
ASIDES_BRIDGED = 3
"""A message is still in its place after this many unrelated turns."""


class _Occasion(Struct):
    labels: list[str]
    votes: dict[str, list[float]]
    questions: list[str | None]
    """What the bot had done last when the stories came to it."""
    happens_in_loops: bool


class _Learnt(Struct):
    occasions: dict[str, _Occasion]
    texts: list[str]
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
            {name: _learn(group, decisions, examples) for name, group in groups.items()},
            sorted({d.situation.text for d in written if d.situation.text}),
            after_bot.count(LISTEN) / max(len(after_bot), 1),
            RuleOnly.find(data.stories),
        )
        return {"learnt.json": dumps(learnt)}

    def load(self, files: Files) -> None:
        self._learnt = loads_as(_Learnt, files["learnt.json"])
        self._texts = texts.Texts(self._learnt.texts)

    async def propose(self, view: View) -> Proposal | None:
        state, learnt = view.state, self._learnt
        # The present counts as it is, even in a turn that a rule has begun.
        seen = [next(state.situations()), *islice(state.story_situations(), 1, WINDOW)]
        read = [self._read(learnt.rule_only.hide(situation)) for situation in seen]
        past, likeness = [situation for situation, _ in read], read[0][1]
        now = past[0]

        known = learnt.occasions.get(occasion(now))
        if known is None and now.action in (None, LISTEN):
            return None
        chances = _chances(known, past) if known else {LISTEN: learnt.listening_rate}
        if state.active_loop and now.action != LISTEN and not (known and known.happens_in_loops):
            # As after a rule that knows nothing of the loop, the loop takes over again.
            chances[state.active_loop] = chances.get(state.active_loop, 0) + chances.pop(LISTEN, 0)
        allowed = {name: chance for name, chance in chances.items() if name not in view.rejected}
        if not any(allowed.values()):
            return None
        action = max(allowed, key=allowed.__getitem__)
        confidence = allowed[action]
        if known and now.action == LISTEN:
            confidence = likeness * _allow_for_place(confidence, known, past)
        return story_proposal(view, action, confidence, "Like the stories.")

    def _read(self, situation: Situation) -> tuple[Situation, float]:
        """Let an end-to-end text stand in for the intent where it fits, and say how well."""
        intent, likeness = self._texts.nearest(situation.text) or ("", 0.0)
        has_use = f"user {situation.intent}" in self._learnt.occasions
        if likeness < (texts.SAME if has_use else texts.SIMILAR):
            return situation, 1.0
        return situation._replace(intent=intent), 1.0 if likeness >= texts.SAME else likeness


class UnexpectedIntentPolicy(Policy):
    """Rasa's UnexpecTEDIntentPolicy only marks turns for later review, so it can abstain."""

    def prepare(self) -> None:
        message = f"{self.name} is accepted, and never predicts action_unlikely_intent."
        self.context.problems.note(self.where, message)

    async def propose(self, view: View) -> None:
        return None


def _text_as_intent(situation: Situation) -> Situation:
    return (
        situation._replace(intent=texts.as_intent(situation.text)) if situation.text else situation
    )


def _learn(group: list[Decision], decisions: list[Decision], examples: Examples) -> _Occasion:
    # Thinned evenly, but never to the loss of an action.
    stride = math.ceil(len(group) / MAX_DECISIONS_OF_AN_OCCASION)
    by_action = defaultdict(list)
    for decision in group:
        by_action[decision.action].append(decision)
    labels: dict[str, int] = {}
    drawn = []
    for decision in (d for same in by_action.values() for d in same[::stride]):
        pasts = list(examples.leading_to(decision))
        pointing = (name for name, to in pointers(pasts[0][0]).items() if to == decision.action)
        label = (
            decision.action
            if decision.situation.action == LISTEN
            else next(pointing, decision.action)
        )
        for past, weight in pasts:
            if pointers(past).get(label, label) == decision.action:
                drawn.append((past, labels.setdefault(label, len(labels)), weight))
    votes = {}
    if len(labels) > 1:
        from bothost_policies.learned.fitting import fit  # serving needs no numpy

        votes = fit([(clues(past), label, weight) for past, label, weight in drawn], len(labels))
    asked = dict.fromkeys(decisions[p].situation.action for d in group for p in d.parents)
    return _Occasion([*labels], votes, [*asked], any(d.situation.loop for d in group))


def _chances(known: _Occasion, past: Past) -> dict[str, float]:
    scores = [0.0] * len(known.labels)
    for clue, strength in clues(past).items() if known.votes else ():
        for number, vote in enumerate(known.votes.get(clue, ())):
            scores[number] += strength * vote
    pointed, best = pointers(past), max(scores)
    odds: dict[str, float] = defaultdict(float)
    for label, score in zip(known.labels, scores, strict=True):
        odds[pointed.get(label, label) or LISTEN] += math.exp(score - best)
    total = sum(odds.values())
    return {action: value / total for action, value in odds.items()}


def _allow_for_place(chance: float, known: _Occasion, past: Past) -> float:
    """Trust a message less where no story has it, such as a "yes" with no question before it.

    The more places the stories have it in, and the more they agree, the less its place matters.
    """
    recent = questions(past)[: ASIDES_BRIDGED + 1]
    if None in known.questions or any(question in known.questions for question in recent):
        return chance
    places = len(known.questions)
    return chance**2 * places / (places + 1)
