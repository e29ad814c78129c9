"""Play stories and rules through the fold, to find the situation in which each action is taken."""

import json
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from bothost import events
from bothost.documents import DocumentError, Where
from bothost.events import LISTEN, Event
from bothost.jsonio import dumps
from bothost.training_data import (
    ActionStep,
    AnyStep,
    Checkpoint,
    Decision,
    LoopStep,
    Pattern,
    Rule,
    SlotStep,
    Story,
    UserStep,
    options_of,
)
from bothost_core_dst.features import categories
from bothost_core_dst.fold import Fold
from bothost_core_dst.mappings import entity_values
from bothost_core_dst.state import DialogueState

ANYTHING = "..."
"""In a rule, stands for whatever came before."""
MAX_BRANCHES = 500_000


@dataclass(eq=False)
class Block:
    """The steps between checkpoints."""

    story: Story
    entries: list[Checkpoint]
    steps: list[AnyStep]
    exits: list[Checkpoint] = field(default_factory=list)
    listens_at_end: bool = True


class _Trail(NamedTuple):
    """The decisions that led to a state, each with the state that it was taken in."""

    decision: int
    taken_in: DialogueState
    earlier: "_Trail | None"


class _Walk(NamedTuple):
    block: Block
    position: int
    state: DialogueState
    trail: _Trail | None


class Player:
    def __init__(self, fold: Fold, entities_fill_slots: bool) -> None:
        self._fold = fold
        self._entity_mappings = [
            (name, slot.type == "list", (m["entity"], m.get("role"), m.get("group")))
            for name, slot in fold.domain.slots.items()
            for m in slot.mappings
            if entities_fill_slots and m["type"] == "from_entity"
            if not (m.get("conditions") and m["conditions"][0].get("active_loop"))
        ]

    def stories(self, stories: list[Story]) -> list[Decision]:
        return self._play([block for story in stories for block in blocks_of(story)], merge=True)

    def rules(self, rules: list[Rule]) -> list[Decision]:
        blocks = []
        for rule in rules:
            opening = [] if rule.conversation_start else [ActionStep(ANYTHING, where=rule.where)]
            steps = [*rule.condition, *opening, *rule.steps]
            blocks.append(Block(rule, [], steps, listens_at_end=rule.wait_for_user_input))
        return self._play(blocks, merge=False)

    def _play(self, blocks: list[Block], merge: bool) -> list[Decision]:
        """With `merge`, paths that reach one place in one situation share all that follows."""
        ways_on = junctions(blocks)
        tested = sorted({name for b in blocks for entry in b.entries for name in entry.slots})
        decisions: list[Decision] = []
        known: dict[Hashable, int] = {}
        visited: set[Hashable] = set()

        walks = [_Walk(b, 0, self._fold.initial, None) for b in reversed(blocks) if not b.entries]
        while walks:
            block, position, state, trail = walk = walks.pop()
            values = dumps([state.slot(name) for name in tested])
            place = block, position, state.situation(), state.has_new_message, values
            parent = trail.decision if trail else None
            if merge and (place, parent) in visited:
                continue
            visited.add((place, parent))
            if len(visited) > MAX_BRANCHES:
                advice = "Let fewer of the slots set in its 'or' steps influence the conversation."
                message = f"The stories have over {MAX_BRANCHES:,} different steps. {advice}"
                raise DocumentError(block.story.where, message)

            onward = ways_on[block]
            if due := action_due(block, position, state, ends_here=not onward):
                action, where, next_position = due
                number = known.setdefault(place, len(decisions)) if merge else len(decisions)
                if number == len(decisions):
                    pattern = None if merge else self._pattern(state)
                    now, name, is_new = state.situation(), block.story.name, state.has_new_message
                    decisions.append(Decision(now, action, [], name, where, pattern, is_new))
                    walks.append(self._take(walk, action, number, next_position))
                if parent is not None:
                    decisions[number].parents.append(parent)
            elif position < len(block.steps):
                for option in reversed(options_of(block.steps[position])):
                    walks.append(_Walk(block, position + 1, self.after(state, option), trail))
            else:
                for entry, following in reversed(onward):
                    if admits(entry, state):
                        walks.append(_Walk(following, 0, state, trail))
        return decisions

    def _take(self, walk: _Walk, action: str, decision: int, next_position: int) -> _Walk:
        after = self._fold.advance(walk.state, events.action(action))
        trail = _Trail(decision, walk.state, walk.trail)
        # A form's turns count as one action in the state, so drop their decisions too.
        while trail.taken_in is not after.before and trail.earlier:
            trail = trail.earlier
        return _Walk(walk.block, next_position, after, trail)

    def after(self, state: DialogueState, step: AnyStep) -> DialogueState:
        for event in self.events_of(step):
            state = self._fold.advance(state, event)
        return state

    def events_of(self, step: AnyStep) -> list[Event]:
        """What a step adds to a conversation. A message is followed by the slots that it fills."""
        match step:
            case ActionStep():
                return [events.action(step.name)]
            case SlotStep():
                return [events.slot(step.name, step.value)]
            case LoopStep():
                return [events.active_loop(step.name)]
            case UserStep():
                text = None if step.intent else step.text
                parsed = {"text": text, "intent": {"name": step.intent}, "entities": step.entities}
                found = [events.user(text, parsed)]
                for name, is_list, wanted in self._entity_mappings if step.entities else ():
                    if values := entity_values(step.entities, wanted):
                        found.append(events.slot(name, values if is_list else values[-1]))
                return found
        return []

    def _pattern(self, state: DialogueState) -> Pattern | None:
        if state.latest_action == ANYTHING:
            return None
        mentioned = frozenset(pair for pair in state.features if pair[0] in state.set_at)
        given = state.situation()._replace(slots=mentioned)
        unset = frozenset(name for name in state.set_at if state.slot(name) is None)
        no_loop = state.loop is None and state.loop_at is not None
        return Pattern(given, unset, no_loop, self._weight(Pattern(given, unset, no_loop)))

    def _weight(self, pattern: Pattern) -> int:
        """Rasa prefers the rule that is longest as JSON. Bots rely on that, so measure alike."""
        given, absent = pattern.given, "should_not_be_set"
        slots: dict[str, object] = dict.fromkeys(pattern.unset_slots, absent)
        for name, feature in given.slots:
            slot = self._fold.domain.slots[name]
            width = {"bool": 2, "categorical": len(categories(slot))}.get(slot.type, 1)
            slots[name] = [1.0, float(feature)] if slot.type == "float" else [1.0] * width
        parts: dict[str, dict[str, object]] = {
            "prev_action": {"action_name": given.action},
            "user": {"intent": given.intent, "text": given.text, "entities": [*given.entities]},
            "slots": slots,
            "active_loop": {"name": absent if pattern.no_loop else given.loop},
        }
        present = {name: {k: v for k, v in part.items() if v} for name, part in parts.items()}
        return len(json.dumps({name: part for name, part in present.items() if part})) + len(", ")


def blocks_of(story: Story) -> list[Block]:
    blocks: list[Block] = []
    entries: list[Checkpoint] = []
    for _, run in groupby(story.steps, lambda step: isinstance(step, Checkpoint)):
        steps = list(run)
        if checkpoints := [step for step in steps if isinstance(step, Checkpoint)]:
            entries = checkpoints
            if blocks:
                blocks[-1].exits = checkpoints
        else:
            blocks.append(Block(story, entries, steps))
    return blocks


def junctions(blocks: list[Block]) -> dict[Block, list[tuple[Checkpoint, Block]]]:
    """For each block, those that can follow it, each with the checkpoint that it is entered by."""
    entrances: dict[str, list[tuple[Checkpoint, Block]]] = {}
    for block in blocks:
        for entry in block.entries:
            entrances.setdefault(entry.name, []).append((entry, block))
    return {b: [way for exit_ in b.exits for way in entrances.get(exit_.name, [])] for b in blocks}


def admits(entry: Checkpoint, state: DialogueState) -> bool:
    return all(state.slot(name) == value for name, value in entry.slots.items())


def action_due(
    block: Block, position: int, state: DialogueState, ends_here: bool
) -> tuple[str, Where | None, int] | None:
    """The action to take now, written or implied, its place, and the position after it."""
    is_listening = state.latest_action == LISTEN and not state.has_new_message
    if position == len(block.steps):
        implied = ends_here and block.listens_at_end and not is_listening
        last = block.steps[-1].where if block.steps else block.story.where
        return (LISTEN, last, position) if implied else None
    step = block.steps[position]
    if isinstance(step, ActionStep):
        return step.name, step.where, position + 1
    if not is_listening and any(isinstance(option, UserStep) for option in options_of(step)):
        return LISTEN, step.where, position
    return None
