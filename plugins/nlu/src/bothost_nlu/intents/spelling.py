"""Read a mistyped word as the word of the bot's examples that is one slip away."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from bothost_nlu.intents.ngrams import NgramIndex, unaccented

MAX_UNKNOWN_WORDS = 30
MAX_LETTERS = 30
MIN_LETTERS_WITHOUT_CONTEXT = 4

_HELD_KEY = re.compile(r"(.)\1\1+")
_ARABIC_VARIANTS = str.maketrans("يىكةأإآ", "ییکهااا", "".join(map(chr, range(0x64B, 0x653))) + "ـ")
"""Keyboards and habits differ in these letters, the vowel signs and the stretching stroke."""

IsWord = Callable[[str], bool]


class Speller:
    """A word that may be meant as it stands, like "car" for "card", needs strong evidence.

    Both its neighbours must then be those that the correction has in the examples.
    """

    def __init__(self, index: NgramIndex) -> None:
        self._index = index

    def corrections(self, words: list[str], is_word: IsWord) -> dict[str, str]:
        """`is_word` tells the common words of the language."""
        index, found = self._index, {}
        plain = ["", *map(unaccented, words), ""]
        unknown = [at for at, word in enumerate(plain) if _is_spelt(word) and not index.count(word)]
        for at in unknown[:MAX_UNKNOWN_WORDS]:
            left, word, right = plain[at - 1 : at + 2]
            if same := self._by_variant.get(word.translate(_ARABIC_VARIANTS)):
                found[words[at - 1]] = self._spellings[same]
                continue
            if not (candidates := set(self._candidates(word))):
                continue
            is_doubtful = len(word) < MIN_LETTERS_WITHOUT_CONTEXT or is_word(words[at - 1])
            ranked = []
            for known, is_slip in candidates:
                context = index.has_pair(left, known) + index.has_pair(known, right)
                if is_slip and context == 2 if is_doubtful else is_slip or context:
                    ranked.append((context, is_slip, index.count(known), known))
            if ranked:
                found[words[at - 1]] = self._spellings[max(ranked)[-1]]
        return found

    def _candidates(self, word: str) -> Iterator[tuple[str, bool]]:
        """Each with whether the change is a mere slip, which seldom makes another word."""
        count = self._index.count
        for known in self._by_deletion.get(word, ()):
            yield known, True
        for known in {_HELD_KEY.sub(r"\1", word), _HELD_KEY.sub(r"\1\1", word)}:
            if count(known):
                yield known, True
        for at, letter in enumerate(word):
            head, tail = word[:at], word[at + 1 :]
            if len(word) > 2 and count(head + tail):
                is_doubled = letter in (head[-1:], tail[:1])
                yield head + tail, is_doubled or bool(head and tail)
            if tail and count(swapped := head + tail[0] + letter + tail[1:]):
                yield swapped, True
            for known in self._by_deletion.get(head + tail, ()):
                if known.startswith(head) and known.endswith(tail):
                    yield known, False

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {unaccented(word): word for word in self._index.words() if _is_spelt(word)}

    @cached_property
    def _by_variant(self) -> dict[str, str]:
        return {w.translate(_ARABIC_VARIANTS): w for w in self._spellings if not w.isascii()}

    @cached_property
    def _by_deletion(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for word in self._spellings:
            for at in range(len(word) if len(word) > 2 else 0):
                found[word[:at] + word[at + 1 :]].append(word)
        return found


def _is_spelt(word: str) -> bool:
    """Not a number, a symbol or a single character."""
    return 1 < len(word) <= MAX_LETTERS and word[0].isalpha()
