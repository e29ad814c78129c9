"""Plain text: its encoding, and its line breaks."""

from collections.abc import Iterator
from itertools import pairwise

import regex
import webencodings  # type: ignore[import-untyped]

from bothost import BotError
from bothost.services.retrieval import Block
from bothost_knowledge.chunks import length

MIN_WRAPPED_LENGTH = 50
"""A shorter line was ended on purpose, as those of an address are."""
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff00-\uffef]"
_UNSPACED_BREAK = regex.compile(rf"(?<={_UNSPACED})[ \t]*\n\s*(?={_UNSPACED})")
ITEM = regex.compile(r"\s*(?:[-*+–] |[•◦▪■●○·‣]|\(?(?:\d{1,3}|[a-z])[.)]\s|[（(]?\d+[、）])")
_LABEL_OR_ROW = regex.compile(r"\s*(?:\p{Lu}[\w ]{0,20}: |\w{1,6}：|.*\S(?:\t| {3}| \| ))")


def decode(data: bytes, encoding: str = "utf-8") -> str:
    """A byte order mark outranks `encoding`."""
    try:
        text: str = webencodings.decode(data, encoding, errors="strict")[0]
    except (UnicodeError, LookupError):
        raise BotError(f"It is not {encoding.upper()} text. Save it as UTF-8.") from None
    if "\0" in text:
        raise BotError("It is not text, or not UTF-8. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_plain(data: bytes) -> Iterator[Block]:
    return plain_blocks(decode(data))


def plain_blocks(text: str) -> Iterator[Block]:
    for paragraph in regex.split(r"\n[^\S\n]*\n", text):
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
    if ITEM.match(after) or _LABEL_OR_ROW.match(after[:200]) or not any(map(str.isalnum, after)):
        return False
    return length(line) >= MIN_WRAPPED_LENGTH or (" " in line and after.lstrip()[:1].islower())


def space_between(line: str, after: str) -> str:
    return "" if _UNSPACED_BREAK.search(f"{line[-1:]}\n{after.lstrip()[:1]}") else " "


def one_line(text: str) -> str:
    return regex.sub(r"\s+", " ", _UNSPACED_BREAK.sub("", text))
