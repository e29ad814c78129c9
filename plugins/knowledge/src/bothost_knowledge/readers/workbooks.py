"""Workbooks. Excel's are read a row at a time, since anydoc takes 3 KB for each cell."""

from collections.abc import Iterator
from contextlib import closing
from functools import cache
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook  # type: ignore[import-untyped]
from openpyxl.cell.read_only import ReadOnlyCell  # type: ignore[import-untyped]
from openpyxl.worksheet._reader import WorkSheetParser  # type: ignore[import-untyped]

from bothost.services.retrieval import Block
from bothost_knowledge.readers.archives import text_parts
from bothost_knowledge.readers.number_formats import shown
from bothost_knowledge.readers.office import read_sheets
from bothost_knowledge.readers.sheets import table_blocks
from bothost_knowledge.readers.tables import Row

_TRUE = ("1", "true")


def read_workbook(data: bytes) -> Iterator[Block]:
    if not _is_xlsx(data):
        yield from read_sheets(data)
        return
    with closing(load_workbook(BytesIO(data), read_only=True, data_only=True)) as book:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            blocks = list(table_blocks(_rows(sheet)))
            if blocks and len(sheets) > 1:
                yield Block(sheet.title, "heading", level=1)
            yield from blocks


def _is_xlsx(data: bytes) -> bool:
    """By its content, as exports often have the wrong suffix."""
    if not data.startswith(b"PK"):
        return False
    with ZipFile(BytesIO(data)) as archive:
        names = [part.filename for part in text_parts(archive)]
    return any(name.startswith("xl/workbook") and name.endswith(".xml") for name in names)


def _rows(sheet: Any) -> Iterator[Row]:
    """Of a sheet that it streams, only openpyxl's parser knows what is hidden or merged."""
    book = sheet.parent
    number_format = cache(lambda style: ReadOnlyCell(sheet, 1, 1, 0, "n", style).number_format)
    rows: dict[int, Row] = {}
    with sheet._get_source() as source:
        parser = WorkSheetParser(
            source,
            sheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
        )
        hidden_rows = set()
        for number, cells in parser.parse():
            if parser.row_dimensions.pop(str(number), {}).get("hidden") in _TRUE:
                hidden_rows.add(number)
            for cell in cells:
                if cell["value"] is not None and cell["data_type"] != "e":
                    text = shown(cell["value"], number_format(cell["style_id"]))
                    _fill(rows.setdefault(number, []), cell["column"], [text])
    _fill_merged(rows, parser.merged_cells.mergeCell if parser.merged_cells else [])
    hidden_columns = {
        column
        for span in parser.column_dimensions.values()
        if span.get("hidden") in _TRUE
        for column in range(int(span["min"]), int(span["max"]) + 1)
    }
    for number in range(1, max(rows, default=0) + 1):
        row = [] if number in hidden_rows else rows.pop(number, [])
        yield [text for column, text in enumerate(row, 1) if column not in hidden_columns]


def _fill_merged(rows: dict[int, Row], areas: list[Any]) -> None:
    """A merged cell's text is in each row and column that it spans, as far as the table goes."""
    height, width = max(rows, default=0), max(map(len, rows.values()), default=0)
    for area in areas:
        if first := rows.get(area.min_row, [])[area.min_col - 1 : area.min_col]:
            texts = first * (min(area.max_col, width) - area.min_col + 1)
            for number in range(area.min_row, min(area.max_row, height) + 1):
                if number in rows:
                    _fill(rows[number], area.min_col, texts)


def _fill(row: Row, column: int, texts: list[str]) -> None:
    row += [""] * (column - 1 - len(row))
    row[column - 1 : column - 1 + len(texts)] = texts
