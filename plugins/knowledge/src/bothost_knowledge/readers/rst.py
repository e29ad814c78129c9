"""reStructuredText, by way of HTML."""

import re
from collections.abc import Iterator

from bs4 import BeautifulSoup
from docutils.core import publish_parts  # type: ignore[import-untyped]

from bothost.services.retrieval import Block
from bothost_knowledge.readers.html import html_blocks
from bothost_knowledge.readers.text import decode

_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,  # a document must not read other files
    "raw_enabled": False,
    "doctitle_xform": False,
    "initial_header_level": 1,
    "syntax_highlight": "none",
    "embed_stylesheet": False,
    "strip_comments": True,
    "report_level": 5,
    "halt_level": 5,
}
_ROLE = re.compile(r"(?<![\w`]):[\w:-]+:`[~!]?([^`<]*?)\s*(?:<[^`>]*>)?`")
_DIRECTIVE = re.compile(r"(?m)^( *)\.\. ([\w:-]+)::(.*)((?:\n\1 +:[\w-]+:.*)*)")
_CODE = ("code", "code-block", "sourcecode")
_LEFT_TO_DOCUTILS = ("list-table", "csv-table", "table", "image", "figure", "include", "raw")
_NOT_TEXT = ("toctree", "contents", "index", "meta", "todo", "highlight", "literalinclude", "role")


def read_rst(data: bytes) -> Iterator[Block]:
    """Docutils would drop Sphinx's directives with their text, and show its roles as written."""
    text = _DIRECTIVE.sub(_plain_directive, _ROLE.sub(r"\1", decode(data)))
    parts = publish_parts(text, writer="html5", settings_overrides=_SETTINGS)
    return html_blocks(BeautifulSoup(parts["body"], "lxml"))


def _plain_directive(found: re.Match[str]) -> str:
    indent, name, argument, _ = found.groups()
    if name in _LEFT_TO_DOCUTILS:
        return found[0]
    if name in _NOT_TEXT:
        return f"{indent}.. a comment"
    if name in _CODE:
        return f"{indent}::"
    # After an empty comment, what is indented is no part of what came before.
    return f"{indent}{argument.strip()}" if argument.strip() else f"{indent}..\n"
