"""Combine neighbouring items of a text by rules, keeping every reading."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple


class Item(NamedTuple):
    role: str
    start: int
    end: int
    value: Any


Rule = tuple[str, str, Callable[..., Any]]
"""The role made, the roles that make it (`|` between alternatives), and a function of their values.

The function returns `None` where the rule does not apply.
"""

MAX_LENGTH = 80
MAX_ITEMS = 5_000
"""Bounds the work on one text. It is enough for several hundred dates."""


class TooManyItems(Exception):
    pass


class Grammar:
    def __init__(self, rules: list[Rule]) -> None:
        self._by_last = defaultdict(list)
        for role, patterns, build in rules:
            for *before, last in map(str.split, patterns.split("|")):
                self._by_last[last].append((role, before, build))

    def readings(self, text: str, words: Iterable[Item]) -> list[Item]:
        found: dict[Item, None] = {}
        ending: dict[tuple[str, int], list[Item]] = defaultdict(list)

        def extend(roles: list[str], start: int, values: list[Any]) -> Iterator[tuple[int, Any]]:
            if not roles:
                yield start, values
                return
            while start and text[start - 1].isspace():
                start -= 1
            for item in ending.get((roles[-1], start), ()):
                yield from extend(roles[:-1], item.start, [item.value, *values])

        pending = sorted(islice(words, MAX_ITEMS + 1), key=lambda word: -word.end)
        while pending:
            if len(found) + len(pending) > MAX_ITEMS:
                raise TooManyItems
            if (item := pending.pop()) in found:
                continue
            found[item] = None
            ending[item.role, item.end].append(item)
            for role, before, build in self._by_last.get(item.role, ()):
                for start, values in extend(before, item.start, [item.value]):
                    if item.end - start <= MAX_LENGTH and (value := build(*values)) is not None:
                        pending.append(Item(role, start, item.end, value))
        return list(found)
