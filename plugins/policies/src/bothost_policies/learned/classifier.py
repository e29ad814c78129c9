"""A linear classifier from a conversation's features to the next action."""

import math
from collections import defaultdict

from msgspec import Struct, field

from bothost.events import LISTEN
from bothost.training_data import Decision
from bothost_policies.learned.augmentation import AUGMENTED_WEIGHT, StorySampler
from bothost_policies.learned.features import Past, features, relative_labels

MAX_DECISIONS = 600


class Classifier(Struct):
    labels: list[str]
    weights: dict[str, dict[int, float]] = field(name="votes")
    """By feature, then by the number of the label."""

    def probabilities(self, past: Past) -> dict[str, float]:
        scores = [0.0] * len(self.labels)
        for feature, strength in features(past).items() if self.weights else ():
            for number, weight in self.weights.get(feature, {}).items():
                scores[number] += strength * weight
        relative, best = relative_labels(past), max(scores)
        odds: dict[str, float] = defaultdict(float)
        for label, score in zip(self.labels, scores, strict=True):
            odds[relative.get(label, label) or LISTEN] += math.exp(score - best)
        total = sum(odds.values())
        return {action: value / total for action, value in odds.items()}


def by_action(decisions: list[Decision]) -> list[list[Decision]]:
    groups = defaultdict(list)
    for decision in decisions:
        groups[decision.action].append(decision)
    return list(groups.values())


def train_classifier(decisions: list[Decision], sampler: StorySampler) -> Classifier:
    stride = math.ceil(len(decisions) / MAX_DECISIONS)  # thinned evenly, but no action is lost
    labels: dict[str, int] = {}
    written = []
    for decision in (d for same in by_action(decisions) for d in same[::stride]):
        past, label = sampler.path_to(decision), decision.action
        if decision.situation.action != LISTEN:
            label = next((name for name, to in relative_labels(past).items() if to == label), label)
        labels.setdefault(label, len(labels))
        written.append((decision, past, label))
    if len(labels) == 1:
        return Classifier([*labels], {})

    from bothost_policies.learned.fitting import fit  # serving needs no numpy

    rows = [(features(past), labels[label], 1.0) for _, past, label in written]
    # What other stories bring into an augmented path is noise, and would grow with the whole bot.
    known = {feature for found, _, _ in rows for feature in found}
    for decision, _, label in written:
        for path in sampler.augmented_paths_to(decision):
            if relative_labels(path).get(label, label) == decision.action:
                found = {name: value for name, value in features(path).items() if name in known}
                rows.append((found, labels[label], AUGMENTED_WEIGHT))
    return Classifier([*labels], fit(rows, len(labels)))
