"""Cut a document into chunks that follow its headings and sentences."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

import regex

from bothost.jsonio import JsonObject
from bothost.services.retrieval import Block

WHOLE_UP_TO = 5
"""A table or a piece of code stays whole up to this many times the size of a chunk."""
MAX_HEADING_LENGTH = 200

_WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]+")
_TABLE_HEADER = regex.compile(r"(?:.*\n){1,20}?[|: ]*-[-|: ]*\n")
SENTENCE_END = r"(?<=[.!?؟।][\"'”’)]?\s)(?!\p{Ll})|(?<=[。！？][”’」]?)(?![”’」])"
_BOUNDARIES = [
    regex.compile(pattern)
    for pattern in (rf"{SENTENCE_END}|(?<=\n)(?!\p{{Ll}})", r"(?<=[,;]\s|[，；、])", r"(?<=\s)")
]


@dataclass(frozen=True)
class Chunk:
    text: str
    metadata: JsonObject

    @property
    def words(self) -> str:
        """What full-text search looks at."""
        title, heading = str(self.metadata.get("title", "")), self.metadata.get("heading", "")
        unsaid = "" if heading.startswith(title) else title
        around = [unsaid, heading, self.metadata.get("question")]
        return "\n".join([*filter(None, around), self.text])

    @property
    def embedded_text(self) -> str:
        """A user's question is more like a stored question than its answer."""
        return self.metadata.get("question") or self.words


class _Place(NamedTuple):
    heading: str
    link: str
    """Of a section that has a page of its own."""
    anchor: str
    page: int | None


def cut(blocks: Iterable[Block], size: int) -> Iterator[Chunk]:
    """A chunk never spans two sections or two pages."""
    blocks = list(blocks)
    body = [block for block in blocks if block.kind != "title"]
    about = next((block for block in blocks if block.kind == "title"), Block(""))
    title = (about.text or _top_heading(body))[:MAX_HEADING_LENGTH]
    link = str(about.metadata.get("link", ""))
    for at, group in groupby(_under_headings(body), key=lambda placed: placed[0]):
        fields = {"title": title, "link": _link(link, at), "heading": at.heading, "page": at.page}
        place = {key: value for key, value in fields.items() if value}
        pieces: list[str] = []
        for _, block in group:
            if block.question or block.metadata:
                own = {k: v for k, v in block.metadata.items() if k not in ("heading", "page")}
                linked = {"link": own["url"]} if is_web_address(str(own.get("url"))) else {}
                asked = {"question": block.question} if block.question else {}
                yield Chunk(block.text, place | linked | own | asked)
            else:
                pieces += _pieces(block, size)
        yield from (Chunk(text, place) for text in _packed(pieces, size))


def is_web_address(link: str) -> bool:
    return link.startswith(("https://", "http://"))


def _top_heading(blocks: list[Block]) -> str:
    """The heading that all others are under."""
    first, *others = [block for block in blocks if block.kind == "heading"] or [Block("")]
    is_top = first in blocks[:1] or first.level == 1
    return first.text if is_top and all(other.level > first.level for other in others) else ""


def _link(link: str, place: _Place) -> str:
    if not is_web_address(link := place.link or link):
        return ""
    anchor = f"page={place.page}" if place.page else quote(place.anchor)
    return f"{link}#{anchor}" if anchor and "#" not in link else link


def length(text: str) -> int:
    """In characters, of which one in Chinese says about as much as three in English."""
    return len(text) + (0 if text.isascii() else 2 * sum(map(len, _WIDE.findall(text))))


def _under_headings(blocks: Iterable[Block]) -> Iterator[tuple[_Place, Block]]:
    trail: list[Block] = []
    bare = False

    def placed(block: Block) -> tuple[_Place, Block]:
        anchors = [h.metadata["anchor"] for h in trail if "anchor" in h.metadata and h.level > 1]
        heading = " > ".join(h.text[:MAX_HEADING_LENGTH] for h in trail)
        link = next((h.metadata["link"] for h in trail if h.metadata.get("link")), "")
        return _Place(heading, link, anchors[-1] if anchors else "", block.page), block

    for block in blocks:
        if block.kind != "heading":
            bare = False
            yield placed(block)
            continue
        if bare and trail[-1].level >= block.level:  # a heading that is all of its section
            yield placed(_as_text(trail.pop()))
        trail = [*(outer for outer in trail if outer.level < block.level), block]
        bare = True
    if bare:
        yield placed(_as_text(trail.pop()))


def _as_text(heading: Block) -> Block:
    return Block(heading.text, page=heading.page)


def _pieces(block: Block, size: int) -> list[str]:
    """The parts that are not to be cut, the last with a paragraph break."""
    if length(block.text) <= (size if block.kind == "text" else size * WHOLE_UP_TO):
        return [f"{block.text}\n\n"]
    if block.kind == "table":
        header = _TABLE_HEADER.match(block.text)
        rows = block.text[header.end() :].splitlines(keepends=True) if header else []
        if (
            header
            and rows
            and length(header[0]) <= size
            and max(map(length, rows)) <= size * WHOLE_UP_TO
        ):
            return [f"{header[0]}{part}\n\n" for part in _packed(rows, size)]
    return list(_split(f"{block.text}\n\n", size))


def _split(text: str, size: int, level: int = 0) -> Iterator[str]:
    if length(text) <= size:
        yield text
    elif level < len(_BOUNDARIES):
        for part in _BOUNDARIES[level].split(text):
            yield from _split(part, size, level + 1)
    else:
        yield from (text[start : start + size // 3] for start in range(0, len(text), size // 3))


def _packed(pieces: list[str], size: int) -> Iterator[str]:
    """Chunks of about equal length, so that none is a scrap."""
    lengths = [length(piece) for piece in pieces]
    total = sum(lengths)
    target = total / max(1, math.ceil(total / size))
    groups: list[list[str]] = [[]]
    filled = 0
    for piece, more in zip(pieces, lengths, strict=True):
        introduces_table = more > size and filled < size // 4
        if filled and not introduces_table and (filled >= target or filled + more > size):
            groups.append([])
            filled = 0
        groups[-1].append(piece)
        filled += more
    return filter(None, ("".join(group).strip() for group in groups))
