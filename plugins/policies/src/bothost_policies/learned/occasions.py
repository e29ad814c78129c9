"""What the stories do on one occasion, and how far that can be trusted in another conversation."""

import math
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice, pairwise

from msgspec import Struct

from bothost.events import LISTEN
from bothost.training_data import Decision, Situation
from bothost_policies.learned.clues import Past, clues, occasion, pointers
from bothost_policies.learned.examples import BENT_WEIGHT, Examples

MAX_DECISIONS = 600
ASIDES_BRIDGED = 3
"""A question is still open after this many unrelated turns."""
CLEAR_CHANCE = 0.7
START = ""
"""In place of a question, for a message that opens a story."""
_YES_OR_NO = ("affirm", "deny", "yes", "no", "confirm", "agree", "disagree")


class Occasion(Struct):
    labels: list[str]
    votes: dict[str, list[float]]
    reactions: dict[str, list[str]]
    """For a message: by what the bot had done last, the actions that stories take."""
    is_answer: bool
    """Whether the message, like a "yes", means nothing without its question."""
    deciders: dict[str, list[str | None]]
    """The slots whose value alone tells the actions apart, with the values that stories have."""
    happens_in_loops: bool

    def chances(self, past: Past, others: "Mapping[str, Occasion]") -> dict[str, float]:
        """Each action's chance of being right. What is missing to 1 is the chance that none is."""
        chances = self._by_clues(past)
        slots = dict(past[0].slots)
        is_untold = any(slots.get(name) not in known for name, known in self.deciders.items())
        if is_untold and max(chances.values()) < CLEAR_CHANCE:
            return {}
        if past[0].action != LISTEN:
            return chances
        asked = [*_open_questions(past, others), START]
        fitting = next((self.reactions[q] for q in asked if q in self.reactions), None)
        if self.is_answer:
            total = sum(chances[action] for action in fitting or ())
            return {action: chances[action] / total for action in fitting or ()}
        if fitting:
            return chances
        # Out of place. The more places the stories have it in, and agree, the less that matters.
        places = len(self.reactions)
        return {action: chance**2 * places / (places + 1) for action, chance in chances.items()}

    def _by_clues(self, past: Past) -> dict[str, float]:
        scores = [0.0] * len(self.labels)
        for clue, strength in clues(past).items() if self.votes else ():
            for number, vote in enumerate(self.votes.get(clue, ())):
                scores[number] += strength * vote
        pointed, best = pointers(past), max(scores)
        odds: dict[str, float] = defaultdict(float)
        for label, score in zip(self.labels, scores, strict=True):
            odds[pointed.get(label, label) or LISTEN] += math.exp(score - best)
        total = sum(odds.values())
        return {action: value / total for action, value in odds.items()}


def learn(group: list[Decision], decisions: list[Decision], examples: Examples) -> Occasion:
    """`group` holds those of the `decisions` that are taken on one occasion."""
    by_action = defaultdict(list)
    for decision in group:
        by_action[decision.action].append(decision)
    now = group[0].situation
    stride = math.ceil(len(group) / MAX_DECISIONS)  # thinned evenly, but no action is lost
    labels: dict[str, int] = {}
    written = []
    for decision in (d for same in by_action.values() for d in same[::stride]):
        past = examples.path_to(decision)
        pointing = (name for name, to in pointers(past).items() if to == decision.action)
        label = decision.action if now.action == LISTEN else next(pointing, decision.action)
        labels.setdefault(label, len(labels))
        written.append((decision, past, label))

    reactions: dict[str, set[str]] = defaultdict(set)
    for decision in group if now.action == LISTEN else ():
        for parent in decision.parents:
            reactions[decisions[parent].situation.action or START].add(decision.action)
    question_decides = len(by_action) > 1 and all(len(taken) == 1 for taken in reactions.values())
    return Occasion(
        [*labels],
        _votes(written, labels, examples) if len(labels) > 1 else {},
        {question: sorted(taken) for question, taken in reactions.items()},
        str(now.intent).lower() in _YES_OR_NO or (question_decides and START not in reactions),
        _deciders(by_action),
        any(decision.situation.loop for decision in group),
    )


def _votes(
    written: list[tuple[Decision, list[Situation], str]], labels: dict[str, int], examples: Examples
) -> dict[str, list[float]]:
    from bothost_policies.learned.fitting import fit  # serving needs no numpy

    rows = [(clues(past), labels[label], 1.0) for _, past, label in written]
    # What other stories bring into a bent path is chance, and would grow with the whole bot.
    known = {clue for found, _, _ in rows for clue in found}
    for decision, _, label in written:
        for past in examples.bent_paths_to(decision):
            if pointers(past).get(label, label) == decision.action:
                found = {clue: strength for clue, strength in clues(past).items() if clue in known}
                rows.append((found, labels[label], BENT_WEIGHT))
    return fit(rows, len(labels))


def _deciders(by_action: Mapping[str, list[Decision]]) -> dict[str, list[str | None]]:
    slots = [[dict(d.situation.slots) for d in same] for same in by_action.values()]
    deciders = {}
    for name in sorted({name for same in slots for given in same for name in given}):
        values = [v for same in slots for v in dict.fromkeys(given.get(name) for given in same)]
        if len(by_action) > 1 and len(set(values)) == len(values):
            deciders[name] = values
    return deciders


def _open_questions(past: Past, occasions: Mapping[str, Occasion]) -> list[str]:
    """What the bot did last before each recent message, unless an earlier one has answered it."""
    exchanges = ((now, before.action) for now, before in pairwise(past) if now.action == LISTEN)
    found, answered = [], set()
    for turns_ago, (message, question) in enumerate(islice(exchanges, ASIDES_BRIDGED + 1)):
        known = occasions.get(occasion(message))
        if turns_ago and known and known.is_answer and question in known.reactions:
            answered.add(question)  # also where it was asked before, and asked again after an aside
        elif question and question not in answered:
            found.append(question)
    return found
