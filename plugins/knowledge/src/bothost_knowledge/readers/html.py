"""HTML, by way of Markdown."""

from collections.abc import Iterator

from bs4 import BeautifulSoup
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

from bothost.services.retrieval import Block
from bothost_knowledge.readers.text import decode, markdown_blocks

_NOT_CONTENT = "title, script, style, template, noscript, nav, svg, img, body > footer, .headerlink"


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
    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    return markdown_blocks(converter.convert_soup(page.main or page))
