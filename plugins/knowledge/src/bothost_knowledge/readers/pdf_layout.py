"""The blocks of a PDF's pages. LiteParse finds their columns and tables."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

import regex
from liteparse import LiteParse
from liteparse.types import AnnotationRect, LayoutBlock, LayoutCell, ParsedPage, TextItem

from bothost import BotError
from bothost.services.retrieval import Block
from bothost_knowledge.chunks import length
from bothost_knowledge.readers.tables import Row, markdown_table
from bothost_knowledge.readers.text import ITEM, UNSPACED

MAX_PAGES = 5000
MAX_GARBLED_SHARE = 0.1
MARGIN = 0.1
"""The share of a page's height in which a header can be."""
OUTER_MARGIN = 0.06
MAX_CELL_LENGTH = 25
"""A column of such short lines is part of a table, and is not running text."""
_GARBLED = regex.compile(r"(?!\s)[\p{Cc}\p{Co}\p{Cn}\ufffd]")
_PAGE_NUMBER = regex.compile(r"(?i)[-– ]*(?:page|第)? ?\d{1,4} ?页?(?: ?(?:/|of) ?\d+)?[-– ]*")
_MARKUP = regex.compile(r"\\([\\*_`\[\]#|<>~])|\*+|</?su[pb]>")
_WIDE_GAP = regex.compile(rf"(?<={UNSPACED}) (?={UNSPACED})")


def page_blocks(data: bytes) -> Iterator[list[Block]]:
    parser = LiteParse(
        ocr_enabled=False,
        max_pages=MAX_PAGES,
        extract_blocks=True,
        extract_links=False,
        keep_headers_footers=True,
        extract_vector_graphics=True,
        quiet=True,
    )
    pages = parser.parse(data).pages
    if not any(page.text.strip() for page in pages):
        raise BotError("It has no text; it may be a scan. Run it through OCR.")
    for page, running in zip(pages, _running_lines(pages), strict=True):
        if len(_GARBLED.findall(page.text)) > MAX_GARBLED_SHARE * len(page.text) + 20:
            cause = f"The text of page {page.page_num} comes out garbled."
            raise BotError(f"{cause} Run it through OCR.")
        yield list(_blocks(page, running))


def _running_lines(pages: list[ParsedPage]) -> Iterator[dict[int, str]]:
    """Each page's headers and footers, by their distance from the top.

    They repeat, with no change but the page's number. LiteParse's own test ignores all numbers,
    and so drops the first and last rows of a price list.
    """

    def forms(line: str, page: int) -> set[str]:
        numbers = regex.finditer(r"\d{1,5}", line)
        return {
            line,
            *(f"{line[: n.start()]}<{int(n[0]) - page}>{line[n.end() :]}" for n in numbers),
        }

    margins = [
        _lines(i for i in page.text_items if not MARGIN < i.y / page.height < 1 - 1.5 * MARGIN)
        for page in pages
    ]
    counts = Counter(
        form
        for n, lines in enumerate(margins)
        for line in lines.values()
        for form in forms(line, n)
    )
    for n, lines in enumerate(margins):
        # A chapter's own header is on few pages, but lies beyond where any page's text begins.
        outer = {y for y in lines if not OUTER_MARGIN < y / pages[n].height < 1 - MARGIN}
        yield {
            y: line
            for y, line in lines.items()
            if _PAGE_NUMBER.fullmatch(line)
            or max(counts[form] for form in forms(line, n))
            > (1 if y in outer else max(1, len(pages) / 3))
        }


def _blocks(page: ParsedPage, running: dict[int, str]) -> Iterator[Block]:
    blocks = list(page.blocks or [])
    while blocks:
        block = blocks.pop(0)
        items = _items(block, page)
        if block.kind == "table":
            rows = [
                row
                for cells in [block.header or [], *(block.rows or [])]
                for row in _rows(cells, page)
            ]
            rows = [
                row
                for row in rows
                if all(row) or " ".join(filter(None, row)) not in running.values()
            ]
            yield Block(markdown_table(rows), "table", page=page.page_num)
            continue
        text = _GARBLED.sub("", "\n".join(block.lines)) if block.lines else _plain(block.text or "")
        for item in [item for item in items if round(item.y) in running]:
            text = text.replace(_plain(item.text), "", 1).strip()
            items.remove(item)
        if not text:
            continue
        if blocks and (rows := _side_by_side(items, _items(blocks[0], page))):
            del blocks[0]
            yield Block(markdown_table(rows), "table", page=page.page_num)
        elif block.kind == "heading" and not text.endswith((".", "。")):
            yield Block(text, "heading", block.level or 1, page.page_num)
        else:
            marker = (
                f"{block.marker if block.ordered else '-'} " if block.kind == "list_item" else ""
            )
            yield Block(marker + _with_line_breaks(text, items), page=page.page_num)


def _rows(cells: list[LayoutCell], page: ParsedPage) -> Iterator[Row]:
    """LiteParse makes one row of all that a merged cell spans. The rules tell them apart."""
    contents = [_inside(cell.bbox, page) if cell.bbox else [] for cell in cells]
    rules = [_rules_between(items, page) for items in contents]
    for top, bottom in pairwise([0, *sorted(set().union(*rules)), page.height]):
        parts = (
            " ".join(i.text for i in items if top <= _middle(i) < bottom) for items in contents
        )
        yield [
            _plain(part if is_divided else cell.text)
            for cell, part, is_divided in zip(cells, parts, rules, strict=True)
        ]


def _inside(box: AnnotationRect, page: ParsedPage) -> list[TextItem]:
    return [
        item
        for item in page.text_items
        if 0 <= _middle(item) - box.y < box.height and 0 <= item.x + 1 - box.x < box.width
    ]


def _rules_between(items: list[TextItem], page: ParsedPage) -> set[int]:
    if len(items) < 2 or not page.vector_graphics:
        return set()
    top, bottom = min(map(_middle, items)), max(map(_middle, items))
    return {
        round(line.y1)
        for line in page.vector_graphics.lines
        if top < line.y1 < bottom and min(line.x1, line.x2) < items[0].x - 1 < max(line.x1, line.x2)
    }


def _middle(item: TextItem) -> float:
    return item.y + item.height / 2


def _side_by_side(left: list[TextItem], right: list[TextItem]) -> list[Row]:
    """A table with two columns and no lines can be taken for two columns of text."""
    names, values = _lines(left), _lines(right)
    is_table = len(names) > 1 and names.keys() == values.keys()
    if is_table and sum(map(length, names.values())) <= MAX_CELL_LENGTH * len(names):
        starts = [line[0] for line in names.values()]
        if all(map(str.islower, starts)) or not any(map(str.islower, starts)):
            return [[names[y], values[y]] for y in names]
    return []


def _with_line_breaks(text: str, items: list[TextItem]) -> str:
    """LiteParse joins all lines, even those of an address, which end short of the margin."""
    margin = max((item.x + item.width for item in items), default=0)
    is_narrow = all(length(line) < MAX_CELL_LENGTH for line in _lines(items).values())
    position = 0
    for item, after in pairwise(items):
        start = text.find(ending := _plain(item.text), position)
        if start < 0 or not (following := after.text.strip()):
            continue
        position = start + len(ending)
        if after.y < item.y + item.height / 2 or following[0].islower():
            continue
        word = after.width * (len(following.split()[0][:15]) + 2) / len(after.text)
        if item.x + item.width + word < margin or is_narrow or ITEM.match(following):
            text = f"{text[:position]}\n{text[position:].lstrip()}"
    return text


def _items(block: LayoutBlock, page: ParsedPage) -> list[TextItem]:
    return [page.text_items[index] for index in block.text_item_indices]


def _lines(items: Iterable[TextItem]) -> dict[int, str]:
    """By their distance from the top."""
    lines = defaultdict(list)
    for item in items:
        if not item.rotation and (text := _plain(item.text)):
            lines[round(item.y)].append(text)
    return {y: " ".join(texts) for y, texts in lines.items()}


def _plain(markdown: str) -> str:
    return _WIDE_GAP.sub("", _GARBLED.sub("", _MARKUP.sub(r"\1", markdown))).strip()
