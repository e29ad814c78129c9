"""Cut a passage into the parts that can be quoted alone, and a table down to the rows asked for."""

from collections import Counter
from dataclasses import replace

import regex

from bothost.services import Passage
from bothost_knowledge.chunks import length
from bothost_knowledge.index.codes import codes_in
from bothost_knowledge.index.terms import keys_of, query_terms

SHORT = 300
"""In characters. A passage or a paragraph up to this length is not cut."""
LEAD_IN = 60
SMALL_TABLE = 600

_TABLE = regex.compile(r"(?m)^(\|.*\n\|[-|: ]+\n)((?:\|.*(?:\n|\Z))+)")
_BLOCK = regex.compile(r"(?s)(?:```.*?```|.)+?(?:\n{2,}|\Z)")
_CONTINUES = regex.compile(r"[-*+] |\d+[.)] |[ \t|]|```")
_SENTENCE_END = regex.compile(r"(?<=\w\w\w[.!?][\"”’)]?\s)(?=\p{Lu})|(?<=[。！？])(?![”’」）])")
_LINK = regex.compile(r"\[([^\[\]]*)\]\([^()\s]*\)")


def parts_of(text: str) -> list[str]:
    """Joined, they are the text. A list, a table or code stays whole, with what introduces it."""
    if length(text) <= SHORT:
        return [text]
    parts: list[str] = []
    for block in _BLOCK.findall(text):
        is_prose = not any(map(_CONTINUES.match, block.splitlines()))
        first, *rest = _SENTENCE_END.split(block) if is_prose and length(block) > SHORT else [block]
        last = parts[-1].rstrip("*\n ") if parts else ""
        if last and (_CONTINUES.match(block) or last[-1] in ":：" or length(last) < LEAD_IN):
            first = parts.pop() + first
        parts += [first, *rest]
    return parts


def without_links(text: str) -> str:
    return _LINK.sub(r"\1", text)


def narrowed(passage: Passage, query: str, language: str) -> Passage:
    """Each table keeps its header and the rows that the query names, or all if it names none."""
    if "question" in passage.metadata:
        return passage
    codes = list(codes_in(query))
    terms = [term for term in query_terms(query, [language]) if not term.is_common]

    def with_fewer_rows(table: "regex.Match[str]") -> str:
        header, rows = table[1], table[2].splitlines(keepends=True)
        coded = [r for r in rows if any(c.matches(held) for held in codes_in(r) for c in codes)]
        if not coded and length(table[0]) <= SMALL_TABLE:
            return table[0]
        rows = coded or rows
        held = [set(keys_of(without_links(row), language)) for row in rows]
        named = [[term for term in terms if term.keys & keys] for keys in held]
        spread = Counter(term for row in named for term in row)
        scores = [sum(term.weight / spread[term] for term in row) for row in named]
        least = max(scores) / 2
        return header + "".join(r for r, score in zip(rows, scores, strict=True) if score >= least)

    return replace(passage, text=_TABLE.sub(with_fewer_rows, passage.text).strip())
