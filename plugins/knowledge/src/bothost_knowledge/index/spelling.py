"""Correct the words of a query that no document has to words that the documents do have."""

from collections.abc import Callable
from functools import cache, lru_cache
from string import ascii_lowercase
from typing import TYPE_CHECKING

import regex

if TYPE_CHECKING:
    from spellchecker import SpellChecker

MOST_CORRECTIONS = 4
"""Words tried in one query. A text with more unknown words is about something else."""
EVERYDAY = 1e-4
"""A word that is so large a share of a language may be meant though no document has it."""
SHORTEST_WORD_TO_CHANGE = 5
"""A shorter word is one letter away from too many others, so none of its letters is given up."""

_WORD = regex.compile(
    r"(?<![\w@/.'’-](?<!\p{Han}))[\p{Latin}\p{Cyrillic}\p{Greek}]{4,24}(?!(?!\p{Han})[\w@/'’-])"
)


class Speller:
    def __init__(self, count: Callable[[str], int], language: str) -> None:
        """`count` tells how many chunks have a word."""
        self._count = count
        self._language = language
        self._correction = lru_cache(4096)(self._correct)

    def corrected(self, query: str) -> str:
        unknown = {word for word in _WORD.findall(query) if not self._count(word.lower())}
        if not unknown or len(unknown) > MOST_CORRECTIONS:
            return query
        corrections = {word: self._correction(word.lower()) or word for word in unknown}
        return _WORD.sub(lambda word: corrections.get(word[0], word[0]), query)

    def _correct(self, word: str) -> str | None:
        """A real word stays: "hiring" is no slip for "wiring"."""
        dictionary = _dictionary(self._language)
        if word in dictionary:
            return None
        if any(f"{word[:at]}'{word[at:]}" in dictionary for at in range(len(word))):
            return None  # "dont"
        letters = {*word, *ascii_lowercase}
        if self._language != "en":
            letters.update(dictionary.word_frequency.letters)
        usage = dictionary.word_usage_frequency
        if found := [w for w in _edits(word, letters) if usage(w) > EVERYDAY or self._count(w)]:
            # Letters are more often left out or swapped than wrong.
            return max(found, key=lambda w: (w in dictionary, {*w} >= {*word}, dictionary[w], w))
        halves = [(word[:at], word[at:]) for at in range(3, len(word) - 2)]  # "preorder"
        counted = [(min(map(self._count, pair)), " ".join(pair)) for pair in halves]
        count, spaced = max(counted, default=(0, ""))
        return spaced if count else None


def _edits(word: str, letters: set[str]) -> set[str]:
    """The words one slip away. The first letter is seldom the wrong one."""
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    edits = {word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)}
    edits |= {head + letter + tail for head, tail in cuts for letter in letters}
    if len(word) >= SHORTEST_WORD_TO_CHANGE:
        edits |= {head + letter + tail[1:] for head, tail in cuts for letter in ["", *letters]}
    return edits


@cache
def _dictionary(language: str) -> "SpellChecker":
    from spellchecker import SpellChecker

    return SpellChecker(language if language in SpellChecker.languages() else "en")
