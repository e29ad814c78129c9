"""Tell a web page's own content from what the site puts around it."""

import re

from bs4 import BeautifulSoup, Tag

_LANDMARKS = ("navigation", "banner", "contentinfo", "search", "dialog", "menu", "menubar")
_MENU = re.compile(r"nav|menu|crumb|side-?bar|header|related|recent|toc\b|share|social|pagin|skip")
_FURNITURE = re.compile(
    r"(?:^| )(?:(?:site|page|global)[-_])?footer(?: |$)"
    r"|(?:cookie|consent)s?[-_]?(?:banner|bar|notice|consent|popup)"
    r"|article[-_](?:votes|meta|comments|subscribe)|feedback[-_](?:widget|form)"
)
MAX_LINK_SHARE = 0.6


def content_of(page: BeautifulSoup) -> Tag:
    mains = page.select("main:not([hidden]), [role=main]") or [a for a in page("article") if a.h1]
    content = mains[0] if len(mains) == 1 or page.main else page
    total = _size(content)
    is_above_the_text = True
    for element in content.find_all(True):
        if is_removed(element):
            continue
        if _is_furniture(element, total, is_above_the_text) and not element.h1:
            element.decompose()
        elif element.name in ("h1", "h2", "h3", "p"):
            is_above_the_text = False
    return content


def _is_furniture(element: Tag, total: int, is_above_the_text: bool) -> bool:
    if element.name in ("nav", "dialog") or element.get("role") in _LANDMARKS:
        return True
    if element.name in ("header", "footer"):
        return not element.find_parent(["main", "article", "section", "blockquote", "details"])
    if element.name == "button":
        opens = element.has_attr("aria-expanded") or element.has_attr("aria-controls")
        return not opens and _size(element) < 20 and element.find_parent(["p", "li", "td"]) is None
    names = " ".join([*element.get_attribute_list("class"), str(element.get("id", ""))]).lower()
    if _FURNITURE.search(names):
        return _size(element) < total / 2
    is_list = element.name in ("ul", "ol", "div", "p", "td") and is_above_the_text
    if is_list or element.name == "aside" or _MENU.search(names):  # a restaurant has a menu too
        links = [element] if element.name == "a" else element.find_all("a", href=True)
        linked = sum(map(_size, links))
        return len(links) > is_list and linked > MAX_LINK_SHARE * _size(element)
    return False


def is_removed(element: Tag) -> bool:
    """`Tag.decomposed` searches all that is inside the element."""
    return not vars(element).get("parent")


def _size(element: Tag) -> int:
    return len(element.get_text(strip=True))
