"""Rows of cells: question-answer pairs if the columns say so, and otherwise a table."""

import csv
import re
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import islice, pairwise

from bothost import BotError
from bothost.services.retrieval import Block
from bothost_knowledge.readers.text import decode

HEADER_WITHIN_ROWS = 20
_DELIMITERS = ",;\t|"
_QUESTION = re.compile(r"q|questions?|frage|pregunta|pergunta|domanda|vraag|вопрос|问题?|問題|質問")
_ANSWER = re.compile(
    r"a|answers?|responses?|reply|antwort|respuesta|resposta|risposta|réponse|antwoord|ответ"
    r"|答案?|回答"
)

Row = list[str]


def read_csv(data: bytes) -> Iterator[Block]:
    text = re.sub(r"\Asep=.\n", "\n", decode(data))

    def fit(delimiter: str) -> tuple[bool, int]:
        rows = list(islice(csv.reader(StringIO(text), delimiter=delimiter), HEADER_WITHIN_ROWS))
        widths = [len(row) for row in rows if len(row) > 1]
        return any(map(pair_columns, rows)), max(map(widths.count, widths), default=0)

    reader = csv.reader(StringIO(text), delimiter=max(_DELIMITERS, key=fit), strict=True)
    try:
        return table_blocks(list(reader))
    except csv.Error as error:
        raise BotError(f"Line {reader.line_num} is not CSV ({error}). Check its quotes.") from None


def table_blocks(cells: Iterable[Row]) -> Iterator[Block]:
    numbered = enumerate(([cell.strip() for cell in row] for row in cells), 1)
    rows = {number: row for number, row in numbered if any(row)}
    for number, row in islice(rows.items(), HEADER_WITHIN_ROWS):
        if columns := pair_columns(row):
            return _pairs({n: rows[n] for n in rows if n > number}, row, *columns)
    asked = [row for row in rows.values() if row[0].endswith(("?", "？", "؟"))]
    if len(asked) > len(rows) / 2 and all(len(row) == 2 for row in asked):
        return _pairs(rows, ["", ""], 0, 1)
    return iter([Block(markdown_table(list(rows.values())), "table")] if rows else [])


def document_table(rows: list[Row]) -> Iterator[Block]:
    """In a document, only the first row can say that the others are pairs."""
    names = [cell.strip("*") for cell in rows[0]] if rows else []
    if (columns := pair_columns(names)) and len(names) == max(map(len, rows)):
        return _pairs(dict(enumerate(rows[1:], 2)), names, *columns)
    return iter([Block(text, "table")] if (text := markdown_table(rows)) else [])


def pair_columns(row: Row) -> tuple[int, int] | None:
    names = [cell.strip(" :：").lower() for cell in row]
    question = [column for column, name in enumerate(names) if _QUESTION.fullmatch(name)]
    answer = [column for column, name in enumerate(names) if _ANSWER.fullmatch(name)]
    return (question[0], answer[0]) if question and answer else None


def _pairs(rows: dict[int, Row], header: Row, question: int, answer: int) -> Iterator[Block]:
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
    titles = dict.fromkeys(max(row) for row in rows[:start])
    used = sorted({column for row in rows[start:] for column, cell in enumerate(row) if cell})
    header, *body = ([row[n] if n < len(row) else "" for n in used] for row in rows[start:])
    if len(body) > 1 and _is_second_header(header, body[0]):
        parts = zip(header, body.pop(0), strict=True)
        header = [" ".join(dict.fromkeys(names)) for names in parts]
    return "\n".join([*titles, *map(_line, [header, ["---"] * len(used), *body])])


def _is_second_header(header: Row, row: Row) -> bool:
    """As "Net" and "Gross" are, under a "Price" that spans both."""
    return row[0] in ("", header[0]) and any(a and a == b for a, b in pairwise(header))


def _line(row: Row) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) + " |"
