"""Draw training conversations from the stories, as written and augmented."""

import random
from collections.abc import Iterator

from bothost.events import LISTEN
from bothost.training_data import Decision, Situation
from bothost_policies.learned.features import WINDOW, Past

AUGMENTED_COPIES = 6
AUGMENTED_WEIGHT = 0.5 / AUGMENTED_COPIES


class StorySampler:
    def __init__(self, decisions: list[Decision]) -> None:
        self._decisions = decisions
        self._random = random.Random(0)
        endings = [d for d in decisions if d.action == LISTEN and d.situation.action is not None]
        self._finished = [self.path_to(decision) for decision in endings]
        # A turn that can open a story can be slipped into any other.
        self._digressions = [past[:-1] for past in self._finished if _turns(past) == 1]

    def path_to(self, decision: Decision) -> list[Situation]:
        """A past that ends in this decision, as a story has it."""
        past = [decision.situation]
        while (parents := decision.parents) and len(past) < WINDOW:
            decision = self._decisions[self._random.choice(parents) if parents[1:] else parents[0]]
            past.append(decision.situation)
        return past

    def augmented_paths_to(self, decision: Decision) -> Iterator[Past]:
        for _ in range(AUGMENTED_COPIES):
            augment = self._random.choice([self._after_another, self._with_digression])
            yield augment(self.path_to(decision))[:WINDOW]

    def _after_another(self, past: list[Situation]) -> list[Situation]:
        """The same story, begun where some other one stopped."""
        if past[-1].action is not None or not self._finished:
            return past
        other = self._random.choice(self._finished)
        if other[0].loop:
            return past
        inherited = dict(other[0].slots - past[-1].slots)
        continued = [
            s._replace(slots=frozenset((inherited | dict(s.slots)).items())) for s in past[:-1]
        ]
        return continued + other

    def _with_digression(self, past: list[Situation]) -> list[Situation]:
        """The same story, with an unrelated turn before one of its last messages."""
        messages = [n for n, s in enumerate(past[:-1], 1) if s.action == LISTEN][:2]
        if not (messages and self._digressions):
            return past
        at = self._random.choice(messages)
        slots, loop = past[at].slots, past[at].loop
        digression = [
            s._replace(slots=slots, loop=loop) for s in self._random.choice(self._digressions)
        ]
        return past[:at] + digression + past[at:]


def _turns(past: Past) -> int:
    return sum(situation.action == LISTEN for situation in past) if past[-1].action is None else 0
