"""Spell out test stories: one path for each way through their `or` steps and checkpoints."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from bothost.documents import DocumentError
from bothost.jsonio import dumps
from bothost.problems import Problems
from bothost.training_data import ActionStep, AnyStep, Story, UserStep, options_of
from bothost_core_dst.state import DialogueState
from bothost_core_dst.story_graph import (
    Block,
    Player,
    action_due,
    admits,
    blocks_of,
    junctions,
)

MAX_PATHS_FROM_A_STORY = 2_000


@dataclass(frozen=True)
class _Walk:
    blocks: tuple[Block, ...]
    state: DialogueState
    position: int = 0
    steps: tuple[AnyStep, ...] = ()
    history: int = 0
    """Walks have the same number if the bot cannot tell them apart."""

    def as_story(self) -> Story:
        name = " > ".join(dict.fromkeys(block.story.name for block in self.blocks))
        return Story(name, list(self.steps), self.blocks[0].story.where)


def spell_out(
    stories: list[Story], player: Player, initial: DialogueState, problems: Problems
) -> list[Story]:
    """Stories without branches and with every listen written. As in Rasa, equal ones count once."""
    blocks = [block for story in stories for block in blocks_of(story)]
    walker = _Walker(blocks, player)
    ends: dict[int, _Walk] = {}
    for block in blocks:
        if not block.entries:
            for end in walker.ends_from(_Walk((block,), initial)):
                ends.setdefault(end.history, end)
    for block in blocks:
        if block not in walker.reached:
            entry = block.entries[0]
            message = f"No test story leads to the checkpoint '{entry.name}'"
            problems.warning(entry.where, f"{message}, so the steps after it are not tested.")
    return [end.as_story() for end in ends.values()]


class _Walker:
    def __init__(self, blocks: list[Block], player: Player) -> None:
        self.reached: set[Block] = set()
        self._player = player
        self._junctions = junctions(blocks)
        self._tested = sorted({name for b in blocks for entry in b.entries for name in entry.slots})
        self._histories: dict[Hashable, int] = {}

    def ends_from(self, start: _Walk) -> list[_Walk]:
        ends: list[_Walk] = []
        seen: set[Hashable] = set()
        walks = [start]
        while walks:
            walk = walks.pop()
            self.reached.add(walk.blocks[-1])
            tested = dumps([walk.state.slot(name) for name in self._tested])
            key = walk.blocks[-1], walk.position, walk.history, walk.state.situation(), tested
            if key in seen:
                continue
            seen.add(key)
            if following := self._following(walk):
                walks += reversed(following)
            else:
                ends.append(walk)
            if len(ends) > MAX_PATHS_FROM_A_STORY:
                raise DocumentError(
                    start.blocks[0].story.where,
                    f"There are over {MAX_PATHS_FROM_A_STORY:,} ways through this test story. "
                    "Split it, or use fewer 'or' steps and checkpoints.",
                )
        return ends

    def _following(self, walk: _Walk) -> list[_Walk]:
        block, position = walk.blocks[-1], walk.position
        if due := action_due(block, position, walk.state, ends_here=not block.exits):
            name, where, next_position = due
            return [self._take(walk, ActionStep(name, where=where), next_position)]
        if position < len(block.steps):
            options = options_of(block.steps[position])
            return [self._take(walk, option, position + 1) for option in options]
        if block in walk.blocks[:-1]:  # once round a cycle is enough
            return []
        return [
            replace(walk, blocks=(*walk.blocks, following), position=0)
            for entry, following in self._junctions[block]
            if admits(entry, walk.state)
        ]

    def _take(self, walk: _Walk, step: AnyStep, position: int) -> _Walk:
        history = walk.history
        if isinstance(step, ActionStep):
            history = self._number(history, walk.state.situation(), step.name)
        elif isinstance(step, UserStep):
            history = self._number(history, step.intent, step.response_key, step.text)
        state = self._player.after(walk.state, step)
        return _Walk(walk.blocks, state, position, (*walk.steps, step), history)

    def _number(self, *history: Hashable) -> int:
        return self._histories.setdefault(history, len(self._histories) + 1)
