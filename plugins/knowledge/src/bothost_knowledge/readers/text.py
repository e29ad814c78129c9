"""Plain text and Markdown."""

import re
from collections.abc import Iterator

import webencodings  # type: ignore[import-untyped]
from markdown_it import MarkdownIt

from bothost import BotError
from bothost.services.retrieval import Block

_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark")
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n)(?:.*\n){0,200}?---(?:\n|\Z)")


def decode(data: bytes, encoding: str = "utf-8") -> str:
    """A byte order mark outranks `encoding`."""
    try:
        text: str = webencodings.decode(data, encoding, errors="strict")[0]
    except (UnicodeError, LookupError):
        raise BotError(f"It is not {encoding.upper()} text. Save it as UTF-8.") from None
    if "\0" in text:
        raise BotError("It is not text, or not UTF-8. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_plain(data: bytes) -> Iterator[Block]:
    paragraphs = re.split(r"\n[^\S\n]*\n", decode(data))
    return (Block(text) for paragraph in paragraphs if (text := paragraph.strip()))


def read_markdown(data: bytes) -> Iterator[Block]:
    return markdown_blocks(_FRONT_MATTER.sub("", decode(data)))


def markdown_blocks(text: str) -> Iterator[Block]:
    lines = text.split("\n")
    tokens = _BLOCKS.parse(text)
    for position, token in enumerate(tokens):
        if token.level or not token.map or token.type == "hr":
            continue
        written = "\n".join(line.rstrip() for line in lines[slice(*token.map)]).strip("\n")
        if token.type == "heading_open":
            if title := _plain(tokens[position + 1].content):
                yield Block(title, "heading", level=int(token.tag[1]))
        elif token.type == "table_open":
            yield Block(written, "table")
        elif token.type in ("fence", "code_block"):
            yield Block(written, "code")
        elif not (written.startswith("<!--") and written.endswith("-->")):
            yield Block(written.strip())


def _plain(markdown: str) -> str:
    [inline] = _INLINE.parseInline(markdown)
    parts = (c.content for c in inline.children or () if c.type in ("text", "code_inline"))
    return "".join(parts).strip()
