"""A linear model in which each clue votes for the actions that stories take beside it."""

import math
from collections import defaultdict

from msgspec import Struct

from bothost.events import LISTEN
from bothost.training_data import Decision
from bothost_policies.learned.clues import Past, clues, pointers
from bothost_policies.learned.examples import BENT_WEIGHT, Examples

MAX_DECISIONS = 600


class Ballot(Struct):
    labels: list[str]
    votes: dict[str, dict[int, float]]

    def chances(self, past: Past) -> dict[str, float]:
        scores = [0.0] * len(self.labels)
        for clue, strength in clues(past).items() if self.votes else ():
            for number, vote in self.votes.get(clue, {}).items():
                scores[number] += strength * vote
        pointed, best = pointers(past), max(scores)
        odds: dict[str, float] = defaultdict(float)
        for label, score in zip(self.labels, scores, strict=True):
            odds[pointed.get(label, label) or LISTEN] += math.exp(score - best)
        total = sum(odds.values())
        return {action: value / total for action, value in odds.items()}


def by_action(decisions: list[Decision]) -> list[list[Decision]]:
    groups = defaultdict(list)
    for decision in decisions:
        groups[decision.action].append(decision)
    return list(groups.values())


def learn_ballot(decisions: list[Decision], examples: Examples) -> Ballot:
    stride = math.ceil(len(decisions) / MAX_DECISIONS)  # thinned evenly, but no action is lost
    labels: dict[str, int] = {}
    written = []
    for decision in (d for same in by_action(decisions) for d in same[::stride]):
        past, label = examples.path_to(decision), decision.action
        if decision.situation.action != LISTEN:
            label = next((name for name, to in pointers(past).items() if to == label), label)
        labels.setdefault(label, len(labels))
        written.append((decision, past, label))
    if len(labels) == 1:
        return Ballot([*labels], {})

    from bothost_policies.learned.fitting import fit  # serving needs no numpy

    rows = [(clues(past), labels[label], 1.0) for _, past, label in written]
    # What other stories bring into a bent path is chance, and would grow with the whole bot.
    known = {clue for found, _, _ in rows for clue in found}
    for decision, _, label in written:
        for bent in examples.bent_paths_to(decision):
            if pointers(bent).get(label, label) == decision.action:
                found = {clue: strength for clue, strength in clues(bent).items() if clue in known}
                rows.append((found, labels[label], BENT_WEIGHT))
    return Ballot([*labels], fit(rows, len(labels)))
