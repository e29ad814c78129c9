"""Tell a negated message. To n-grams and to an encoder it looks much like its opposite."""

from collections.abc import Sequence
from itertools import groupby

from bothost_nlu.intents.ngrams import unaccented, words_of

_APOSTROPHES = frozenset("'’`")
_CLAUSE_ENDS = frozenset(",;.!?。、")


class Negation:
    def __init__(self, negating: Sequence[str], harmless: Sequence[str]) -> None:
        """`harmless` phrases hold a negating word and refuse nothing, like "why not"."""
        self._phrases = {
            tuple(_plain(words_of(spelling))): negates
            for phrases, negates in [(negating, True), (harmless, False)]
            for phrase in phrases
            for spelling in (phrase, phrase.replace("'", ""))
        }
        self._lengths = sorted({len(phrase) for phrase in self._phrases} - {0}, reverse=True)
        self.first_words = {phrase[0] for phrase in self._phrases if phrase}

    def split(self, words: list[str]) -> tuple[list[str], list[str]] | None:
        """The negated clauses without their negation, and the others. None, if there are none."""
        if self.first_words.isdisjoint(map(unaccented, words)):
            return None
        negated: list[str] = []
        others: list[str] = []
        for is_mark, group in groupby(words, _CLAUSE_ENDS.__contains__):
            if not is_mark:
                clause = list(group)
                affirmed = self._affirmed(clause)
                (others if affirmed == clause else negated).extend(affirmed)
        return (negated, others) if negated else None

    def _affirmed(self, words: list[str]) -> list[str]:
        plain, kept, at = _plain(words), [], 0
        while at < len(plain):
            parts = (tuple(plain[at : at + length]) for length in self._lengths)
            phrase = next((part for part in parts if part in self._phrases), (plain[at],))
            end = at + len(phrase)
            is_question = at and plain[at - 1 : at] == plain[end : end + 1]  # as in 是不是
            if is_question or not self._phrases.get(phrase):
                kept += words[at:end]
            at = end
        return kept


def _plain(words: list[str]) -> list[str]:
    return ["'" if word in _APOSTROPHES else unaccented(word) for word in words]
