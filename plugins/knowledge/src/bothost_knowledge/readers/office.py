"""Documents, slides, e-books and the rarer kinds of workbook, all read by anydoc."""

import re
from collections.abc import Iterable, Iterator
from html import escape

import anydoc
from bs4 import BeautifulSoup

from bothost import BotError
from bothost.services.retrieval import Block
from bothost_knowledge.readers.archives import visible_parts
from bothost_knowledge.readers.doc import with_hidden_text_struck
from bothost_knowledge.readers.html import html_blocks
from bothost_knowledge.readers.sheets import table_blocks
from bothost_knowledge.readers.tables import Row

_TITLE = re.compile(r"\w.{0,80}[\w)]")
_RTF_HIDDEN = re.compile(rb"(?<!\\)((?:\\\\)*)\\(?:v|deleted)(?![a-z])")


def read_document(data: bytes) -> Iterator[Block]:
    document = _parse(data)
    notes = [block for note in document.notes for block in note.blocks]
    blocks = list(html_blocks(BeautifulSoup(_html([*document.blocks, *notes]), "lxml")))
    if len(blocks) > 1 and blocks[0].kind == "text" and _TITLE.fullmatch(blocks[0].text):
        yield Block(blocks[0].text, "title")  # anydoc takes the Title style for a paragraph
        blocks = blocks[blocks[1].kind == "heading" :]
    yield from blocks


def read_slides(data: bytes) -> Iterator[Block]:
    """The speaker's notes, which come as quotes, are not for the audience."""
    shown = [block for block in _parse(data).blocks if block.kind != "block_quote"]
    return html_blocks(BeautifulSoup(_html(shown), "lxml"))


def read_sheets(data: bytes) -> Iterator[Block]:
    for block in _parse(data).blocks:
        if block.table:
            yield from table_blocks(_rows(block.table))
        elif block.kind == "heading":
            yield Block(_text(block.content or []), "heading", level=1)


def _parse(data: bytes) -> anydoc.Document:
    """anydoc does not tell hidden text, so that is first taken out or struck through."""
    if data.startswith(b"PK"):
        data = visible_parts(data)
    elif data.startswith(b"{\\rtf"):
        data = _RTF_HIDDEN.sub(rb"\1\\strike", data)
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        data = with_hidden_text_struck(data)
    try:
        return anydoc.to_document(data)
    except anydoc.EncryptedError:
        raise BotError("It has a password. Save a copy without one.") from None
    except anydoc.UnsupportedError:
        raise BotError("It is protected, or is not the kind of file that its name says.") from None
    except anydoc.ResourceLimitError as error:
        raise BotError(f"It is too large ({error}). Split it.") from None


def _rows(table: anydoc.Table) -> list[Row]:
    """A merged cell's text is in each row and column that it spans."""
    rows: list[Row] = []
    for slots in table.grid:
        rows.append(row := [])
        for slot in slots:
            if cell := slot.cell:
                row.append("\n".join(_text(block.content or []) for block in cell.blocks))
            else:
                row.append(rows[slot.origin_row or 0][slot.origin_col or 0])
    return rows


def _text(inlines: list[anydoc.Inline]) -> str:
    return "".join(
        "\n" if inline.kind == "line_break" else inline.text or _text(inline.content or [])
        for inline in inlines
    )


def _html(blocks: Iterable[anydoc.Block]) -> str:
    return "".join(map(_block_html, blocks))


def _block_html(block: anydoc.Block) -> str:
    if table := block.table:
        rows = ("".join(_cell_html(slot.cell) for slot in row if slot.cell) for row in table.grid)
        role = "presentation" if table.kind == "layout" else "table"
        return f"<table role={role}>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
    if listed := block.list:
        items = "".join(f"<li>{_html(item.blocks)}</li>" for item in listed.items)
        tag = "ul" if listed.marker == "bullet" else "ol"
        return f"<{tag} start={listed.start}>{items}</{tag}>"
    if block.text:
        return f"<pre>{escape(block.text)}</pre>"
    tag = f"h{block.level}" if block.kind == "heading" else "div"
    return f"<{tag}>{_inline_html(block.content or [])}{_html(block.blocks or [])}</{tag}>"


def _cell_html(cell: anydoc.Cell) -> str:
    return f"<td rowspan={cell.row_span} colspan={cell.col_span}>{_html(cell.blocks)}</td>"


def _inline_html(inlines: list[anydoc.Inline]) -> str:
    """What is struck through no longer holds."""

    def html(inline: anydoc.Inline) -> str:
        if inline.target:
            return (
                f'<a href="{escape(inline.target.value)}">{_inline_html(inline.content or [])}</a>'
            )
        return "<br>" if inline.kind == "line_break" else escape(inline.text or "")

    return "".join(html(i) for i in inlines if not (i.style and i.style.strike))
