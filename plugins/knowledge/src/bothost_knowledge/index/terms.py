"""The terms of full-text search: stems, and n-grams in scripts that do not space their words."""

import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import regex
import Stemmer  # type: ignore[import-not-found]
import stopwordsiso

COMMON_WEIGHT = 0.5
"""Of a stop word. In a handful of documents, counts cannot tell that "the" says little."""
SURE_MARGIN = 25
"""By how much, in log-likelihood, a language must beat the expected one."""
SAMPLE_LENGTH = 600
LONGEST_CACHED_WORD = 40

_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー"
_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_RUNS = regex.compile(
    rf"(?V1)([{_CJK}]+)|([{_UNSPACED}]+)|([[\p{{L}}\p{{N}}\p{{M}}]--[{_CJK}{_UNSPACED}]]+)"
)
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{M}+")
_OTHER_SCRIPT = regex.compile(r"(?V1)\P{L}*[\p{L}--\p{Latin}]")
_SPOKEN_FORMS = {"wuu": "zh", "yue": "zh", "pcm": "en", "nb": "no", "nn": "no", "arz": "ar"}


class Term(NamedTuple):
    """A word of a query."""

    keys: frozenset[int]
    """One for each way in which the documents' languages stem it."""
    weight: float
    is_gram: bool
    is_common: bool


def language_of(text: str, expected: str) -> str:
    import py3langid  # type: ignore[import-untyped]

    ranking = py3langid.rank(text[:SAMPLE_LENGTH])
    best, score = ranking[0]
    margin = 0 if expected == "en" and _OTHER_SCRIPT.match(text) else SURE_MARGIN
    language = best if score - dict(ranking).get(expected, -1e9) > margin else expected
    return _SPOKEN_FORMS.get(language, language)


def key(term: str) -> int:
    return zlib.crc32(term.encode(errors="replace"))


def keys_of(text: str, language: str) -> list[int]:
    return [_stem_key(word, language) for word, _, _ in _words(text)]


def word_keys(word: str, languages: Iterable[str]) -> frozenset[int]:
    """They are not cached, since most words that a speller tries are no words."""
    return frozenset(_stem(word, language) for language in languages)


def query_terms(query: str, languages: Iterable[str]) -> list[Term]:
    """A query is too short to tell its language, so it is read in each of these."""
    stop_lists = [_stop_words(language) for language in languages]
    terms = {}
    for word, weight, is_gram in _words(query):
        parts = {word, *word} if is_gram else {word}
        is_common = any(not parts.isdisjoint(stop_words) for stop_words in stop_lists)
        keys = frozenset(_stem_key(word, language) for language in languages)
        terms[keys] = Term(keys, weight * (COMMON_WEIGHT if is_common else 1), is_gram, is_common)
    return list(terms.values())


def normalised(text: str) -> str:
    """The same for texts that differ only in case, spacing and closing punctuation."""
    return " ".join(_folded(text).split()).strip(" ?!.¿¡。؟")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("İ", "i").lower()


def _words(text: str) -> Iterator[tuple[str, float, bool]]:
    for cjk, unspaced, word in _RUNS.findall(_folded(text)):
        if word:
            yield word, 1.0, False
            continue
        run, short = (cjk, 1) if cjk else (unspaced, 2)
        for size, weight in [(short, 0.5), (short + 1, 1.0)]:
            yield from ((run[n : n + size], weight, True) for n in range(len(run) - size + 1))


def _stem_key(word: str, language: str) -> int:
    return (_cached_stem if len(word) <= LONGEST_CACHED_WORD else _stem)(word, language)


def _stem(word: str, language: str) -> int:
    if _has_stemmer(language):
        word = Stemmer.Stemmer(language, 0).stemWord(word)  # one stemmer cannot serve two threads
    if not word.isascii() and language != "vi":  # whose accents tell most words apart
        word = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    return key(word)


_cached_stem = lru_cache(maxsize=2**16)(_stem)


@cache
def _has_stemmer(language: str) -> bool:
    try:
        Stemmer.Stemmer(language)
    except KeyError:
        return False
    return True


@cache
def _stop_words(language: str) -> frozenset[str]:
    return frozenset(stopwordsiso.stopwords(language))
