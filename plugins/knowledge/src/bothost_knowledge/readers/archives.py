"""Office files that are ZIP archives of XML."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import Any
from zipfile import ZipFile, ZipInfo

from lxml import etree  # type: ignore[import-untyped]

from bothost import BotError

MAX_XML_BYTES = 64 * 2**20
_MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".emf", ".wmf", ".tif", ".tiff", ".mp4", ".mp3", ".mov")
_MARKS = re.compile(rb'vanish|show="| hidden="|display=|visibility=|:annotation')
_OPEN_DOCUMENT = "urn:oasis:names:tc:opendocument:xmlns:{}:1.0"
_NAMESPACES = {
    "w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "p": "http://schemas.openxmlformats.org/presentationml/2006/main",
    **{name: _OPEN_DOCUMENT.format(name) for name in ("text", "table", "style", "presentation")},
    "office": _OPEN_DOCUMENT.format("office"),
    "draw": _OPEN_DOCUMENT.format("drawing"),
}
_TABLE = f"{{{_NAMESPACES['table']}}}"
_REPEATED = f"{_TABLE}number-columns-repeated"
_VANISH = "w:rPr/w:vanish[not(@w:val='0' or @w:val='false')]"
_HIDDEN_STYLES = f"""//w:style[{_VANISH}]/@w:styleId | //style:style[
    */@text:display='none' or */@presentation:visibility='hidden' or */@table:display='false'
]/@style:name"""
_IS_HIDDEN_STYLE = "[contains($styles, concat(' ', ., ' '))]"
_HIDDEN = [
    f"//w:r[{_VANISH}]",
    f"//w:r[(w:rPr/w:rStyle | ../w:pPr/w:pStyle)/@w:val{_IS_HIDDEN_STYLE}]",
    "/p:sld[@show='0' or @show='false']//p:spTree",
    "//p:spTree//*[*/p:cNvPr/@hidden='1']",
    "//office:annotation",
    "//text:section[@text:display='none']",
    "//table:table-row[@table:visibility!='visible']/*",
    f"//*[(@text:style-name | @draw:style-name | @table:style-name){_IS_HIDDEN_STYLE}]",
]


def text_parts(archive: ZipFile) -> list[ZipInfo]:
    parts = [
        part
        for part in archive.infolist()
        if not (part.filename.lower().endswith(_MEDIA) or "/media/" in part.filename)
    ]
    if sum(part.file_size for part in parts) > MAX_XML_BYTES:
        raise BotError(f"It unpacks to over {MAX_XML_BYTES >> 20} MB. Split it.")
    return parts


def visible_parts(data: bytes) -> bytes:
    """The archive without its pictures, and without the text, slides and rows that it hides."""
    with ZipFile(BytesIO(data)) as archive, ZipFile(copy := BytesIO(), "w") as visible:
        parts = text_parts(archive)
        styles = [
            name
            for part in parts
            if part.filename in ("word/styles.xml", "styles.xml")
            and _MARKS.search(content := archive.read(part))
            for name in _hidden_styles(_parse(content))
        ]
        for part in parts:
            content = archive.read(part)
            is_text = part.filename.startswith(("word/", "ppt/slides/", "content"))
            if is_text and part.filename.endswith(".xml") and (styles or _MARKS.search(content)):
                content = _without_hidden(_parse(content), styles)
            visible.writestr(part.filename, content)
    return copy.getvalue()


def _parse(xml: bytes) -> Any:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False))


def _hidden_styles(root: Any) -> list[str]:
    return list(root.xpath(_HIDDEN_STYLES, namespaces=_NAMESPACES))


def _without_hidden(root: Any, shared_styles: list[str]) -> bytes:
    styles = " ".join(["", *shared_styles, *_hidden_styles(root), ""])
    for path in _HIDDEN:
        for element in root.xpath(path, namespaces=_NAMESPACES, styles=styles):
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
