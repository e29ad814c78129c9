"""Give each question of an FAQ its own section, where it is only bold or follows a "Q:"."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import regex

from bothost.services.retrieval import Block

BELOW_ALL_HEADINGS = 10

_LABEL = r"(?:Q\d*|Question|问\d*|問\d*) ?[:：] *"
_QUESTION = regex.compile(
    rf"\*\*{_LABEL}(?P<asked>[^*\n]{{2,200}})\*\*\s*"
    r"|\*\*(?P<asked>[^*\n]{2,200}[?？])\*\*\s*"
    rf"|(?:\*\*)?{_LABEL}(?:\*\* *)?(?P<asked>[^\n?？]{{2,200}}[?？])\s*"
)
_PROBLEM = regex.compile(r"\*\*(?P<asked>[^*\n]{20,200}[.。])\*\*\s*")
"""Among questions, a bold "I forgot my password." is one too."""
_ANSWER_LABEL = regex.compile(r"\A(?:\*\*)?(?:A\d*|Answer|答\d*) ?[:：](?:\*\*)?\s*")


def with_questions_as_headings(blocks: Iterable[Block]) -> Iterator[Block]:
    """In one chunk with a dozen others, a question is hard to find, and they are all quoted."""
    is_in_faq = False
    for block in blocks:
        is_paragraph = block.kind == "text" and not (block.question or block.metadata)
        found = _QUESTION.match(block.text) or (_PROBLEM.match(block.text) if is_in_faq else None)
        if not (is_paragraph and found):
            is_in_faq = is_in_faq and block.kind != "heading"
            yield block
            continue
        is_in_faq = True
        yield Block(found["asked"].strip(), "heading", BELOW_ALL_HEADINGS, block.page)
        if answer := _ANSWER_LABEL.sub("", block.text[found.end() :]):
            yield replace(block, text=answer)
