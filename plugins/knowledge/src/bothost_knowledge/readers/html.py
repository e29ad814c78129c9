"""HTML, by way of Markdown."""

from collections.abc import Iterator
from textwrap import indent

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

from bothost.services.retrieval import Block
from bothost_knowledge.readers.text import decode, markdown_blocks

_NOT_CONTENT = "title, script, style, template, noscript, nav, svg, img, body > footer, .headerlink"
_NUMBER = "list number"  # no page can have an attribute with a space


class _Converter(MarkdownConverter):
    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """The library would number each item by counting all those before it."""
        if not (text.strip() and (number := str(el.get(_NUMBER, "")))):
            return str(super().convert_li(el, text.strip(), parent_tags))  # type: ignore[misc]
        return f"{number}{indent(text.strip(), ' ' * len(number)).lstrip()}\n"


def read_html(data: bytes) -> Iterator[Block]:
    declared = EncodingDetector.find_declared_encoding(data, is_html=True)
    return html_blocks(decode(data, declared or "utf-8"))


def html_blocks(html: str) -> Iterator[Block]:
    page = BeautifulSoup(html, "lxml")  # it closes a <p> or <li> that was left open
    for element in page.select(_NOT_CONTENT):
        element.decompose()
    for link in page.find_all("a"):
        if not str(link.get("href")).startswith(("https://", "http://", "mailto:")):
            link.attrs = {}  # it would lead nowhere from a chat
    for cell in page.select("thead td"):
        cell.name = "th"  # or the converter counts the head's rows again for each of them
    for numbered in page.find_all("ol"):
        start = str(numbered.get("start"))
        items = numbered.find_all("li", recursive=False)
        for number, item in enumerate(items, int(start) if start.isdecimal() else 1):
            item[_NUMBER] = f"{number}. "
    converter = _Converter(
        heading_style="atx",
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    return markdown_blocks(converter.convert_soup(page.main or page))
