"""Word documents and Excel workbooks."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from bs4 import BeautifulSoup

from bothost import BotError
from bothost.services.retrieval import Block
from bothost_knowledge.readers.html import html_blocks
from bothost_knowledge.readers.tables import table_blocks

MAX_XML_BYTES = 64 * 2**20


def read_docx(data: bytes) -> Iterator[Block]:
    import mammoth  # type: ignore[import-untyped]

    converted = mammoth.convert_to_html(
        _checked(data),
        style_map="p[style-name='Title'] => h1:fresh",
        convert_image=lambda image: [],
    )
    return html_blocks(BeautifulSoup(converted.value, "lxml"))


def read_xlsx(data: bytes) -> Iterator[Block]:
    from openpyxl import load_workbook  # type: ignore[import-untyped]

    with closing(load_workbook(_checked(data), read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # some programs write them wrong
            if len(book.worksheets) > 1:
                yield Block(sheet.title, "heading", level=1)
            yield from table_blocks([_shown(cell) for cell in row] for row in sheet.iter_rows())


def _checked(data: bytes) -> BytesIO:
    file = BytesIO(data)
    parts = [part for part in ZipFile(file).infolist() if "/media/" not in part.filename]
    if sum(part.file_size for part in parts) > MAX_XML_BYTES:
        raise BotError(f"It unpacks to over {MAX_XML_BYTES >> 20} MB. Split it.")
    return file


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, int | float) and cell.number_format.endswith("%"):
        return f"{value * 100:.15g}%"
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value)
