"""Compile rules into a table, and find where they contradict each other or a story."""

from collections.abc import Iterator
from itertools import islice

from bothost.events import LISTEN
from bothost.problems import Problems
from bothost.training_data import Decision, Pattern, Situation, StoryGraph
from bothost_policies.rule_table import Entry, LoopUnhappyPath, RuleTable

PATHS_CHECKED = 64
"""Of the paths through `or` steps and checkpoints that lead to one step of a story."""


class RuleCompiler:
    def __init__(self, graph: StoryGraph, problems: Problems) -> None:
        self._graph = graph
        self._problems = problems
        self._origins: dict[Entry, Decision] = {}
        for decision in graph.rules:
            patterns = [earlier.pattern for earlier in self._history(decision)]
            known = patterns[: patterns.index(None)] if None in patterns else patterns
            if known and decision.situation.action is not None and decision.action != "...":
                entry = Entry([p for p in known if p], decision.action, decision.source)
                self._origins[entry] = decision
        self._detours = [*dict.fromkeys([*_detours(graph.rules), *_detours(graph.stories)])]
        self.table = self._build_table()

    def check_one_message_each(self) -> None:
        for decision in self._graph.rules:
            messages = [d for d in self._history(decision) if d.has_new_message]
            if len(messages) > 1 and messages[0] is decision:
                self._problems.error(
                    decision.where,
                    f"The rule '{decision.source}' has more than one user message. Make it a "
                    "story, or set 'restrict_rules: false' on RulePolicy.",
                )

    def check_rules(self) -> None:
        for own, decision in self._origins.items():
            past = [earlier.situation for earlier in self._history(decision)]
            if not _loop_decides(decision) and (found := self.table.decide(past)):
                entry, action = found
                # Where two differ but weigh the same, neither is wrong.
                is_tie = entry.precedence == own.precedence and entry.patterns != own.patterns
                if action != decision.action and entry.action != own.action and not is_tie:
                    self._contradiction("rule", decision, entry, action)

    def check_stories(self) -> None:
        """Also marks the entries that stories use."""
        decisions = self._graph.stories
        for decision in decisions:
            if not (depth := self.table.depth_at(decision.situation)):
                continue
            for past in islice(_paths_to(decisions, decision, depth), PATHS_CHECKED):
                while (found := self.table.decide(past)) and found[1] != decision.action:
                    if _loop_decides(decision):
                        break
                    if not self._only_ends_the_turn(found[0]):
                        self._contradiction("story", decision, *found)
                        break
                    del self._origins[found[0]]
                    self.table = self._build_table()
                if found and found[1] == decision.action:
                    found[0].hidden = False

    def _build_table(self) -> RuleTable:
        distinct: dict[object, Entry] = {}
        for entry in self._origins:
            distinct.setdefault((*entry.patterns, entry.action), entry)
        return RuleTable(list(distinct.values()), self._detours)

    def _history(self, decision: Decision) -> list[Decision]:
        history = [decision]
        while history[-1].parents:
            history.append(self._graph.rules[history[-1].parents[0]])
        return history

    def _only_ends_the_turn(self, entry: Entry) -> bool:
        """A lone "listen after this" gives way to stories if another rule goes on from there."""
        if entry.action != LISTEN or len(entry.patterns) > 1:
            return False
        action = entry.patterns[0].given.action
        others = (other for other in self._origins if other.patterns != entry.patterns)
        return any(other.patterns[-1].given.action == action for other in others)

    def _contradiction(self, kind: str, decision: Decision, entry: Entry, action: str) -> None:
        def describe(name: str) -> str:
            return "waits for the user" if name == LISTEN else f"runs '{name}'"

        advice = "Change one of them, or give the rule a condition that tells them apart."
        if action == LISTEN:
            advice = "If the rule should not end the turn, give it 'wait_for_user_input: false'."
        self._problems.error(
            decision.where,
            f"The {kind} '{decision.source}' {describe(decision.action)} here, which contradicts "
            f"the rule '{entry.rule}' ({self._origins[entry].where}): that {describe(action)}. "
            f"{advice}",
        )


def _loop_decides(decision: Decision) -> bool:
    """An active loop runs, and then listens, before any rule is asked."""
    loop = decision.situation.loop
    return loop is not None and loop in (decision.action, decision.situation.action)


def _detours(decisions: list[Decision]) -> Iterator[LoopUnhappyPath]:
    for decision in decisions:
        now = decision.situation
        if now.loop and now.action != LISTEN and decision.action != now.loop:
            for parent in decision.parents:
                previous = decisions[parent].situation.action
                yield LoopUnhappyPath(
                    None if previous == "..." else previous, decision.pattern or Pattern(now)
                )


def _paths_to(decisions: list[Decision], last: Decision, depth: int) -> Iterator[list[Situation]]:
    paths = [[last]]
    while paths:
        path = paths.pop()
        if len(path) == depth or not path[-1].parents:
            yield [decision.situation for decision in path]
        else:
            paths += ([*path, decisions[parent]] for parent in path[-1].parents)
