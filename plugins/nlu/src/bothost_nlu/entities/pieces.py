"""Cut text into the smallest pieces at whose edges an entity can start or end."""

import regex

UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
)
"""Scripts in which a word may be followed by another word, or by a particle, with no space."""

PIECE = regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+|\d+|[^\s\p{{C}}]")

Span = tuple[int, int]


def fold(text: str) -> str:
    """Lower case in which every character keeps its position."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


def piece_spans(text: str) -> list[Span]:
    return [piece.span() for piece in PIECE.finditer(text)]
