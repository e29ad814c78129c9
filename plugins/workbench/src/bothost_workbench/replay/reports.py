"""Findings as text, as JSON and as a page."""

from collections.abc import Iterator

from click import style

from bothost.jsonio import JsonObject, dumps
from bothost_workbench.replay.findings import Findings
from bothost_workbench.reports.page import render
from bothost_workbench.reports.terminal import printable
from bothost_workbench.results import spell

TERMINAL_CAUSES, TERMINAL_TURNS = 20, 2
PAGE_CAUSES, PAGE_TURNS = 200, 20


def terminal_lines(findings: Findings) -> Iterator[str]:
    for (_, cause), count in findings.causes.most_common(TERMINAL_CAUSES):
        yield style(f"{count:,} × {printable(cause)}", bold=True)
        for turn in findings.examples(cause, TERMINAL_TURNS):
            yield printable(f"  {turn['conversation']}, turn {turn['turn']}: {turn['text']}")
            for found in turn["differences"]:
                was, now = (_side(found, key) for key in ("recorded", "now"))
                yield f"    {printable(found['cause'])}"
                yield style(f"      - {was}", "green")
                yield style(f"      + {now}", "red")
        yield ""
    if (more := len(findings.causes) - TERMINAL_CAUSES) > 0:
        yield f"See {more} more causes with --html or --json."
    conversations = f"{findings.conversations:,} conversation{'s' * (findings.conversations != 1)}"
    if findings.different_turns:
        yield (
            f"{findings.different_turns:,} of {findings.turns:,} turns differ, "
            f"in {findings.different_conversations:,} of {conversations}."
        )
    else:
        yield f"All {findings.turns:,} turns are the same, in {conversations}."


def _side(difference: JsonObject, key: str) -> str:
    by = difference[f"{key}_by"]
    return printable(spell(difference[key]) + (f"  by {by}" if by else ""))


def json_pieces(findings: Findings) -> Iterator[bytes]:
    """One document with every turn, which may be too many to hold."""
    yield dumps(findings.totals())[:-1] + b',"causes":['
    for number, ((what, cause), count) in enumerate(findings.causes.most_common()):
        head = dumps({"what": what, "cause": cause, "count": count})[:-1]
        yield (b"," if number else b"") + head + b',"turns":['
        for index, turn in enumerate(findings.examples(cause)):
            yield (b"," if index else b"") + dumps(turn)
        yield b"]}"
    yield b"]}\n"


def html_page(findings: Findings) -> str:
    shown = {"shown_causes": PAGE_CAUSES, "shown_turns": PAGE_TURNS}
    return render("replay.html", findings=findings, spell=spell, **shown)
