"""The rows of a sheet or an export: pairs if the columns say so, and otherwise a table."""

import csv
import re
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import islice

from bs4 import BeautifulSoup

from bothost import BotError
from bothost.services.retrieval import Block
from bothost_knowledge.readers.html import html_blocks
from bothost_knowledge.readers.tables import Row, markdown_table, pair_columns, pairs
from bothost_knowledge.readers.text import decode

HEADER_WITHIN_ROWS = 20
_DELIMITERS = ",;\t|"
_HTML = re.compile(r"(?i)</(?:p|div|span|a|b|i|em|strong|li|td|h\d)>|<br ?/?>")


def read_csv(data: bytes) -> Iterator[Block]:
    text = re.sub(r"\Asep=.\n", "\n", decode(data))

    def fit(delimiter: str) -> tuple[bool, int]:
        rows = list(islice(csv.reader(StringIO(text), delimiter=delimiter), HEADER_WITHIN_ROWS))
        widths = [len(row) for row in rows if len(row) > 1]
        return any(map(pair_columns, rows)), max(map(widths.count, widths), default=0)

    reader = csv.reader(StringIO(text), delimiter=max(_DELIMITERS, key=fit), strict=True)
    try:
        return table_blocks(list(reader))
    except csv.Error as error:
        raise BotError(f"Line {reader.line_num} is not CSV ({error}). Check its quotes.") from None


def table_blocks(cells: Iterable[Row]) -> Iterator[Block]:
    numbered = enumerate((list(map(_text, row)) for row in cells), 1)
    rows = {number: row for number, row in numbered if any(row)}
    for number, row in islice(rows.items(), HEADER_WITHIN_ROWS):
        if columns := pair_columns(row):
            return pairs({n: rows[n] for n in rows if n > number}, row, *columns)
    asked = [row for row in rows.values() if row[0].endswith(("?", "？", "؟"))]
    if len(asked) > len(rows) / 2 and all(len(row) == 2 for row in asked):
        return pairs(rows, ["", ""], 0, 1)
    return iter([Block(markdown_table(list(rows.values())), "table")] if rows else [])


def _text(cell: str) -> str:
    """A help desk exports its articles as HTML."""
    if "<" not in cell or not _HTML.search(cell) or "`" in cell:
        return cell.strip()
    return "\n\n".join(block.text for block in html_blocks(BeautifulSoup(cell, "lxml")))
