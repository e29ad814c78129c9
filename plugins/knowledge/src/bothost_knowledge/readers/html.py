"""HTML, and the formats that are read by way of it. Its text comes out as Markdown."""

import re
from collections import defaultdict
from collections.abc import Iterator
from textwrap import indent

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector
from bs4.element import NavigableString
from markdownify import MarkdownConverter

from bothost import BotError
from bothost.services.retrieval import Block
from bothost_knowledge.readers.menus import content_of, is_removed
from bothost_knowledge.readers.tables import Row, document_table, markdown_table
from bothost_knowledge.readers.text import decode, one_line

MAX_BYTES = 10 * 2**20
MAX_CELLS = 1_000_000
MAX_ICON_LABEL_LENGTH = 30
_NOT_TEXT = {
    *("title", "script", "style", "template", "noscript", "svg", "iframe", "video", "audio"),
    *("select", "textarea", "hr"),
}
_NOT_TEXT_CLASSES = {"headerlink", "hash-link", "sr-only", "visually-hidden", "footnote-backref"}
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
_INLINE = ("a", "b", "strong", "i", "em", "code", "s", "del")
_NUMBER = "list number"  # no page can have an attribute with a space


def read_html(data: bytes) -> Iterator[Block]:
    return page_blocks(parse_html(data))


def page_blocks(page: BeautifulSoup) -> Iterator[Block]:
    link = _attribute(page, "link[rel=canonical]", "href") or _property(page, "og:url")
    title = _property(page, "og:title") or (page.title.text if page.title else "")
    _remove_hidden(page)
    content = content_of(page)
    # A page's title tends to name the site too. A heading that is a link may be the site's logo.
    own = [h for h in content.find_all("h1") if not h.select_one("a[href]:not([href^='#'])")]
    texts = [text for heading in own if (text := _heading_text(heading))]
    named = texts if len(texts) == 1 else [text for text in texts if text in title]
    yield from title_block(named[0] if named else title, link)
    yield from _Converter().blocks(content)


def parse_html(data: bytes, encoding: str | None = None) -> BeautifulSoup:
    if len(data) > MAX_BYTES:
        raise BotError(f"It is over {MAX_BYTES >> 20} MB. Split it.")
    text = decode(data, encoding or EncodingDetector.find_declared_encoding(data, True))
    # lxml closes a <p> or <li> that was left open.
    return BeautifulSoup(re.sub(r"\A\s*<\?xml.*?>", "", text), "lxml")


def html_blocks(page: Tag) -> Iterator[Block]:
    """For a document that has no site around it."""
    _remove_hidden(page)
    return _Converter().blocks(page)


def title_block(title: str, link: str = "", slug: str = "") -> Iterator[Block]:
    address = {name: value.strip() for name, value in [("link", link), ("slug", slug)] if value}
    if title.strip() or address:
        yield Block(one_line(title).strip(), "title", metadata=address)


def _property(page: Tag, name: str) -> str:
    return _attribute(page, f"meta[property='{name}']", "content")


def _attribute(page: Tag, selector: str, name: str) -> str:
    found = page.select_one(selector)
    return str(found.get(name, "")) if found else ""


def _remove_hidden(page: Tag) -> None:
    """A tab or an answer that a click opens is not hidden, nor is a page that a script shows."""
    elements = page.find_all(True)
    opened = {name for e in elements for name in str(e.get("aria-controls", "")).split()}
    around_main = {id(outer) for outer in page.main.parents} if page.main else set()
    for element in elements:
        if is_removed(element) or element.name in ("html", "body"):
            continue
        if not element.attrs and element.name not in _NOT_TEXT:
            continue
        classes = element.get_attribute_list("class")
        is_hidden = (
            element.get("hidden", "until-found") != "until-found"
            or element.get("aria-hidden") == "true"
            or _HIDDEN_STYLE.search(str(element.get("style", "")))
            or ({"hidden", "d-none"} & {*classes} and not re.search(r":|d-\w\w-", str(classes)))
        )
        opens = element.get("id") in opened or element.get("role") in ("tabpanel", "region")
        opens = opens or id(element) in around_main
        if element.name in _NOT_TEXT or _NOT_TEXT_CLASSES & {*classes} or (is_hidden and not opens):
            if element.name in ("td", "th"):
                element.clear()  # the cells after it keep their columns
            else:
                element.decompose()


class _Converter(MarkdownConverter):
    """Headings, tables and code are set aside as blocks, each leaving a NUL in the text."""

    def __init__(self) -> None:
        super().__init__(bullets="-", escape_asterisks=False, escape_underscores=False)
        self._set_aside: list[list[Block]] = []

    def blocks(self, content: Tag) -> Iterator[Block]:
        _simplify(content)
        for position, part in enumerate(self._text(content, set()).split("\0")):
            if position % 2:
                yield from self._set_aside[int(part)]
                continue
            paragraphs = re.split(r"\n\n+(?=\S)", re.sub(r"(?m)[ \t]+$", "", part))
            yield from (Block(text.strip()) for text in paragraphs if text.strip())

    def _text(self, element: Tag, parent_tags: set[str]) -> str:
        return str(self.process_tag(element, parent_tags))

    def _block(self, blocks: list[Block], parent_tags: set[str]) -> str:
        if parent_tags & {"li", "_inline"}:
            return "\n\n" + "\n".join(block.text for block in blocks) + "\n\n"
        self._set_aside.append(blocks)
        return f"\n\n\0{len(self._set_aside) - 1}\0\n\n"

    def process_tag(self, node: Tag, parent_tags: set[str] | None = None) -> str:
        tags = parent_tags or set()
        if node.name == "p" and [type(child) for child in node.contents] == [NavigableString]:
            return f"\n\n{one_line(node.text).strip()}\n\n"  # the library takes ten times as long
        if node.name == "table":
            caption = node.caption.text.strip() if node.caption else ""
            rows = self._rows(node)
            table = [Block(markdown_table(rows))] if "li" in tags else document_table(rows)
            return f"\n\n{caption}{self._block(list(table), tags)}"
        if node.name == "pre":
            for line_break in node.find_all("br"):
                line_break.replace_with("\n")
            code = node.text.strip("\n")
            return self._block([Block(f"```\n{code}\n```", "code")], tags) if code.strip() else ""
        if node.name in _HEADINGS:
            text = _heading_text(node)
            place = {"anchor": anchor} if (anchor := _anchor(node)) else {}
            heading = Block(text, "heading", level=int(node.name[1]), metadata=place)
            return self._block([heading], tags) if text else ""
        return str(super().process_tag(node, tags))  # type: ignore[misc]

    def process_text(self, el: NavigableString, parent_tags: set[str] | None = None) -> str:
        text = one_line(super().process_text(el, parent_tags))  # type: ignore[misc]
        before = el.previous_sibling
        return text.lstrip() if isinstance(before, Tag) and before.name == "br" else text

    def _rows(self, table: Tag) -> list[Row]:
        """A merged cell's text is in each row and column that it spans."""
        lines = table.find_all("tr")
        grid: list[dict[int, str]] = [{} for _ in lines]
        size = 0
        for number, line in enumerate(lines):
            column = 0
            for cell in line.find_all(["td", "th"], recursive=False):
                while column in grid[number]:
                    column += 1
                rows = grid[number : number + (_number(cell, "rowspan") or len(grid))]
                columns = range(column, column + (min(_number(cell, "colspan"), 1000) or 1))
                if (size := size + len(rows) * len(columns)) > MAX_CELLS:
                    raise BotError(f"A table has over {MAX_CELLS:,} cells. Split it.")
                cell.name = "div"
                text = self._text(cell, {"li"}).strip()
                for row in rows:
                    row.update(dict.fromkeys(columns, text))
        return [[row.get(n, "") for n in range(max(row, default=-1) + 1)] for row in grid]

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """The library would number each item by counting all those before it."""
        if not (text := text.strip()):
            return ""
        marker = str(el.get(_NUMBER, "- "))
        text = text if "```" in text else re.sub(r"\n\s*\n", "\n", text)
        return f"{marker}{indent(text, ' ' * len(marker)).lstrip()}\n"

    def convert_br(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return "\n"


def _simplify(content: Tag) -> None:
    """Leave only the markup that means something in a chat."""
    by_name = defaultdict(list)
    for element in content.find_all(True):
        by_name[element.name].append(element)

    def every(*names: str) -> Iterator[Tag]:
        """Far quicker than a search of the page for each."""
        return (e for name in names for e in by_name[name] if not is_removed(e) and e.name == name)

    for image in every("img"):
        label, around = str(image.get("alt", "")), image.parent
        is_icon = around and (around.name == "td" or _continues(image))
        image.replace_with(label if is_icon and len(label) <= MAX_ICON_LABEL_LENGTH else "")
    for contents in every("ul", "ol"):
        links = [a for a in contents.find_all("a") if str(a.get("href")).startswith("#")]
        if links and "".join(a.get_text(strip=True) for a in links) == contents.get_text(
            strip=True
        ):
            contents.decompose()
    for summary in every("summary"):
        after = summary.parent and summary.parent.find_next_sibling()
        is_section = not after or after.name in ("details", *_HEADINGS)
        summary.name = "h6" if is_section and not summary.find_parent("li") else "p"
        by_name[summary.name].append(summary)
    for table in every("table"):
        if (
            not any(len(row.find_all(["td", "th"], limit=2)) > 1 for row in table.find_all("tr"))
            or table.get("role") == "presentation"
            or table.find(["table", "h1", "h2"])
        ):
            parts = table.find_all(["tr", "td", "th"])
            for part in [*(part for part in parts if part.find_parent("table") is table), table]:
                part.name = "div"  # the table is there for the layout
    for block in every(*_HEADINGS, "pre", "table"):
        for outer in block.parents:
            if outer.name in _INLINE or (outer.name in ("li", "ul", "ol") and block.name[0] == "h"):
                outer.name = "div"
    for element in every("a", "ol", "blockquote", "dl", "dt", "dd", "kbd"):
        if element.name == "a":
            element.attrs.pop("title", None)
            if element.text.strip() == "#":
                element.clear()  # the link to a heading
            if not str(element.get("href")).startswith(("https://", "http://", "mailto:")):
                element.name = "span"  # it would lead nowhere from a chat
        elif element.name == "ol":
            items = element.find_all("li", recursive=False)
            for number, item in enumerate(items, _number(element, "start")):
                item[_NUMBER] = f"{number}. "
        else:
            element.name = "code" if element.name == "kbd" else "div"


def _continues(image: Tag) -> bool:
    """Whether it stands in a line of text, as the picture of a button does."""
    return any(
        isinstance(side, NavigableString) and side.strip()
        for side in (image.previous_sibling, image.next_sibling)
    )


def _heading_text(heading: Tag) -> str:
    for line_break in heading.find_all("br"):
        line_break.replace_with(" ")
    return one_line(heading.text).strip(" ¶\u200b")


def _anchor(heading: Tag) -> str:
    section = heading.parent
    opens_section = section and section.name == "section" and not heading.find_previous_sibling()
    places = [heading, *heading.find_all(True), *([section] if section and opens_section else [])]
    return next((str(name) for e in places if (name := e.get("id") or e.get("name"))), "")


def _number(element: Tag, attribute: str) -> int:
    written = str(element.get(attribute)).strip()
    return int(written) if written.isdecimal() else 1
