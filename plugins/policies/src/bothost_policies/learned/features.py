"""The recent past as weighted features, for training and prediction alike."""

from collections.abc import Sequence
from itertools import pairwise

from bothost.events import LISTEN
from bothost.training_data import Situation

WINDOW = 24
"""How many situations are looked at."""
DECAY = 0.75
"""How much of its weight a feature keeps with each turn that passes."""

# Two labels stand for whatever action they point at, so that a detour learnt in one place of one
# story carries over to others.
RESUME_LOOP = "<the active loop>"
ASK_AGAIN = "<the last turn's last action>"

Past = Sequence[Situation]
"""The newest first."""


def last_step(now: Situation) -> str:
    """The intent or action that came last. Each has a small model of its own."""
    return f"user {now.intent}" if now.action == LISTEN else f"bot {now.action}"


def questions(past: Past) -> list[str | None]:
    """What the bot did last before each message, the newest first. `None` is the very start."""
    return [earlier.action for now, earlier in pairwise(past) if now.action == LISTEN]


def relative_labels(past: Past) -> dict[str, str | None]:
    return {RESUME_LOOP: past[0].loop, ASK_AGAIN: next(iter(questions(past)), None)}


def features(past: Past) -> dict[str, float]:
    now = past[0]
    question = next(iter(questions(past)), None)
    facts = [f"intent {now.intent}", f"loop {now.loop}", f"entities {sorted(now.entities)}"]
    facts += [f"entity {name}" for name in sorted(now.entities)]
    facts += [f"slot {name} is {feature}" for name, feature in sorted(now.slots)]
    found = dict.fromkeys(["always", f"asked {question}", *facts], 1.0)
    found.update(dict.fromkeys((f"asked {question} and {fact}" for fact in facts), 0.5))

    turn, path = 0, ""
    for depth, (later, earlier) in enumerate(pairwise(past), 1):
        turn += later.action == LISTEN
        step = last_step(earlier)
        if depth <= 4:
            path += f" < {step}"
            found[f"after{path}"] = 0.5
        found.setdefault(f"{'earlier' if turn else 'this turn'} {step}", DECAY**turn)
        for name, _ in sorted(later.slots - earlier.slots):
            found.setdefault(f"newly set {name}", DECAY**turn)
    return found
