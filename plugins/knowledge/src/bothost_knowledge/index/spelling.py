"""Correct the words of a query that no document has to words that the documents do have."""

from collections.abc import Callable
from functools import cache, lru_cache
from string import ascii_lowercase
from typing import TYPE_CHECKING

import regex

from bothost_knowledge.index.terms import query_terms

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
_SHORTHAND = {
    **{"u": "you", "ur": "your", "r": "are", "pls": "please", "plz": "please", "acct": "account"},
    **{"wanna": "want to", "gonna": "going to", "啥": "什么", "咋样": "怎么样", "咋": "怎么"},
}
"""Documents do not write so, and neither did those who taught the embedder and the reranker."""
_IN_SHORTHAND = regex.compile(r"(?<!\S)[a-z]{1,5}(?![^\s?!,])|啥|咋样?")


class Speller:
    def __init__(self, count: Callable[[str], int], language: str) -> None:
        """`count` tells how many chunks have a word."""
        self._count = count
        self._language = language
        self._correction = lru_cache(4096)(self._correct)

    def corrected(self, query: str) -> str:
        query = _IN_SHORTHAND.sub(self._in_full, query)
        unknown = {word for word in _WORD.findall(query) if not self._count(word.lower())}
        if not unknown or len(unknown) > MOST_CORRECTIONS:
            return query
        corrections = {word: self._correction(word.lower()) or word for word in unknown}
        return _WORD.sub(lambda word: corrections.get(word[0], word[0]), query)

    def missing(self, query: str) -> dict[str, bool]:
        """The words that no chunk has, but for stop words, and whether the dictionary has each."""
        words = [word for word in _WORD.findall(query.lower()) if not self._count(word)]
        telling = (
            w for w in words if not all(t.is_common for t in query_terms(w, [self._language]))
        )
        return {word: _is_real(word, self._language) for word in telling}

    def _in_full(self, word: "regex.Match[str]") -> str:
        is_foreign = word[0].isascii() and self._language != "en"
        return word[0] if is_foreign else _SHORTHAND.get(word[0], word[0])

    def _correct(self, word: str) -> str | None:
        """A real word stays: "hiring" is no slip for "wiring"."""
        if _is_real(word, self._language):
            return None
        dictionary = _dictionary(self._language)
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


def _is_real(word: str, language: str) -> bool:
    """Even if it lacks its apostrophe, as "dont" does."""
    spellings = [word, *(f"{word[:at]}'{word[at:]}" for at in range(len(word)))]
    return any(spelling in _dictionary(language) for spelling in spellings)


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
