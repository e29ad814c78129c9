"""Model numbers, error codes and versions, which match whole or not at all."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import regex

from bothost.services import Passage
from bothost_knowledge.chunks import Chunk

CODE_WEIGHT = 0.4
"""How much of the way to full relevance a passage goes for having the query's codes."""

_CODE = regex.compile(
    r"""(?<![a-z\d])
    (?:(?P<word>[a-z]+)(?P<gap>[-‐‑–_\#]|\ \#?|))?
    (?P<number>\d++(?:\.\d++|-?[a-z]{1,3}\d++|(?<=[a-z]-?\d+)-\d++)*+[a-z]{0,2})
    (?![a-z\d])""",
    regex.VERBOSE | regex.IGNORECASE,
)
_RUN = regex.compile(r"[\d.]+|[a-z]+")
_VERSION_OR_LONG = regex.compile(r"\d{3}|\d\.\d")
_LABELS = frozenset({"error", "code", "model", "version", "v", "firmware", "sku", "part"})


class Code(NamedTuple):
    letters: str
    number: str
    is_certain: bool
    """Not if it may be any word before a number, as in "within 120 days"."""

    @property
    def whole(self) -> str:
        """The same for "KX-4113", "kx 4113" and "KX4113"."""
        return self.letters + self.number

    def matches(self, other: "Code") -> bool:
        """A number after a mere word is the same after any other: "error 404", "HTTP 404"."""
        if not (self.is_certain or other.is_certain or "." in self.number):
            return False
        is_prefixed = self._has_prefix and other._has_prefix
        return self.number == other.number and (self.letters == other.letters or not is_prefixed)

    def is_sibling(self, other: "Code") -> bool:
        """As "KX-4113" is of "KX-4123"."""
        return self.letters == other.letters and (self.is_certain or other.is_certain)

    @property
    def _has_prefix(self) -> bool:
        return self.is_certain and self.letters not in _LABELS


def codes_in(text: str) -> Iterator[Code]:
    return filter(None, map(_code, _CODE.finditer(unicodedata.normalize("NFKC", text))))


def respelled(query: str, count: Callable[[str], int]) -> str:
    """With each code in those of its spellings that some chunk has: "kx4113", "kx-4113"."""

    def spellings(match: "regex.Match[str]") -> str:
        if not (code := _code(match)) or code.letters in _LABELS:
            return match[0]
        ways = [[code.whole], _RUN.findall(code.whole)]
        known = ["-".join(words) for words in ways if all(map(count, words))]
        if not code.is_certain and code.whole not in known:
            return match[0]
        return " ".join(known) or match[0]

    return _CODE.sub(spellings, query)


def weighed(asked: list[Code], passages: list[Passage]) -> list[Passage]:
    """Those that have a code come first. One about its siblings only has no relevance at all."""

    def weigh(passage: Passage) -> Passage:
        held = set(codes_in(Chunk(passage.text, passage.metadata).words))
        if share := sum(any(map(code.matches, held)) for code in asked) / len(asked):
            gain = share * CODE_WEIGHT * (1 - passage.relevance)
            return replace(passage, score=passage.score + gain, relevance=passage.relevance + gain)
        if any(code.is_sibling(other) for code in asked for other in held):
            return replace(passage, score=min(passage.score, 0), relevance=0)
        return passage

    return sorted(map(weigh, passages), key=lambda passage: -passage.score)


def _code(match: "regex.Match[str]") -> Code | None:
    letters, number = (match["word"] or "").lower(), match["number"].lower().replace("-", "")
    is_joined = bool(letters) and not match["gap"].startswith(" ")
    is_certain = is_joined or letters in _LABELS
    return (
        Code(letters, number, is_certain) if is_certain or _VERSION_OR_LONG.search(number) else None
    )
