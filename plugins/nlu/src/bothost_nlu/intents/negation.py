"""Tell a negated message. To n-grams and to an encoder it looks much like its opposite."""

from collections.abc import Iterator, Sequence
from itertools import groupby, product

import numpy as np

from bothost_nlu.encoders.vectors import Vectors
from bothost_nlu.intents.ngrams import NgramIndex, ngrams_of, unaccented, words_of

LOOSE_COSINE = 0.25
CLOSE_COSINE = 0.8
AFFIRMED_COSINE = 0.7
"""Lower, because the example that it is compared with still holds its negation."""
AGREEING_SHARE = 0.8
SHORT_CLAUSE = 6

_APOSTROPHES = frozenset("'’`")
_CLAUSE_ENDS = frozenset(",;.!?。、،؛؟")


class Negation:
    def __init__(self, negating: Sequence[str], harmless: Sequence[str]) -> None:
        """`harmless` phrases hold a negating word and refuse nothing, like "why not".

        One that ends in "?" is harmless only at the end of a clause.
        """
        self._phrases = {
            typed: negates
            for phrases, negates in [(negating, True), (harmless, False)]
            for phrase in phrases
            for spelling in (phrase, phrase.replace("'", ""))
            for typed in _with_and_without_accents(_plain(words_of(spelling)))
        }
        self._lengths = sorted({len(phrase) for phrase in self._phrases} - {0}, reverse=True)
        self._negating = [phrase for phrase, negates in self._phrases.items() if negates]
        self.first_words = {phrase[0] for phrase in self._phrases if phrase}

    def split(self, words: list[str]) -> tuple[list[str], list[str]] | None:
        """The negated clauses without their negation, and the others. None, if there are none."""
        present = set(_plain(words))
        if not any(map(present.issuperset, self._negating)):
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
        plain, kept, at = [*_plain(words), "?"], [], 0
        while at < len(words):
            parts = (tuple(plain[at : at + length]) for length in self._lengths)
            phrase = next((part for part in parts if part in self._phrases), (plain[at],))
            end = at + len(phrase)
            is_question = at and plain[at - 1 : at] == plain[end : end + 1]  # as in 是不是
            if is_question or not self._phrases.get(phrase):
                kept += words[at:end]
            at = end
        return kept


class Opposites:
    """Finds the labels that have an example opposite to a text, and none as close that agrees."""

    def __init__(self, index: NgramIndex, labels: list[int], negated_rows: list[int]) -> None:
        self._index, self._labels = index, np.array(labels)
        self._is_negated = np.zeros(len(labels), bool)
        self._is_negated[negated_rows] = True
        self._negated_rows = set(negated_rows)

    def of_negated(
        self, cosines: Vectors, affirmed: list[str], rest: list[str], is_question: bool
    ) -> list[int]:
        opposite = self._index.cosines(ngrams_of(affirmed)) * ~self._is_negated
        agreeing = cosines * self._is_negated
        if rest:
            agreeing = np.maximum(agreeing, self._index.cosines(ngrams_of(rest)))
        # A question, a long clause, or one for an intent with many negated examples mostly reports
        # a problem: "my card has not come". Then only a near copy of an example counts.
        least = LOOSE_COSINE + 0.04 * max(len(affirmed) - SHORT_CLAUSE, 0) + is_question
        found = []
        for label in np.unique(self._labels[opposite >= min(least, CLOSE_COSINE)]).tolist():
            own = self._labels == label
            needed = min(least + 1.5 * self._is_negated[own].mean(), CLOSE_COSINE)
            closest = opposite[own].max()
            if closest >= needed and agreeing[own].max() < AGREEING_SHARE * closest:
                found.append(label)
        return found

    def of_plain(self, cosines: Vectors) -> list[int]:
        """The text "I think so" is the opposite of the example "I don't think so"."""
        row = int(cosines.argmax())
        if row not in self._negated_rows or cosines[row] < AFFIRMED_COSINE:
            return []
        label = int(self._labels[row])
        agreeing = cosines[(self._labels == label) & ~self._is_negated].max(initial=0)
        return [label] if agreeing < AGREEING_SHARE * cosines[row] else []


def _plain(words: list[str]) -> list[str]:
    return ["'" if word in _APOSTROPHES else word for word in words]


def _with_and_without_accents(words: list[str]) -> Iterator[tuple[str, ...]]:
    """Users leave accents out, but other accents make another word: "đừng" is not "đúng"."""
    return product(*({word, unaccented(word)} for word in words))
