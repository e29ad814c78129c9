"""What the stories do on one occasion, and how far that can be trusted in another conversation."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import islice, pairwise

from msgspec import Struct

from bothost.events import LISTEN
from bothost.training_data import Decision
from bothost_policies.learned.clues import Past, occasion
from bothost_policies.learned.examples import Examples
from bothost_policies.learned.voting import Ballot, by_action, learn_ballot

ACTIONS_ON_A_BALLOT = 48
"""Fitting costs the cube of this. An occasion with more, as a big bot's "yes" has, is split."""
ASIDES_BRIDGED = 3
"""A question is still open after this many unrelated turns."""
CLEAR_CHANCE = 0.7
START = ""
"""In place of a question, for a message that opens a story."""
_YES_OR_NO = ("affirm", "deny", "yes", "no", "confirm", "agree", "disagree")


class Occasion(Struct):
    ballots: list[Ballot]
    ballot_after: dict[str, int]
    """Where it is not the first: by the question for a message, by the intent for an action."""
    reactions: dict[str, list[str]]
    """For a message: by what the bot had done last, the actions that stories take."""
    is_answer: bool
    """Whether the message, like a "yes", means nothing without its question."""
    deciders: dict[str, list[str | None]]
    """The slots whose value alone tells the actions apart, with the values that stories have."""
    happens_in_loops: bool

    def chances(self, past: Past, others: "Mapping[str, Occasion]") -> dict[str, float]:
        """Each action's chance of being right. What is missing to 1 is the chance that none is."""
        cue: str | None = past[0].intent
        if past[0].action == LISTEN:
            asked = [*_open_questions(past, others), START]
            cue = next((question for question in asked if question in self.reactions), None)
        chances = self.ballots[0 if cue is None else self.ballot_after.get(cue, 0)].chances(past)
        slots = dict(past[0].slots)
        is_untold = any(slots.get(name) not in known for name, known in self.deciders.items())
        if is_untold and max(chances.values()) < CLEAR_CHANCE:
            return {}
        if past[0].action != LISTEN:
            return chances
        fitting = None if cue is None else self.reactions[cue]
        if self.is_answer:
            total = sum(chances[action] for action in fitting or ())
            return {action: chances[action] / total for action in fitting or ()}
        if fitting:
            return chances
        # Out of place. The more places the stories have it in, and agree, the less that matters.
        places = len(self.reactions)
        return {action: chance**2 * places / (places + 1) for action, chance in chances.items()}


def learn(group: list[Decision], decisions: list[Decision], examples: Examples) -> Occasion:
    """`group` holds those of the `decisions` that are taken on one occasion."""
    now = group[0].situation
    by_cue = defaultdict(list)
    for decision in group:
        cues = [decision.situation.intent]
        if now.action == LISTEN:
            cues = [decisions[parent].situation.action for parent in decision.parents]
        for cue in dict.fromkeys(cues):
            by_cue[cue or START].append(decision)
    reactions = {cue: sorted({d.action for d in same}) for cue, same in by_cue.items()}

    shares = _share_out(reactions)
    on_ballots = ({id(d): d for cue in share for d in by_cue[cue]} for share in shares)
    alike = by_action(group)
    if now.action != LISTEN:
        reactions = {}
    question_decides = len(alike) > 1 and all(len(taken) == 1 for taken in reactions.values())
    return Occasion(
        [learn_ballot([*chosen.values()], examples) for chosen in on_ballots],
        {cue: number for number, share in enumerate(shares) for cue in share if number},
        reactions,
        str(now.intent).lower() in _YES_OR_NO or (question_decides and START not in reactions),
        _deciders(alike),
        any(decision.situation.loop for decision in group),
    )


def _share_out(reactions: dict[str, list[str]]) -> list[list[str]]:
    """The cues for each ballot."""
    shares: list[list[str]] = []
    actions: set[str] = set()
    for cue, taken in reactions.items():
        if not shares or len(actions.union(taken)) > max(len(actions), ACTIONS_ON_A_BALLOT):
            shares.append([])
            actions.clear()
        shares[-1].append(cue)
        actions.update(taken)
    return shares


def _deciders(alike: list[list[Decision]]) -> dict[str, list[str | None]]:
    slots = [[dict(d.situation.slots) for d in same] for same in alike]
    deciders = {}
    for name in sorted({name for same in slots for given in same for name in given}):
        values = [v for same in slots for v in dict.fromkeys(given.get(name) for given in same)]
        if len(alike) > 1 and len(set(values)) == len(values):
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
