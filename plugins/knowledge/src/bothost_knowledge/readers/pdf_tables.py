"""Find tables without borders by where their text stands. LiteParse misses those that wrap."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import mean

from liteparse.types import TextItem

from bothost_knowledge.chunks import length
from bothost_knowledge.readers.tables import Row
from bothost_knowledge.readers.text import one_line

MAX_KEY_LENGTH = 25
"""A table has a column of cells that are about this short. Running text has none."""
MIN_WRAPPED_CELL_LENGTH = 8
COLUMN_GAP, MAX_ROW_GAP, ROW_PADDING = 0.9, 2.5, 0.2
"""In the height of a line."""
_MARKER = re.compile(
    r"[^\w€$£¥]|o|\(?(?:\d{1,3}|[a-z])[.)]|(?:§ ?)?\d{1,2}(?:\.\d{1,2})+\.?|§ ?\d+"
)
"""Of a list's item or a contract's clause."""


@dataclass
class _Phrase:
    """Text on one line, with no wide gap in it."""

    text: str
    left: float
    right: float
    top: float
    height: float
    items: list[int]

    @property
    def bottom(self) -> float:
        return self.top + self.height


_Span = tuple[float, float]
_Line = dict[int, _Phrase]
_Cells = dict[int, list[_Phrase]]
"""A row: the lines of each column."""


@dataclass
class Table:
    rows: list[Row]
    items: set[int]
    """The positions of its text among the page's items."""
    wraps: bool


def find_tables(items: dict[int, TextItem]) -> Iterator[Table]:
    lines, start = _lines(items), 0
    while start < len(lines):
        columns, aligned = _aligned(lines[start:]) if len(lines[start]) > 1 else ([], [])
        rows = _rows(aligned, columns)
        while rows and len(rows[-1]) < 2:
            rows.pop()
        if _is_table(rows, len(columns)):
            cells = [cell for row in rows for cell in row.values()]
            inside = {item for cell in cells for phrase in cell for item in phrase.items}
            texts = [[_text(row.get(n, [])) for n in range(len(columns))] for row in rows]
            yield Table(texts, inside, any(len(cell) > 1 for cell in cells))
            start += sum(line[0].items[0] in inside for line in lines[start:])
        else:
            start += max(1, len(aligned))


def _lines(items: dict[int, TextItem]) -> list[list[_Phrase]]:
    lines: list[list[_Phrase]] = []
    words = [
        _Phrase(i.text.strip(), i.x, i.x + i.width, i.y, i.height, [number])
        for number, i in items.items()
        if i.text.strip() and not i.rotation
    ]
    for word in sorted(words, key=lambda word: word.bottom):
        if not lines or word.bottom - lines[-1][0].bottom > 0.35 * word.height:
            lines.append([])
        lines[-1].append(word)
    return list(map(_joined, lines))


def _joined(words: list[_Phrase]) -> list[_Phrase]:
    first, *others = sorted(words, key=lambda word: word.left)
    phrases = [first]
    for word in others:
        last = phrases[-1]
        gap = (word.left - last.right) / (max(word.height, last.height) or 1)
        is_marked = gap < 3 and _MARKER.fullmatch(last.text) and word.text[0].isalpha()
        if gap < COLUMN_GAP or is_marked:
            last.text += " " * (gap > 0.15) + word.text
            last.right, last.items = max(last.right, word.right), last.items + word.items
        else:
            phrases.append(word)
    return phrases


def _aligned(lines: list[list[_Phrase]]) -> tuple[list[_Span], list[_Line]]:
    """The columns of the first line, and the lines from there on that keep to them."""
    columns = [(phrase.left, phrase.right) for phrase in lines[0]]
    aligned = [dict(enumerate(lines[0]))]
    for above, line in pairwise(lines):
        touched = [
            [n for n, (left, right) in enumerate(columns) if p.left < right and left < p.right]
            for p in line
        ]
        placed = {ns[0]: p for ns, p in zip(touched, line, strict=True) if len(ns) == 1}
        if len(placed) < len(line) or line[0].top - above[0].bottom > MAX_ROW_GAP * line[0].height:
            break
        for n, phrase in placed.items():
            columns[n] = min(columns[n][0], phrase.left), max(columns[n][1], phrase.right)
        aligned.append(placed)
    return columns, aligned


def _rows(lines: list[_Line], columns: list[_Span]) -> list[_Cells]:
    stacks = ([line[n] for line in lines if n in line] for n in range(len(columns)))
    tightest = min((b.top - a.bottom for s in stacks for a, b in pairwise(s)), default=0)
    rows: list[_Cells] = []
    for line in lines:
        if not (rows and _continues(rows[-1], line, columns, tightest)):
            rows.append({})
        for n, phrase in line.items():
            rows[-1].setdefault(n, []).append(phrase)
    return rows


def _continues(row: _Cells, line: _Line, columns: list[_Span], tightest: float) -> bool:
    first = next(iter(line.values()))
    gap = first.top - max(cell[-1].bottom for cell in row.values())
    if gap > min(first.height, max(tightest, 0) + ROW_PADDING * first.height):
        return False
    shared = [n for n in line if n in row]
    if gap < -0.3 * first.height or (0 not in line and len(line) == 1):
        return True  # a cell is centred beside this one, or has a second paragraph
    goes_on = any(line[n].text[0].islower() and not row[n][0].text[0].islower() for n in shared)
    is_partial = len(shared) < len(columns)
    return (goes_on or is_partial) and all(_wraps(row[n][-1], line[n], columns[n]) for n in shared)


def _wraps(above: _Phrase, below: _Phrase, column: _Span) -> bool:
    """Whether the first word below had no room above."""
    word = (below.right - below.left) * (len(below.text.split()[0]) + 1) / len(below.text)
    is_full = above.right - above.left + word > column[1] - column[0]
    return is_full and length(above.text) >= MIN_WRAPPED_CELL_LENGTH


def _is_table(rows: list[_Cells], width: int) -> bool:
    if sum(len(row) > 1 for row in rows) < max(2, 0.7 * len(rows)):
        return False
    columns = [[_text(row[n]) for row in rows if n in row] for n in range(width)]
    keys = (texts for texts in columns if len(texts) > 0.7 * len(rows))
    has_key = any(mean(map(length, texts)) <= MAX_KEY_LENGTH for texts in keys)
    is_list = width == 2 and all(map(_MARKER.fullmatch, columns[0]))
    cut_sentences = max(
        sum(
            length(above) > MAX_KEY_LENGTH and above[-1] not in ".!?:" and below[0].islower()
            for above, below in pairwise(texts)
        )
        for texts in columns
    )
    return has_key and not is_list and cut_sentences <= len(rows) / 5


def _text(cell: list[_Phrase]) -> str:
    return one_line("\n".join(phrase.text for phrase in cell))
