"""What the policies that learn from stories have in common."""

from msgspec import Struct

from bothost import Proposal, View
from bothost.events import LISTEN
from bothost.training_data import Situation, StoryGraph

RESUME_LOOP = ({"event": "loop_interrupted", "is_interrupted": True},)
"""Tells a form that the last message was not meant for it, so that it asks again."""


class RuleOnly(Struct):
    """The slots and loops that rules mention and stories do not. They must not derail a story."""

    slots: frozenset[str]
    loops: frozenset[str]

    @classmethod
    def find(cls, graph: StoryGraph) -> "RuleOnly":
        patterns = [decision.pattern for decision in graph.rules if decision.pattern]
        slots = {name for p in patterns for name in [*p.unset_slots, *dict(p.given.slots)]}
        loops = {p.given.loop for p in patterns if p.given.loop}
        for decision in graph.stories:
            slots.difference_update(name for name, _ in decision.situation.slots)
            loops.discard(decision.situation.loop or "")
        return cls(frozenset(slots), frozenset(loops))

    def hide(self, situation: Situation, keep_text: bool = True) -> Situation:
        action, intent, entities, slots, loop, text = situation
        if self.slots and slots:
            slots = frozenset([pair for pair in slots if pair[0] not in self.slots])
        loop = None if loop in self.loops else loop
        return Situation(action, intent, entities, slots, loop, text if keep_text else None)


def story_proposal(view: View, action: str, confidence: float, reason: str) -> Proposal:
    resumes = action == view.state.active_loop and view.state.latest_action == LISTEN
    return Proposal(action, confidence, reason, events=RESUME_LOOP if resumes else ())
