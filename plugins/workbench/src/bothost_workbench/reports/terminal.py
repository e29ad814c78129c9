"""Results as text. `click.echo` drops the colours where they cannot be shown."""

import re
from collections.abc import Iterator

from click import style

from bothost_workbench.results import Case, Evaluation, Mismatch, Mistake, Results, spell

SHOWN_MISTAKES = 20
LINES_BEFORE_A_MISMATCH = 5
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def terminal_text(results: Results) -> str:
    lines: list[str] = []
    for suite in results.suites.values():
        for case in suite.cases:
            if not case.passed:
                title = f"{style('FAILED', 'red', bold=True)} {printable(case.name)}"
                lines += [f"{title} ({printable(case.where)})", *case_lines(case), ""]
    for title, evaluation in results.evaluations.items():
        if mistakes := evaluation.mistakes:
            lines.append(style(f"{title} mistakes", bold=True))
            lines += (line for m in mistakes[:SHOWN_MISTAKES] for line in mismatch_lines(m))
            if len(mistakes) > SHOWN_MISTAKES:
                lines.append(f"  See {len(mistakes) - SHOWN_MISTAKES} more with --html or --json.")
            lines.append("")
    for title, suite in results.suites.items():
        lines.append(_row(title, not suite.failed, f"{suite.passed}/{suite.total} passed"))
    for title, evaluation in results.evaluations.items():
        lines.append(_row(title, evaluation.passed, f"\n{'':<23}".join(_figures(evaluation))))
    return "\n".join(lines)


def case_lines(case: Case) -> Iterator[str]:
    """Each mismatch, after the steps that led to it."""
    shown = 0
    for end, line in enumerate(case.lines, 1):
        if line.mismatches:
            start = max(shown, end - 1 - LINES_BEFORE_A_MISMATCH)
            if start > shown:
                yield style("    ...", dim=True)
            for step in case.lines[start:end]:
                yield style(f"    {step.kind}: {printable(step.text)}", dim=True)
            for mismatch in line.mismatches:
                yield from mismatch_lines(mismatch)
            shown = end


def mismatch_lines(mismatch: Mismatch) -> Iterator[str]:
    about, note = mismatch.what, mismatch.note
    if isinstance(mismatch, Mistake):
        about += f" of {spell(mismatch.text)}"
        note = "" if mismatch.confidence is None else f"Confidence {mismatch.confidence:.2f}."
    yield printable(f"  {mismatch.where}: {about}")
    yield style(printable(f"    - {mismatch.expected}"), "green")
    got = style(printable(f"    + {mismatch.got}"), "red")
    yield f"{got}  {style(printable(f'({note})'), dim=True)}" if note else got


def printable(text: str) -> str:
    """Spell out the characters that would steer a terminal or break XML."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def _row(title: str, passed: bool, figures: str) -> str:
    mark = style("ok  ", "green") if passed else style("FAIL", "red", bold=True)
    return f"{mark} {title:<17} {figures}"


def _figures(evaluation: Evaluation) -> Iterator[str]:
    yield f"{evaluation.examples} examples, of which {evaluation.fallbacks} would fall back"
    for name, scores in [("intents", evaluation.intents), ("responses", evaluation.responses)]:
        if scores:
            yield f"{name}: accuracy {scores.accuracy:.1%}, macro F1 {scores.macro_f1:.1%}"
    if found := evaluation.entities:
        parts = f"precision {found.precision:.1%}, recall {found.recall:.1%}"
        yield f"entities: F1 {found.f1:.1%}, {parts}"
    if not evaluation.passed:
        yield f"each accuracy and entity F1 must reach {evaluation.min_score:.1%} (--min-score)"
