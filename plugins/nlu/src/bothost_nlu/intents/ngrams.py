"""A text as a set of n-grams, and an index that compares it with many texts at once."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from bothost_nlu.encoders.vectors import Vectors

FEATURE_WEIGHT = 12
"""A featurizer's feature counts for as many n-grams as a short word has."""

_SYLLABIC = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}"
_WORD = regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}]--[{_SYLLABIC}]]+|\d+|\S")
_MANY_ACCENTS = regex.compile(r"\p{GCB=Extend}{30}\K\p{GCB=Extend}+")
"""No script stacks so many, and normalising them takes quadratic time."""
_EMOJI_VARIANTS = regex.compile(r"[\p{Emoji_Modifier}\ufe0e\ufe0f]|\u200d(?=\p{Emoji})")
_NO_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_IS_SYLLABLE = regex.compile(f"[{_SYLLABIC}]").match


def words_of(text: str) -> list[str]:
    """Chinese, Japanese and Korean go by the character, so they need no word list."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _EMOJI_VARIANTS.sub("", _MANY_ACCENTS.sub("", text)))
    return _WORD.findall(text.casefold())


def with_words_replaced(text: str, replacements: dict[str, str]) -> str:
    return _WORD.sub(lambda word: replacements.get(word[0].casefold(), word[0]), text)


def ngrams_of(written: list[str], features: Iterable[str] = ()) -> set[str]:
    """Pairs of words, words (twice, to weigh double), and their parts or number of digits.

    The control characters keep these kinds apart. Accents count once only, as users leave them out.
    """
    found = {f"{left}\t{right}" for left, right in pairwise(["", *map(unaccented, written), ""])}
    for word in set(written):
        found.update(_of_short_word(word) if len(word) < 30 else _of_word(word))
    found.update(f"\1{copy} {name}" for name in features for copy in range(FEATURE_WEIGHT))
    return found


def _of_word(written: str) -> list[str]:
    word = unaccented(written)
    if len(word) == 1 and _IS_SYLLABLE(word):
        return [f"\n{written}"]
    if word.isdigit():
        parts = ["\0", "\0\0", "\0number", f"\0{len(word)}", f"\0\0{len(word)}"]
    else:
        padded = f" {word} "
        parts = [padded[i : i + n] for n in (2, 3, 4) for i in range(len(padded) - n + 1)]
    return [f"\n{written}", f"\r{word}", *parts]


_of_short_word = lru_cache(4096)(_of_word)


def unaccented(word: str) -> str:
    if word.isascii():
        return word
    bare = unicodedata.normalize("NFD", word).translate(_NO_ACCENTS)
    return unicodedata.normalize("NFC", bare)


class NgramIndex:
    """For each n-gram, the rows that hold it: `rows[ends[i - 1]:ends[i]]`."""

    def __init__(self, ngrams: list[str], ends: NDArray[np.int64], rows: NDArray[np.int32]) -> None:
        self.ngrams, self.ends, self.rows = ngrams, ends, rows
        content, edges = rows.tobytes(), [0, *(ends * rows.itemsize).tolist()]
        # Joining bytes is several times faster than joining small arrays.
        self._rows = {g: content[a:b] for g, (a, b) in zip(ngrams, pairwise(edges), strict=True)}
        self._scale = (np.bincount(rows) ** -0.5).astype(np.float32)

    @classmethod
    def of(cls, texts: Sequence[set[str]]) -> "NgramIndex":
        holders = defaultdict(list)
        for row, found in enumerate(texts):
            for ngram in found:
                holders[ngram].append(row)
        ngrams = sorted(holders)
        ends = np.cumsum([len(holders[ngram]) for ngram in ngrams], dtype=np.int64)
        return cls(ngrams, ends, np.array([r for g in ngrams for r in holders[g]], np.int32))

    def words(self) -> list[str]:
        return [ngram[1:] for ngram in self.ngrams if ngram[0] == "\n"]

    def count(self, word: str) -> int:
        """How many texts hold the word, which is given without accents."""
        return len(self._rows.get(f"\r{word}", b"")) // self.rows.itemsize

    def has_pair(self, left: str, right: str) -> bool:
        """An empty word is the start or the end of a text."""
        return f"{left}\t{right}" in self._rows

    def cosines(self, ngrams: set[str]) -> Vectors:
        rows = np.frombuffer(b"".join(filter(None, map(self._rows.get, ngrams))), np.int32)
        shared = np.bincount(rows, minlength=len(self._scale)).astype(np.float32)
        shared *= self._scale
        shared *= len(ngrams) ** -0.5
        return shared
