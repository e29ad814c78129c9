"""Rows of cells, as question-answer pairs or as a table in Markdown."""

import re
from collections.abc import Iterator
from itertools import pairwise

from bothost import BotError
from bothost.services.retrieval import Block

_QUESTION = re.compile(r"q|questions?|frage|pregunta|pergunta|domanda|vraag|вопрос|问题?|問題|質問")
_ANSWER = re.compile(
    r"a|answers?|responses?|reply|antwort|respuesta|resposta|risposta|réponse|antwoord|ответ"
    r"|答案?|回答"
)
_NUMBER = re.compile(r"\W*\d[\W\d]*")

Row = list[str]


def document_table(rows: list[Row]) -> Iterator[Block]:
    """In a document, only the first row can say that the others are pairs."""
    names = [cell.strip("*") for cell in rows[0]] if rows else []
    if (columns := pair_columns(names)) and len(names) == max(map(len, rows)):
        return pairs(dict(enumerate(rows[1:], 2)), names, *columns)
    return iter([Block(text, "table")] if (text := markdown_table(rows)) else [])


def pair_columns(row: Row) -> tuple[int, int] | None:
    names = [cell.strip(" :：").lower() for cell in row]
    question = [column for column, name in enumerate(names) if _QUESTION.fullmatch(name)]
    answer = [column for column, name in enumerate(names) if _ANSWER.fullmatch(name)]
    return (question[0], answer[0]) if question and answer else None


def pairs(rows: dict[int, Row], header: Row, question: int, answer: int) -> Iterator[Block]:
    for number, row in rows.items():
        if any(row[len(header) :]):
            advice = "Name each column, and put quotes around a text that has the separator in it."
            raise BotError(f"Row {number} has more cells than the header. {advice}")
        cells = row + [""] * (len(header) - len(row))
        metadata = {
            name.lower(): cells[column]
            for column, name in enumerate(header)
            if name and cells[column] and column not in (question, answer)
        }
        if cells[answer] not in ("", cells[question]) and row != header:
            yield Block(cells[answer], question=cells[question], metadata=metadata)


def markdown_table(rows: list[Row]) -> str:
    if not (rows := [row for row in rows if any(row)]):
        return ""
    # A title has one text, which starts in the first column. It stays above the header.
    first = min(next(n for n, cell in enumerate(row) if cell) for row in rows)
    start = next((n for n, row in enumerate(rows) if set(row) - {"", row[first]}), 0)
    titles = [max(row) for row in rows[:start]]
    used = sorted({column for row in rows[start:] for column, cell in enumerate(row) if cell})
    header, *body = ([row[n] if n < len(row) else "" for n in used] for row in rows[start:])
    if len(body) > 1 and _is_second_header(header, *body[:2]):
        parts = zip(header, body.pop(0), strict=True)
        header = [" ".join(dict.fromkeys(names)) for names in parts]
    elif len(body) > 1 and header.count("") >= max(2, len(header) / 2) and _is_header(*body[:2]):
        titles.append(" ".join(filter(None, header)))  # as a date in the corner is
        header = body.pop(0)
    return "\n".join([*dict.fromkeys(titles), *map(_line, [header, ["---"] * len(used), *body])])


def _is_second_header(header: Row, row: Row, below: Row) -> bool:
    """As "Net" and "Gross" are, under a "Price" that spans both."""
    has_span = any(a and a == b for a, b in pairwise(header))
    return has_span and (row[0] in ("", header[0]) or _is_header(row, below))


def _is_header(row: Row, below: Row) -> bool:
    is_full = row.count("") <= below.count("") + 1
    return is_full and not any(map(_NUMBER.fullmatch, row)) and any(map(_NUMBER.fullmatch, below))


def _line(row: Row) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) + " |"
