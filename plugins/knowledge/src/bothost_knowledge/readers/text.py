"""Plain text: its encoding, and its line breaks."""

import re
from collections.abc import Iterator
from itertools import pairwise

import chardet
import regex
import webencodings  # type: ignore[import-untyped]

from bothost import BotError
from bothost.services.retrieval import Block
from bothost_knowledge.chunks import length

MIN_WRAPPED_LENGTH = 50
"""A shorter line was ended on purpose, as those of an address are."""
_NOT_TEXT = "It is not text, or its encoding is damaged. Save it as UTF-8."
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff00-\uffef]"
_UNSPACED_BREAK = regex.compile(rf"(?<={UNSPACED})[ \t]*\n\s*(?={UNSPACED})")
_SPACES = re.compile(r"[^\S ]\s*| \s+")
_RULE = re.compile(r"(?m)^[ \t]*([-=_*~])\1{3,}[ \t]*$")
ITEM = regex.compile(r"\s*(?:[-*+–] |[•◦▪■●○·‣]|\(?(?:\d{1,3}|[a-z])[.)]\s|[（(]?\d+[、）])")
_LABEL_OR_ROW = regex.compile(r"\s*(?:\p{Lu}[\w ]{0,20}: |\w{1,6}：|.*\S(?:\t| {3}| \| ))")


def decode(data: bytes, declared: str | None = None) -> str:
    """A byte order mark outranks the `declared` encoding."""
    try:
        if encoding := webencodings.lookup(declared or ""):
            text: str = webencodings.decode(data, encoding, errors="strict")[0]
        else:
            text = data.decode(_likeliest_encoding(data)).removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise BotError(_NOT_TEXT) from None
    if "\0" in text:
        raise BotError(_NOT_TEXT)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _likeliest_encoding(data: bytes) -> str:
    """A price list has too few words to go by, and is then most likely from Western Windows."""
    guesses = chardet.detect_all(
        data,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
    )
    best = max(guesses, key=lambda g: g["confidence"] + 0.02 * (g["encoding"] == "Windows-1252"))
    return best["encoding"] or "utf-8"


def read_plain(data: bytes) -> Iterator[Block]:
    return plain_blocks(decode(data))


def plain_blocks(text: str) -> Iterator[Block]:
    for paragraph in regex.split(r"\n[^\S\n]*\n", _RULE.sub("", text)):
        if lines := [line.rstrip() for line in paragraph.strip().splitlines()]:
            rest = (
                space_between(line, after) + after.lstrip()
                if is_wrapped(line, after)
                else f"\n{after}"
                for line, after in pairwise(lines)
            )
            yield Block(lines[0] + "".join(rest))


def is_wrapped(line: str, after: str) -> bool:
    """Whether only the margin ended `line`."""
    if after.lstrip().startswith("http") and line.lstrip().startswith("http"):
        return False
    if ITEM.match(after) or _LABEL_OR_ROW.match(after[:200]) or not any(map(str.isalnum, after)):
        return False
    return length(line) >= MIN_WRAPPED_LENGTH or (" " in line and after.lstrip()[:1].islower())


def space_between(line: str, after: str) -> str:
    return "" if _UNSPACED_BREAK.search(f"{line[-1:]}\n{after.lstrip()[:1]}") else " "


def one_line(text: str) -> str:
    return _SPACES.sub(" ", _UNSPACED_BREAK.sub("", text) if "\n" in text.strip() else text)
