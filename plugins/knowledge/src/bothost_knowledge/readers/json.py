"""JSON and JSON Lines: pairs, articles, tables, or else names and values."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bothost.services.retrieval import Block
from bothost_knowledge.readers.markdown import markdown_blocks
from bothost_knowledge.readers.sheets import table_blocks
from bothost_knowledge.readers.tables import pair_columns
from bothost_knowledge.readers.text import decode

MAX_CELL_LENGTH = 200
_TITLES = ("title", "name", "subject", "heading")
_BODIES = ("body", "content", "text", "html")
_LINKS = ("html_url", "link", "url")


def read_json(data: bytes) -> Iterator[Block]:
    return _blocks(_parse(decode(data)), 1)


def read_json_lines(data: bytes) -> Iterator[Block]:
    return _blocks([_parse(line) for line in decode(data).split("\n") if line.strip()], 1)


def _parse(text: str) -> Any:
    return json.loads(text, parse_float=str, parse_int=str)  # 4.50 stays 4.50


def _blocks(value: Any, level: int) -> Iterator[Block]:
    if (text := _text(value)) is not None:
        yield from [Block(text)] if text else []
    elif rows := _table(value if isinstance(value, list) else [value]):
        yield from table_blocks(rows)
    elif isinstance(value, list):
        for item in value:
            yield from _blocks(item, level)
    else:
        yield from _object(value, level)


def _object(fields: dict[str, Any], level: int) -> Iterator[Block]:
    if fields.get("draft") is True:
        return
    title, body, link = (_first(fields, names) for names in (_TITLES, _BODIES, _LINKS))
    if title:
        yield Block(fields[title], "heading", level, metadata={"link": fields.get(link, "")})
        level += 1
    if title and body:
        for block in markdown_blocks(fields[body], {}):
            yield replace(block, level=block.level + level) if block.kind == "heading" else block
        return
    texts = {name: _text(value) for name, value in fields.items() if name != title}
    yield from (Block(text, question=name) for name, text in texts.items() if text and _asks(name))
    if lines := [f"{name}: {text}" for name, text in texts.items() if text and not _asks(name)]:
        yield Block("\n".join(lines))
    for name in [name for name, text in texts.items() if text is None]:
        yield Block(name, "heading", level)
        yield from _blocks(fields[name], level + 1)


def _table(items: list[Any]) -> list[list[str]]:
    """The rows of objects that are pairs, or that are several and have only short values."""
    if not all(isinstance(item, dict) and not item.get("draft") for item in items):
        return []
    names = list(dict.fromkeys(name for item in items for name in item))
    if len(names) > 2 * max(map(len, items)):
        return []
    rows = [[_text(item.get(name)) for name in names] for item in items]
    is_short = all(c is not None and len(c) <= MAX_CELL_LENGTH for row in rows for c in row)
    is_article = _first(items[0], _TITLES) and _first(items[0], _BODIES)
    if pair_columns(names) or (is_short and len(rows) > 1 and not is_article):
        return [names, *([cell or "" for cell in row] for row in rows)]
    return []


def _text(value: Any) -> str | None:
    """`None` for what has objects in it."""
    if isinstance(value, list):
        texts = list(map(_text, value))
        return None if None in texts else ", ".join(filter(None, texts))
    if isinstance(value, bool):
        return json.dumps(value)
    return None if value and isinstance(value, dict) else str(value or "").strip()


def _first(fields: dict[str, Any], names: tuple[str, ...]) -> str:
    return next((name for name in names if fields.get(name) and isinstance(fields[name], str)), "")


def _asks(name: str) -> bool:
    return name.endswith(("?", "？"))
