"""What the stories do after one intent or action, and how far another conversation can trust it."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import islice, pairwise

from msgspec import Struct, field

from bothost.events import LISTEN
from bothost.training_data import Decision
from bothost_policies.learned.augmentation import StorySampler
from bothost_policies.learned.classifier import Classifier, by_action, train_classifier
from bothost_policies.learned.features import Past, last_step

MAX_CLASSES = 48
"""Fitting costs the cube of this. A model with more, as a big bot's "yes" has, is split."""
MAX_DIGRESSIONS = 3
"""A question is still open after this many unrelated turns."""
CLEAR_PROBABILITY = 0.7
START = ""
"""In place of a question, for a message that opens a story."""
_YES_OR_NO = ("affirm", "deny", "yes", "no", "confirm", "agree", "disagree")


class StepModel(Struct):
    classifiers: list[Classifier] = field(name="ballots")
    classifier_by_context: dict[str, int] = field(name="ballot_after")
    """Where it is not the first. A message's context is its question; an action's, the intent."""
    reactions: dict[str, list[str]]
    """For a message: by what the bot had done last, the actions that stories take."""
    is_answer: bool
    """Whether the message, like a "yes", means nothing without its question."""
    deciding_slots: dict[str, list[str | None]] = field(name="deciders")
    """The slots whose value alone tells the actions apart, with the values that stories have."""
    happens_in_loops: bool

    def probabilities(self, past: Past, models: "Mapping[str, StepModel]") -> dict[str, float]:
        """By action. What is missing to 1 is the probability that none is right."""
        context: str | None = past[0].intent
        if past[0].action == LISTEN:
            asked = [*_open_questions(past, models), START]
            context = next((question for question in asked if question in self.reactions), None)
        number = 0 if context is None else self.classifier_by_context.get(context, 0)
        probabilities = self.classifiers[number].probabilities(past)
        slots = dict(past[0].slots)
        is_unseen = any(slots.get(name) not in known for name, known in self.deciding_slots.items())
        if is_unseen and max(probabilities.values()) < CLEAR_PROBABILITY:
            return {}
        if past[0].action != LISTEN:
            return probabilities
        fitting = None if context is None else self.reactions[context]
        if self.is_answer:
            total = sum(probabilities[action] for action in fitting or ())
            return {action: probabilities[action] / total for action in fitting or ()}
        if fitting:
            return probabilities
        # Out of place. The more places the stories have it in, and agree, the less that matters.
        places = len(self.reactions)
        return {action: p**2 * places / (places + 1) for action, p in probabilities.items()}


def train_step_model(
    group: list[Decision], decisions: list[Decision], sampler: StorySampler
) -> StepModel:
    """`group` holds those of the `decisions` that are taken after the same intent or action."""
    now = group[0].situation
    by_context = defaultdict(list)
    for decision in group:
        contexts = [decision.situation.intent]
        if now.action == LISTEN:
            contexts = [decisions[parent].situation.action for parent in decision.parents]
        for context in dict.fromkeys(contexts):
            by_context[context or START].append(decision)
    reactions = {context: sorted({d.action for d in same}) for context, same in by_context.items()}

    partitions = _partition(reactions)
    subsets = ({id(d): d for context in part for d in by_context[context]} for part in partitions)
    groups = by_action(group)
    if now.action != LISTEN:
        reactions = {}
    question_decides = len(groups) > 1 and all(len(taken) == 1 for taken in reactions.values())
    return StepModel(
        [train_classifier([*chosen.values()], sampler) for chosen in subsets],
        {context: number for number, part in enumerate(partitions) for context in part if number},
        reactions,
        str(now.intent).lower() in _YES_OR_NO or (question_decides and START not in reactions),
        _deciding_slots(groups),
        any(decision.situation.loop for decision in group),
    )


def _partition(reactions: dict[str, list[str]]) -> list[list[str]]:
    """The contexts for each classifier."""
    partitions: list[list[str]] = []
    actions: set[str] = set()
    for context, taken in reactions.items():
        if not partitions or len(actions.union(taken)) > max(len(actions), MAX_CLASSES):
            partitions.append([])
            actions.clear()
        partitions[-1].append(context)
        actions.update(taken)
    return partitions


def _deciding_slots(groups: list[list[Decision]]) -> dict[str, list[str | None]]:
    slots = [[dict(d.situation.slots) for d in same] for same in groups]
    deciding_slots = {}
    for name in sorted({name for same in slots for given in same for name in given}):
        values = [v for same in slots for v in dict.fromkeys(given.get(name) for given in same)]
        if len(groups) > 1 and len(set(values)) == len(values):
            deciding_slots[name] = values
    return deciding_slots


def _open_questions(past: Past, models: Mapping[str, StepModel]) -> list[str]:
    """What the bot did last before each recent message, unless an earlier one has answered it."""
    exchanges = ((now, before.action) for now, before in pairwise(past) if now.action == LISTEN)
    found, answered = [], set()
    for turns_ago, (message, question) in enumerate(islice(exchanges, MAX_DIGRESSIONS + 1)):
        known = models.get(last_step(message))
        if turns_ago and known and known.is_answer and question in known.reactions:
            answered.add(question)  # also where it was asked earlier, before a digression
        elif question and question not in answered:
            found.append(question)
    return found
