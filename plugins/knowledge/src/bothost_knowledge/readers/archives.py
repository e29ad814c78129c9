"""Office files that are ZIP archives of XML."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from lxml import etree  # type: ignore[import-untyped]

from bothost import BotError

MAX_XML_BYTES = 64 * 2**20
LINE_MARK = "\ue000"
"""Stands for a line break in a cell, which anydoc would turn into a space."""
_CELL_TEXT = re.compile(rb"<t[ >][^<]*+(?=</t>)")
_MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".emf", ".wmf", ".tif", ".tiff", ".mp4", ".mp3", ".mov")
_MARKS = (b"vanish", b'show="', b' hidden="', b"display=", b"visibility=")
_OPEN_DOCUMENT = "urn:oasis:names:tc:opendocument:xmlns:{}:1.0"
_NAMESPACES = {
    "w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "p": "http://schemas.openxmlformats.org/presentationml/2006/main",
    **{name: _OPEN_DOCUMENT.format(name) for name in ("text", "table", "style", "presentation")},
    "draw": _OPEN_DOCUMENT.format("drawing"),
}
_TABLE = f"{{{_NAMESPACES['table']}}}"
_REPEATED = f"{_TABLE}number-columns-repeated"
_HIDDEN_STYLES = """//style:style[
    */@text:display='none' or */@presentation:visibility='hidden' or */@table:display='false'
]/@style:name"""
_HIDDEN = """
    //w:r[w:rPr/w:vanish[not(@w:val='0' or @w:val='false')]]
    | /p:sld[@show='0' or @show='false']//p:spTree
    | //p:spTree//*[*/p:cNvPr/@hidden='1']
    | //text:section[@text:display='none']
    | //table:table-row[@table:visibility!='visible']/*
    | //*[(@text:style-name | @draw:style-name | @table:style-name)
        [contains($styles, concat(' ', ., ' '))]]
"""


def visible_parts(data: bytes) -> bytes:
    """The archive without its pictures, and without the text, slides and rows that it hides."""
    with ZipFile(BytesIO(data)) as archive, ZipFile(copy := BytesIO(), "w") as visible:
        parts = [p for p in archive.infolist() if not p.filename.lower().endswith(_MEDIA)]
        if sum(part.file_size for part in parts) > MAX_XML_BYTES:
            raise BotError(f"It unpacks to over {MAX_XML_BYTES >> 20} MB. Split it.")
        for part in parts:
            content = archive.read(part)
            is_text = part.filename.startswith(("word/", "ppt/slides/", "content"))
            if is_text and part.filename.endswith(".xml") and any(m in content for m in _MARKS):
                content = _without_hidden(content)
            elif part.filename.startswith(("xl/sharedStrings", "xl/worksheets/sheet")):
                content = _CELL_TEXT.sub(_with_line_marks, content)
            visible.writestr(part.filename, content)
    return copy.getvalue()


def _with_line_marks(text: re.Match[bytes]) -> bytes:
    return re.sub(rb"\r?\n|&#10;", LINE_MARK.encode(), text[0])


def _without_hidden(xml: bytes) -> bytes:
    root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False))
    styles = " ".join(["", *root.xpath(_HIDDEN_STYLES, namespaces=_NAMESPACES), ""])
    for element in root.xpath(_HIDDEN, namespaces=_NAMESPACES, styles=styles):
        element.clear(keep_tail=True)
    for sheet in root.iter(f"{_TABLE}table"):
        _clear_hidden_columns(sheet)
    return bytes(etree.tostring(root))


def _clear_hidden_columns(sheet: Any) -> None:
    hidden = [
        range(start, start + count)
        for column, start, count in _spans(sheet.iter(f"{_TABLE}table-column"))
        if column.get(f"{_TABLE}visibility", "visible") != "visible"
    ]
    for row in sheet.iter(f"{_TABLE}table-row") if hidden else ():
        for cell, start, count in _spans(row):
            if any(start in columns and start + count - 1 in columns for columns in hidden):
                cell.clear()
                cell.set(_REPEATED, str(count))


def _spans(elements: Iterable[Any]) -> Iterator[tuple[Any, int, int]]:
    """Each cell or column of OpenDocument, with its position and the number that it stands for."""
    start = 0
    for element in elements:
        yield element, start, (count := int(element.get(_REPEATED, 1)))
        start += count
