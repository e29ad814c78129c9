"""Results as one HTML page, with no script and nothing to fetch."""

from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from bothost_workbench.results import Classification, Results

SHOWN_CONFUSIONS = 12
SHOWN_MISTAKES = 2_000
MAX_LABEL_LENGTH = 32


class Cell(NamedTuple):
    row: int
    column: int
    expected: str
    got: str
    examples: int
    share: float
    """Of its row."""


class Matrix(NamedTuple):
    """A confusion matrix without its empty cells, and its sizes in pixels."""

    labels: list[str]
    cells: list[Cell]
    step: int
    font: int
    margin: int

    @property
    def confusions(self) -> list[Cell]:
        wrong = [cell for cell in self.cells if cell.row != cell.column]
        return sorted(wrong, key=lambda cell: -cell.examples)[:SHOWN_CONFUSIONS]


def html_page(results: Results) -> str:
    return render("report.html", results=results, shown_mistakes=SHOWN_MISTAKES)


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("bothost_workbench.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent="{:.1%}".format, matrix=_matrix, shorten=_shorten)
    return environment.get_template(template).render(values)


def _matrix(scores: Classification) -> Matrix:
    numbers = {label: number for number, label in enumerate(scores.labels)}
    cells = [
        Cell(numbers[label], numbers[got], label, got, count, count / scores.labels[label].support)
        for label, row in scores.confusion.items()
        for got, count in row.items()
    ]
    step = max(11, min(64, 800 // len(numbers)))
    font = min(13, step - 2)
    widest = max(sum(1 if c.isascii() else 1.7 for c in _shorten(label)) for label in numbers)
    return Matrix(list(numbers), cells, step, font, int(widest * font * 0.62) + 14)


def _shorten(label: str) -> str:
    return label if len(label) <= MAX_LABEL_LENGTH else f"{label[: MAX_LABEL_LENGTH - 1]}…"
