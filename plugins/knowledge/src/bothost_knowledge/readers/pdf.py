"""PDF. Its bookmarks are its headings, and what a page's end cuts is made whole."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import regex
from pypdfium2 import PdfDocument  # type: ignore[import-untyped]

from bothost import BotError
from bothost.services.retrieval import Block
from bothost_knowledge.chunks import SENTENCE_END, length
from bothost_knowledge.readers.pdf_layout import MAX_PAGES, page_blocks
from bothost_knowledge.readers.text import ITEM, MIN_WRAPPED_LENGTH, space_between


def read_pdf(data: bytes) -> list[Block]:
    bookmarks = _bookmarks(data)  # first, as LiteParse would try to convert what is no PDF
    blocks: list[Block] = []
    for number, page in enumerate(page_blocks(data), 1):
        if bookmarks:
            page = [replace(b, kind="text") if b.kind == "heading" else b for b in page]
        for block in _with_headings(page, bookmarks.get(number, [])):
            _append(blocks, block)
    return blocks


def _bookmarks(data: bytes) -> dict[int, list[Block]]:
    """As headings, by page."""
    headings = defaultdict(list)
    with closing(PdfDocument(data)) as document:
        if len(document) > MAX_PAGES:
            raise BotError(f"It has over {MAX_PAGES:,} pages. Split it.")
        for mark in document.get_toc():
            target, title = mark.get_dest(), " ".join(mark.get_title().split())
            if title and target and (index := target.get_index()) is not None:
                headings[index + 1].append(Block(title, "heading", mark.level + 1))
    return headings


def _with_headings(blocks: list[Block], headings: list[Block]) -> Iterator[Block]:
    """Each bookmark takes the place of its title on the page, or else comes at once."""
    for heading in headings:
        title = r"\s*".join(map(regex.escape, heading.text.split()))
        line = regex.compile(rf"(?im)^(?:[\d. ]*|.{{0,40}}: ){title} *$")
        for position, block in enumerate(blocks):
            if found := line.search(block.text):
                yield from [*blocks[:position], replace(block, text=block.text[: found.start()])]
                blocks = [replace(block, text=block.text[found.end() :]), *blocks[position + 1 :]]
                break
        yield heading
    yield from blocks


def _append(blocks: list[Block], block: Block) -> None:
    """A sentence that goes on in the next column or page is made whole where it began."""
    text = block.text.strip()
    last = blocks[-1] if blocks else Block("", "heading")
    if text and block.kind == last.kind == "text":
        is_open = regex.search(r"[\w,，、-]\Z", last.text[-1:]) and not ITEM.match(text)
        is_long = length(last.text.rpartition("\n")[2]) >= MIN_WRAPPED_LENGTH
        if is_open and (text[0].islower() or (is_long and last.page != block.page)):
            rest, text = [*regex.split(rf"{SENTENCE_END}|\n", text, maxsplit=1), ""][:2]
            begun = regex.sub(r"(?<=\p{Ll})-\Z", "", last.text)
            space = space_between(begun, rest) if begun == last.text else ""
            blocks[-1] = replace(last, text=f"{begun}{space}{rest}".rstrip())
        elif ITEM.match(text) and ITEM.match(last.text) and last.page == block.page:
            blocks[-1], text = replace(last, text=f"{last.text}\n{text}"), ""
    elif block.kind == last.kind == "table" and last.page != block.page:
        text = _under_header(text, last.text)
    if text.strip():
        blocks.append(replace(block, text=text.strip()))


def _under_header(table: str, earlier: str) -> str:
    """The rest of a table, which has the header only if the document repeats it."""
    lines, before = table.split("\n"), [line for line in earlier.split("\n") if line[:1] == "|"]
    if lines[1:2] != before[1:2] or lines[0] == before[0]:
        return table
    return "\n".join([*before[:2], lines[0], *lines[2:]])
