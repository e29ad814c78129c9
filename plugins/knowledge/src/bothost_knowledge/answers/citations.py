"""How a reply names its sources to a customer: by title and link, and never by path."""

from pathlib import PurePosixPath
from urllib.parse import urljoin

import regex

from bothost import events
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.language import Language
from bothost.services import Passage

_RELATIVE_LINK = regex.compile(
    r"(?<![\w\]!`](?<!\p{Han}))\[([^\[\]]+)\]\((?![a-z]+:|//)([^()\s\[\]]*)\)"
)
_QUESTION = regex.compile(r"(?:\d+[.、] ?)?(.*[?？؟])")


def title_of(passage: Passage, language: Language) -> str:
    """The document's title, then the section and the page."""
    about = passage.metadata
    headings = str(about.get("heading") or "").split(" > ")
    document = str(about.get("title") or headings[0] or _name_of(passage.source))
    section = "" if headings[-1].casefold() in document.casefold() else headings[-1]
    page = about.get("page") and language.message("page", page=about["page"])
    return ", ".join(filter(None, [document, section, page]))


def quotation(passages: list[Passage], language: Language) -> str:
    """Each of two passages is under its title. "No." is under the question that it answers."""
    sources, parts = {passage.source for passage in passages}, []
    for passage in passages:
        about = passage.metadata
        section = str(about.get("heading", "")).rpartition(" > ")[2]
        section = "" if section == about.get("title") else section
        if "question" in about:
            label = str(about["question"]) if len(passages) > 1 else ""
        elif len(sources) > 1:
            label = title_of(passage, language)
        elif asked := _QUESTION.fullmatch(section):
            label = asked[1]
        else:
            label = section if len(passages) > 1 else ""
        text = _with_whole_links(passage)
        gap = "\n" if text[:1].isalpha() else "\n\n"  # many channels send each paragraph alone
        parts.append(f"**{label}**{gap}{text}" if label else text)
    return "\n\n".join(parts)


def _with_whole_links(passage: Passage) -> str:
    """A relative link leads nowhere from a chat. Without the page's address, it is dropped."""
    page = _link_of(passage)
    return _RELATIVE_LINK.sub(
        lambda link: f"[{link[1]}]({urljoin(page, link[2])})" if page else link[1], passage.text
    )


def footer(passages: dict[int, Passage], language: Language, is_numbered: bool) -> str:
    """One line for each source."""
    marks: dict[str, str] = {}
    for number, passage in passages.items():
        label = ": ".join(filter(None, [title_of(passage, language), _link_of(passage)]))
        marks[label] = f"{marks.get(label, '')}[{number}]"
    lines = (
        f"{mark} {label}" if is_numbered else language.message("source", citation=label)
        for label, mark in marks.items()
    )
    return "\n\n" + "\n".join(lines)


def cited(text: str, footer: str, passages: dict[int, Passage], language: Language) -> Event:
    """A channel that draws the citations itself takes `footer` off the text."""

    def about(number: int, passage: Passage) -> JsonObject:
        place = {k: v for k, v in passage.metadata.items() if k in ("heading", "page")}
        linked = {"link": link} if (link := _link_of(passage)) else {}
        title = title_of(passage, language)
        return {"n": number, "title": title, **linked, "source": passage.source, **place}

    citations = [about(*numbered) for numbered in passages.items()]
    return events.bot(text + footer, citations=citations, **({"footer": footer} if footer else {}))


def _link_of(passage: Passage) -> str:
    links = (str(link) for link in (passage.metadata.get("link"), passage.source))
    return next((link for link in links if link.startswith(("https://", "http://"))), "")


def _name_of(source: str) -> str:
    """`docs/return-policy.md` gives "return policy". What is no file name stays as it is."""
    path = PurePosixPath(source)
    is_file = path.suffix[1:].isalnum() and path.suffix[1].isalpha()
    return path.stem.replace("-", " ").replace("_", " ") if is_file else source
