"""Policies that repeat a story when the conversation's recent past is the same as the story's."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from itertools import islice

from msgspec import Struct
from pydantic import PositiveInt

from bothost import Policy, Proposal, Tier, View
from bothost.graph.nodes import Files, TrainingData
from bothost.jsonio import dumps, loads_as
from bothost.parts import LenientSettings
from bothost.training_data import Decision, Situation
from bothost_policies.story_view import RuleOnly, story_proposal

HORIZON_OF_ENDLESS_STORIES = 200


class MemoizationSettings(LenientSettings):
    max_history: PositiveInt | None = None


class _Step(Struct, array_like=True):
    situation: int
    action: str
    parents: list[int]
    story: str


class _StoryAutomaton(Struct):
    """The stories as an automaton that is read backwards, so their paths need not be listed."""

    situations: list[Situation]
    steps: list[_Step]
    rule_only: RuleOnly
    horizon: int


class MemoizationPolicy(Policy):
    settings: MemoizationSettings
    tier = Tier.MEMOIZED
    needs = frozenset({"stories"})

    def train(self, data: TrainingData) -> Files:
        decisions = data.stories.stories
        numbers: dict[Situation, int] = {}
        steps = [
            _Step(numbers.setdefault(d.situation, len(numbers)), d.action, d.parents, d.source)
            for d in decisions
        ]
        horizon = self.settings.max_history or _longest_path(decisions)
        return {
            "memory.json": dumps(
                _StoryAutomaton([*numbers], steps, RuleOnly.find(data.stories), horizon)
            )
        }

    def load(self, files: Files) -> None:
        memory = loads_as(_StoryAutomaton, files["memory.json"])
        self.horizon = memory.horizon
        self._steps = memory.steps
        self._rule_only = memory.rule_only
        self._numbers = {situation: number for number, situation in enumerate(memory.situations)}
        # By the last situation and the one before it, or `None` for any. So a common situation,
        # such as a "yes", is never tried against all of its stories.
        self._endings: dict[tuple[int, int | None], dict[str, set[int]]] = {}
        for number, step in enumerate(steps := memory.steps):
            ways = [(None, number), *((steps[parent].situation, parent) for parent in step.parents)]
            for before, oldest in ways:
                actions = self._endings.setdefault((step.situation, before), {})
                actions.setdefault(step.action, set()).add(oldest)

    async def propose(self, view: View) -> Proposal | None:
        return self._recall(view, view.state.story_situations())

    def _recall(self, view: View, past: Iterable[Situation]) -> Proposal | None:
        alive: dict[str, set[int]] = {}  # for each action, the oldest steps matched so far
        for depth, situation in enumerate(islice(past, self.horizon), 1):
            seen = self._rule_only.hide(situation, keep_text=not situation.intent)
            if (number := self._numbers.get(seen)) is None:
                return None
            if depth == 1:
                last = number
                alive = self._endings[last, None]
            elif depth == 2:
                alive = self._endings.get((last, number), {})
            else:
                alive = self._step_back(alive, number)
            if not alive:
                return None
            if situation.action is None or depth == self.settings.max_history:
                if len(alive) > 1:  # the stories disagree
                    return None
                [(action, matched)] = alive.items()
                story = self._steps[min(matched)].story
                return story_proposal(view, action, 1.0, f"Story '{story}'")
        return None

    def _step_back(self, alive: dict[str, set[int]], situation: int) -> dict[str, set[int]]:
        steps, earlier = self._steps, {}
        for action, later in alive.items():
            parents = [parent for number in later for parent in steps[number].parents]
            if found := {parent for parent in parents if steps[parent].situation == situation}:
                earlier[action] = found
        return earlier


class AugmentedMemoizationPolicy(MemoizationPolicy):
    """Also recalls a story that began in the middle of the conversation."""

    async def propose(self, view: View) -> Proposal | None:
        if proposal := await super().propose(view):
            return proposal
        for past in view.state.truncated_stories(self.settings.max_history):
            if proposal := self._recall(view, past):
                return proposal
        return None


def _longest_path(decisions: list[Decision]) -> int:
    lengths: dict[int, int] = {}
    try:
        for number in TopologicalSorter(
            {n: d.parents for n, d in enumerate(decisions)}
        ).static_order():
            lengths[number] = 1 + max((lengths[p] for p in decisions[number].parents), default=0)
    except CycleError:
        return HORIZON_OF_ENDLESS_STORIES
    return max(lengths.values(), default=0)
