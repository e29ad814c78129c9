"""The built-in that turns Markdown into a file to download."""

import asyncio
import io
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bothost import BotError, downloads
from bothost.jsonio import JsonObject
from bothost_workflow.call import Call
from bothost_workflow.names import FILES_ROUTE
from bothost_workflow.values import number, string

KEPT_SECONDS = 7 * 24 * 3600
_MARKDOWN = MarkdownIt("js-default")
_RULER = re.compile(r"^(\|.*\|) *\n\|[: ]*-[-:| ]*$", re.MULTILINE)
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]")


async def convert(call: Call) -> JsonObject:
    if (kind := call.text("format").lower() or "docx") not in _WRITERS:
        raise BotError(f"Markdown cannot be turned into '{kind}', only {', '.join(_WRITERS)}.")
    surroundings, markdown = call.run.surroundings, _CONTROL.sub("", call.text("markdown"))
    stem = re.sub(r"[^\w -]", "", call.text("filename")).strip()[:60] or "document"
    name = f"{secrets.token_hex(16)}/{stem}.{kind}"
    folder = surroundings.context.state_folder / downloads.FOLDER
    await asyncio.to_thread(lambda: _save(folder, name, _WRITERS[kind](markdown)))
    origin = surroundings.settings.public_url or (call.run.caller.origin if call.run.caller else "")
    return {"url": f"{origin.rstrip('/')}{FILES_ROUTE}/{quote(name)}"}


def _save(folder: Path, name: str, content: bytes) -> None:
    (folder / name).parent.mkdir(parents=True)
    (folder / name).write_bytes(content)
    _delete_expired(folder, int(time.time() // 3600))


@lru_cache(maxsize=16)
def _delete_expired(folder: Path, hour: int) -> None:
    """Once an hour, as it looks at every file."""
    for old in folder.iterdir():
        with suppress(FileNotFoundError):  # another worker was quicker
            if old.stat().st_mtime < time.time() - KEPT_SECONDS:
                shutil.rmtree(old)


def _tree(markdown: str) -> SyntaxTreeNode:
    """Markdown takes a table whose ruler has too few columns for text. Models write such."""
    ruled = _RULER.sub(lambda m: f"{m[1]}\n{'|-' * (m[1].count('|') - 1)}|", markdown)
    return SyntaxTreeNode(_MARKDOWN.parse(ruled))


def _blocks(parent: SyntaxTreeNode) -> Iterator[SyntaxTreeNode]:
    for node in parent.children:
        if node.type in ("heading", "paragraph", "table", "fence", "code_block"):
            yield node
        else:
            yield from _blocks(node)


def _text(node: SyntaxTreeNode) -> str:
    if node.type.endswith("break"):
        return "\n"
    return "".join(map(_text, node.children)) if node.children or not node.token else node.content


def _rows(table: SyntaxTreeNode) -> list[list[str]]:
    return [list(map(_text, row.children)) for row in table.walk() if row.type == "tr"]


def _word(markdown: str) -> bytes:
    from docx import Document

    document = Document()
    for block in _blocks(_tree(markdown)):
        if block.type == "heading":
            document.add_heading(_text(block), int(block.tag[1]))
        elif block.type == "table":
            rows = _rows(block)
            table = document.add_table(0, len(rows[0]), "Table Grid")
            for row in rows:
                for cell, text in zip(table.add_row().cells, row, strict=False):
                    cell.text = text
        else:
            listing = block.parent and block.parent.parent and block.parent.parent.type
            styles = {"bullet_list": "List Bullet", "ordered_list": "List Number"}
            document.add_paragraph(_text(block), styles.get(str(listing)))
    document.save(content := io.BytesIO())
    return content.getvalue()


def _spreadsheet(markdown: str) -> bytes:
    from openpyxl import Workbook  # type: ignore[import-untyped, unused-ignore]

    book = Workbook()
    sheet = book.worksheets[0]
    for block in _blocks(_tree(markdown)):
        for row in _rows(block) if block.type == "table" else [[_text(block)]]:
            is_number = (len(text) < 10 and string(number(text)) == text != "NaN" for text in row)
            sheet.append([number(t) if yes else t for t, yes in zip(row, is_number, strict=True)])
    for cell in (cell for cells in sheet.iter_rows() for cell in cells if cell.data_type == "f"):
        cell.data_type = "s"  # text that starts with = stays text
    book.save(content := io.BytesIO())
    return content.getvalue()


_WRITERS: dict[str, Callable[[str], bytes]] = {
    "docx": _word,
    "xlsx": _spreadsheet,
    "html": lambda markdown: f'<meta charset="utf-8">\n{_MARKDOWN.render(markdown)}'.encode(),
    "md": str.encode,
}
