"""Rules, compiled so that only those that end like the conversation are tried."""

from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from bothost.events import LISTEN
from bothost.training_data import Pattern, Situation

Ending = tuple[str | None, str | None]
"""The last action and the last intent. Rules that name no intent count for every intent too."""


class Entry(Struct, eq=False, dict=True):
    """One step of a rule: after these patterns, the newest first, comes this action."""

    patterns: list[Pattern]
    action: str
    rule: str
    hidden: bool = True
    """No story takes this step, so stories should not see it."""

    @cached_property
    def precedence(self) -> tuple[bool, int]:
        return self.patterns[0].given.text is not None, sum(p.weight for p in self.patterns)


class LoopUnhappyPath(Struct, frozen=True):
    """A place inside a loop at which a story or a rule goes on without the loop."""

    previous_action: str | None
    pattern: Pattern


class RuleTable:
    def __init__(self, entries: list[Entry], detours: list[LoopUnhappyPath]) -> None:
        self.entries = sorted(entries, key=lambda entry: entry.precedence, reverse=True)
        self.detours = detours
        self.depth = max([2, *(len(entry.patterns) for entry in entries)])
        self._by_ending: dict[Ending, list[Entry]] = {}
        for entry in self.entries:
            last = entry.patterns[0].given
            self._by_ending.setdefault((last.action, last.intent), []).append(entry)
        for (action, intent), specific in self._by_ending.items():
            if intent and (general := self._by_ending.get((action, None))):
                specific += general
                specific.sort(key=lambda entry: entry.precedence, reverse=True)
        self._depths = {
            ending: max(2, *(len(entry.patterns) for entry in candidates))
            for ending, candidates in self._by_ending.items()
        }
        self._detours: dict[str | None, list[LoopUnhappyPath]] = {}
        for detour in detours:
            self._detours.setdefault(detour.pattern.given.action, []).append(detour)

    def depth_at(self, now: Situation) -> int:
        """How many situations `decide` may look at. 0 if no rule ends like this."""
        return self._depths.get(self._ending(now), 0)

    def decide(self, past: Sequence[Situation]) -> tuple[Entry, str] | None:
        """The entry that matches the situations, the newest first, and the action that follows."""
        now = past[0]
        for entry in self._by_ending.get(self._ending(now), []):
            if len(entry.patterns) <= len(past) and all(map(_fits, entry.patterns, past)):
                break
        else:
            return None
        if now.loop and entry.action == LISTEN and not entry.patterns[0].given.loop:
            # A rule with no condition on the loop has ended, so return to the loop.
            return None if self._is_detour(past) else (entry, now.loop)
        return entry, entry.action

    def _ending(self, now: Situation) -> Ending:
        specific = now.action, now.intent
        return specific if specific in self._by_ending else (now.action, None)

    def _is_detour(self, past: Sequence[Situation]) -> bool:
        previous = past[1].action if len(past) > 1 else None
        return any(
            detour.previous_action in (None, previous) and _fits(detour.pattern, past[0])
            for detour in self._detours.get(past[0].action, [])
        )


def _fits(pattern: Pattern, situation: Situation) -> bool:
    given = pattern.given
    if given.action != situation.action:
        return False
    return given.action is None or (
        given.intent in (None, situation.intent)
        and given.text in (None, situation.text)
        and (not given.entities or given.entities == situation.entities)
        and given.slots <= situation.slots
        and given.loop in (None, situation.loop)
        and not (pattern.no_loop and situation.loop)
        and (not pattern.unset_slots or pattern.unset_slots.isdisjoint(dict(situation.slots)))
    )
