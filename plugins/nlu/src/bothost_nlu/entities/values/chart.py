"""A chart parser: it combines neighbouring items of a text by rules, and keeps every reading."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice, product
from typing import Any, NamedTuple

Build = Callable[..., Any]
Rule = tuple[str, str, Build]
"""The role made, the patterns that make it, and a function of their values.

`|` separates patterns, `a/b` is either role, and `a?` may be left out. The function gets the values
that are not `None`, and returns `None` where the rule does not apply.
"""

MAX_LENGTH = 120
MAX_STEPS = 50_000
"""Bounds the work on one text. It is enough for several hundred dates."""
_GAP = re.compile("[ \t\xa0\u202f\u2009\u3000]{1,4}")
"""Over a wider gap, or a line break, words do not belong together."""


class Item(NamedTuple):
    role: str
    start: int
    end: int
    value: Any = None
    words: int = 1
    """How many words or listed phrases it was made of."""


class TooManySteps(Exception):
    pass


@dataclass
class _Node:
    """Patterns form a trie, from their last role to their first."""

    before: dict[str, "_Node"] = field(default_factory=lambda: defaultdict(_Node))
    rules: list[tuple[str, Build]] = field(default_factory=list)


class Grammar:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self._root = _Node()
        for role, patterns, build in rules:
            for pattern in patterns.split("|"):
                for roles in product(
                    *(slot.replace("?", "/").split("/") for slot in pattern.split())
                ):
                    node = self._root
                    for part in filter(None, reversed(roles)):
                        node = node.before[part]
                    node.rules.append((role, build))

    def readings(self, gaps: dict[int, int], words: Iterable[Item]) -> list[Item]:
        found: dict[Item, None] = {}
        ending: dict[int, list[Item]] = defaultdict(list)
        pending = sorted(islice(words, MAX_STEPS), key=lambda word: -word.end)
        steps = len(pending)
        while pending:
            if (last := pending.pop()) in found:
                continue
            found[last] = None
            ending[last.end].append(last)
            if last.role not in self._root.before:
                continue
            paths: list[tuple[_Node, Item, tuple[Any, ...], int]]
            paths = [(self._root.before[last.role], last, (), 0)]
            while paths:
                if (steps := steps + 1) > MAX_STEPS:
                    raise TooManySteps
                node, first, values, count = paths.pop()
                values = values if first.value is None else (first.value, *values)
                count += first.words
                for role, build in node.rules:
                    if (value := build(*values)) is not None:
                        value = None if value is NO_VALUE else value
                        pending.append(Item(role, first.start, last.end, value, count))
                for item in ending.get(gaps.get(first.start, first.start), ()):
                    if item.role in node.before and last.end - item.start <= MAX_LENGTH:
                        paths.append((node.before[item.role], item, values, count))
        return list(found)


NO_VALUE = object()


def no_value(*_: object) -> object:
    """Builds an item that only takes up its words."""
    return NO_VALUE


def same(value: object) -> object:
    return value


def find_gaps(text: str) -> dict[int, int]:
    """Where the spaces between two words start, by where they end."""
    return {gap.end(): gap.start() for gap in _GAP.finditer(text)}
