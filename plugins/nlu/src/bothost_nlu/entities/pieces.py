"""Cut text into the smallest pieces at whose edges an entity can start or end."""

import logging
import unicodedata
from itertools import islice

import regex

UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
)
"""Scripts in which a word may be followed by another word, or by a particle, with no space."""

PIECE = regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+|\d+|[^\s\p{{C}}]")
MAX_PIECES = 5_000
"""For extractors that label every piece. The longest message in English prose has fewer."""

_LATIN = regex.compile(r"(?V1)[\p{Latin}--\p{ASCII}]")
_STROKES = str.maketrans("đłøı", "dloi")

Span = tuple[int, int]

logger = logging.getLogger(__name__)


def fold(text: str) -> str:
    """Lower case in which every character keeps its position."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


def without_accents(text: str) -> str:
    """Of Latin letters only. Every character keeps its position."""
    return _LATIN.sub(lambda letter: unicodedata.normalize("NFD", letter[0])[0], text).translate(
        _STROKES
    )


def piece_spans(text: str) -> list[Span]:
    return [piece.span() for piece in PIECE.finditer(text)]


def can_be_tagged(text: str, extractor: str) -> bool:
    """A longer text is not cut, because its end may correct a value in its beginning."""
    if len(text) <= MAX_PIECES or not any(islice(PIECE.finditer(text), MAX_PIECES, None)):
        return True
    logger.warning("%s skips a message of over %d words and signs.", extractor, MAX_PIECES)
    return False
