"""PDF. Its bookmarks are its headings, and what a page's end cuts is made whole."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import regex
from pypdfium2 import PdfDocument, PdfiumError  # type: ignore[import-untyped]
from pypdfium2.raw import FPDF_ERR_PASSWORD  # type: ignore[import-untyped]

from bothost import BotError
from bothost.services.retrieval import Block
from bothost_knowledge.chunks import SENTENCE_END, length
from bothost_knowledge.readers.pdf_layout import page_blocks
from bothost_knowledge.readers.text import ITEM, MIN_WRAPPED_LENGTH, space_between

MAX_PAGES = 5000
CONTENTS_WITHIN_PAGES = 20
TELLING_LETTERS = 20
_LINE = re.compile(r"(?<![^\n\0])[^\n\0|][^\n\0]*")
_LABEL = re.compile(r"^(?:.{0,40}: |[A-Z]?[\d. ]+)")
_NOT_LETTERS = re.compile(r"[\W_]+")


def read_pdf(data: bytes) -> list[Block]:
    with closing(_open(data)) as document:  # LiteParse would try to convert what is no PDF
        if (page_count := len(document)) > MAX_PAGES:
            raise BotError(f"It has over {MAX_PAGES:,} pages. Split it.")
        bookmarks = _bookmarks(document)
    blocks: list[Block] = []
    has_text = False
    for number, page in enumerate(page_blocks(data, page_count), 1):
        has_text = has_text or bool(page)
        if number <= CONTENTS_WITHIN_PAGES and _is_contents(page, bookmarks, number):
            continue
        if bookmarks:
            page = [replace(b, kind="text") if b.kind == "heading" else b for b in page]
        for block in _with_headings(page, bookmarks.get(number, [])):
            _append(blocks, block)
    if not has_text:
        raise BotError("It has no text; it may be a scan. Run it through OCR.")
    return blocks


def _open(data: bytes) -> PdfDocument:
    try:
        return PdfDocument(data)
    except PdfiumError as error:
        if error.err_code == FPDF_ERR_PASSWORD:
            raise BotError("It has a password. Save a copy without one.") from None
        raise


def _bookmarks(document: PdfDocument) -> dict[int, list[Block]]:
    """As headings, by page."""
    headings = defaultdict(list)
    for mark in document.get_toc():
        target, title = mark.get_dest(), " ".join(mark.get_title().split())
        if title and target and (index := target.get_index()) is not None:
            headings[index + 1].append(Block(title, "heading", mark.level + 1, index + 1))
    return headings


def _is_contents(page: list[Block], bookmarks: dict[int, list[Block]], number: int) -> bool:
    """A table of contents would match every question, and answer none."""
    text = _letters("".join(block.text for block in page))
    later = {
        _letters(mark.text) for at, marks in bookmarks.items() if at > number for mark in marks
    }
    listed = [title for title in later if title in text]
    return len(listed) >= 5 and sum(map(len, listed)) > 0.7 * sum(map(str.isalpha, text))


def _with_headings(blocks: list[Block], headings: list[Block]) -> Iterator[Block]:
    """Each bookmark takes the place of its title on the page, or else comes at once."""
    for heading in headings:
        if found := _title_in(text := "\0".join(block.text for block in blocks), heading.text):
            before, after = text[: found[0]].split("\0"), text[found[1] :].split("\0")
            yield from map(_with_text, blocks, before)
            blocks = list(map(_with_text, blocks[-len(after) :], after))
        yield heading
    yield from blocks


def _title_in(text: str, title: str) -> tuple[int, int] | None:
    """On the page it may have a number, other quotes, and line breaks, even between blocks."""
    wanted, lines = _letters(title), list(_LINE.finditer(text))
    for first, line in enumerate(lines):
        for written in (_letters(line[0]), _letters(_LABEL.sub("", line[0]))):
            last = first
            while written and wanted.startswith(written):
                if written == wanted:
                    return line.start(), lines[last].end()
                if (last := last + 1) == len(lines):
                    break
                written += _letters(lines[last][0])
    # It runs into its text, or is worded a little differently.
    begun = (line.start() for line in lines if wanted[:TELLING_LETTERS] in _letters(line[0][:60]))
    return next(((start, start) for start in begun if len(wanted) >= TELLING_LETTERS), None)


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).lower()


def _with_text(block: Block, text: str) -> Block:
    return replace(block, text=text)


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
