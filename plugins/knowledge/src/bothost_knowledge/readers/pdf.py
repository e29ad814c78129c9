"""PDF. Its bookmarks are its headings."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing

import regex
from pypdfium2 import PdfDocument  # type: ignore[import-untyped]

from bothost import BotError
from bothost.services.retrieval import Block

MAX_GARBLED_SHARE = 0.1
_GARBLED = regex.compile(r"(?!\s)[\p{Cc}\p{Co}\p{Cn}\ufffd]")
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}，。、；：]"
_PDFIUM = threading.Lock()  # it may be used by one thread at a time


def read_pdf(data: bytes) -> Iterator[Block]:
    headings = defaultdict(list)
    with _PDFIUM, closing(PdfDocument(data)) as document:
        pages = [_text_of(document, index) for index in range(len(document))]
        for mark in document.get_toc():
            if (target := mark.get_dest()) and (title := " ".join(mark.get_title().split())):
                headings[target.get_index()].append(Block(title, "heading", level=mark.level + 1))
    if not any(page.strip() for page in pages):
        raise BotError("It has no text; it may be a scan. Run it through OCR.")
    for index, text in enumerate(pages):
        if len(_GARBLED.findall(text)) > MAX_GARBLED_SHARE * len(text) + 20:
            raise BotError(f"The text of page {index + 1} comes out garbled. Run it through OCR.")
        for heading in headings[index]:
            title = r"\s+".join(map(regex.escape, heading.text.split()))
            if found := regex.search(rf"(?im)^[\d. ]*{title} *$", text):
                yield from _paragraphs(text[: found.start()], index + 1)
                text = text[found.end() :]
            yield heading
        yield from _paragraphs(text, index + 1)


def _text_of(document: PdfDocument, index: int) -> str:
    with closing(document[index]) as page, closing(page.get_textpage()) as text:
        # PDFium marks a word that was hyphenated at the end of a line.
        return regex.sub("[\r\x02\ufffe]", "", text.get_text_bounded())


def _paragraphs(text: str, page: int) -> Iterator[Block]:
    """Join the lines that were broken only by the margin. A table's rows stay apart."""
    text = _GARBLED.sub("", text)
    text = regex.sub(rf"(?<={_UNSPACED})\n(?={_UNSPACED})", "", text)
    if text := regex.sub(r" ?\n(?=\p{Ll})", " ", text).strip():
        yield Block(text, page=page)
