"""The blocks of a PDF's pages. LiteParse finds their columns and tables."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from math import ceil
from statistics import median

import regex
from liteparse import LiteParse
from liteparse.types import AnnotationRect, LayoutBlock, LayoutCell, ParsedPage, TextItem

from bothost import BotError
from bothost.services.retrieval import Block
from bothost_knowledge.chunks import length
from bothost_knowledge.readers.pdf_tables import Table, find_tables
from bothost_knowledge.readers.tables import Row, markdown_table
from bothost_knowledge.readers.text import ITEM, UNSPACED

PAGES_AT_ONCE = 200
MAX_GARBLED_SHARE = 0.1
MARGIN = 0.1
"""The share of a page's height in which a header can be."""
OUTER_MARGIN = 0.06
CHAPTER_LABEL_LENGTH = 12
MAX_NARROW_LENGTH = 25
"""Lines that are all this short were not wrapped."""
_GARBLED = regex.compile(r"(?!\s)[\p{Cc}\p{Co}\p{Cn}\ufffd]")
_PAGE_NUMBER = regex.compile(
    r"(?i)[-– ]*(?:page|seite|第)? ?\d{1,4} ?页?(?: ?(?:/|of|von) ?\d+)?[-– ]*|(?-i:[ivx]{1,5})"
)
_MARKUP = regex.compile(r"\\([\\*_`\[\]#|<>~])|\*+|`|</?(?:su[pb]|u)>")
_WIDE_GAP = regex.compile(rf"(?<={UNSPACED}) (?={UNSPACED})")


def page_blocks(data: bytes, page_count: int) -> Iterator[list[Block]]:
    parser = LiteParse(
        ocr_enabled=False,
        max_pages=page_count,
        extract_blocks=True,
        extract_links=False,
        keep_headers_footers=True,
        extract_vector_graphics=True,
        quiet=True,
    )
    size = ceil(page_count / ceil(page_count / PAGES_AT_ONCE))  # headers show only on several pages
    for batch in parser.parse_batches(data, size):
        pages = batch.result.pages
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
    headers = _changing_headers(pages)
    for n, lines in enumerate(margins):
        # A chapter's own header is on few pages, but lies beyond where any page's text begins.
        outer = {y for y in lines if not OUTER_MARGIN < y / pages[n].height < 1 - MARGIN}
        yield {
            y: line
            for y, line in lines.items()
            if _PAGE_NUMBER.fullmatch(line)
            or y == headers.get(n)
            or max(counts[form] for form in forms(line, n))
            > (1 if y in outer else max(1, len(pages) / 3))
        }


def _changing_headers(pages: list[ParsedPage]) -> dict[int, int]:
    """By page, where a header is that begins with the chapter and goes on with the section."""
    tops: dict[int, int] = {}
    set_apart: Counter[tuple[int, str]] = Counter()
    for n, page in enumerate(pages):
        if len(lines := _lines(page.text_items)) > 2:
            y, second, third = sorted(lines)[:3]
            size = max(item.height for item in page.text_items if round(item.y) == y)
            if y < MARGIN * page.height and size < 1.1 * median(i.height for i in page.text_items):
                tops[n] = y
                set_apart[y, lines[y][:CHAPTER_LABEL_LENGTH]] += second - y > 1.5 * (third - second)
    places = Counter(y for y, label in set_apart.elements() if set_apart[y, label] > 1)
    return {n: y for n, y in tops.items() if places[y] > max(2, len(pages) / 3)}


def _blocks(page: ParsedPage, running: dict[int, str]) -> Iterator[Block]:
    body = {n: item for n, item in enumerate(page.text_items) if round(item.y) not in running}
    tables = [table for table in find_tables(body) if _is_missed(table, page)]
    in_tables = {n for table in tables for n in table.items}
    for block in page.blocks or []:
        own = _item_numbers(block, page)
        if in_tables.intersection(own):
            rest = [body[n] for n in own if n in body and n not in in_tables]
            begun = [table for table in tables if table.items.intersection(own)]
            tables = [table for table in tables if table not in begun]
            yield from _in_place_of(rest, begun, page)
        elif block.kind == "table":
            yield _table(block, page, running)
        else:
            yield from _text(block, page, running)


def _table(block: LayoutBlock, page: ParsedPage, running: dict[int, str]) -> Block:
    rows = (
        row for cells in [block.header or [], *(block.rows or [])] for row in _rows(cells, page)
    )
    body = [r for r in rows if all(r) or " ".join(filter(None, r)) not in running.values()]
    return Block(markdown_table(body), "table", page=page.page_num)


def _text(block: LayoutBlock, page: ParsedPage, running: dict[int, str]) -> Iterator[Block]:
    items = [page.text_items[n] for n in block.text_item_indices]
    text = _GARBLED.sub("", "\n".join(block.lines)) if block.lines else _plain(block.text or "")
    for item in [item for item in items if round(item.y) in running]:
        text = text.replace(_plain(item.text), "", 1).strip()
        items.remove(item)
    if text and block.kind == "heading" and not text.endswith((".", "。")):
        yield Block(text, "heading", block.level or 1, page.page_num)
    elif text:
        marker = f"{block.marker if block.ordered else '-'} " if block.kind == "list_item" else ""
        yield Block(marker + _with_line_breaks(text, items), page=page.page_num)


def _item_numbers(block: LayoutBlock, page: ParsedPage) -> list[int]:
    """LiteParse does not list those of a table without borders."""
    if block.text_item_indices or block.kind != "table" or not (box := block.bbox):
        return block.text_item_indices
    return [n for n, item in enumerate(page.text_items) if _is_inside(item, box)]


def _is_missed(table: Table, page: ParsedPage) -> bool:
    """Unless LiteParse found it by its borders, or found all of it or a larger one around it."""
    tables = (set(_item_numbers(b, page)) for b in page.blocks or [] if b.kind == "table")
    if not (found := next((inside for inside in tables if inside & table.items), None)):
        return True
    items = [page.text_items[n] for n in table.items]
    left, right = min(i.x + i.width for i in items), max(i.x for i in items)
    middle = median(map(_middle, items))
    has_borders = page.vector_graphics and any(
        left < line.x1 < right and min(line.y1, line.y2) < middle < max(line.y1, line.y2)
        for line in page.vector_graphics.lines
    )
    is_better = not table.items <= found or (table.wraps and len(table.items) > 0.8 * len(found))
    return is_better and not has_borders


def _in_place_of(rest: list[TextItem], tables: list[Table], page: ParsedPage) -> Iterator[Block]:
    """The tables that begin in a block, and the block's other lines, from the top."""
    parts = [(y, Block(line, page=page.page_num)) for y, line in _lines(rest).items()]
    for table in tables:
        text = markdown_table([list(map(_plain, row)) for row in table.rows])
        top = min(round(page.text_items[n].y) for n in table.items)
        parts.append((top, Block(text, "table", page=page.page_num)))
    return (block for _, block in sorted(parts, key=lambda part: part[0]))


def _rows(cells: list[LayoutCell], page: ParsedPage) -> Iterator[Row]:
    """LiteParse makes one row of all that a merged cell spans. The rules tell them apart."""
    contents = [[i for i in page.text_items if c.bbox and _is_inside(i, c.bbox)] for c in cells]
    rules = [_rules_between(items, page) for items in contents]
    for top, bottom in pairwise([0, *sorted(set().union(*rules)), page.height]):
        parts = (
            " ".join(i.text for i in items if top <= _middle(i) < bottom) for items in contents
        )
        yield [
            _plain(part if is_divided else cell.text)
            for cell, part, is_divided in zip(cells, parts, rules, strict=True)
        ]


def _is_inside(item: TextItem, box: AnnotationRect) -> bool:
    return 0 <= _middle(item) - box.y < box.height and 0 <= item.x + 1 - box.x < box.width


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


def _with_line_breaks(text: str, items: list[TextItem]) -> str:
    """LiteParse joins all lines, even those of an address, which end short of the margin."""
    margin = max((item.x + item.width for item in items), default=0)
    is_narrow = all(length(line) < MAX_NARROW_LENGTH for line in _lines(items).values())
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


def _lines(items: Iterable[TextItem]) -> dict[int, str]:
    """By their distance from the top."""
    lines = defaultdict(list)
    for item in items:
        if not item.rotation and (text := _plain(item.text)):
            lines[round(item.y)].append(text)
    return {y: " ".join(texts) for y, texts in lines.items()}


def _plain(markdown: str) -> str:
    return _WIDE_GAP.sub("", _GARBLED.sub("", _MARKUP.sub(r"\1", markdown))).strip()
