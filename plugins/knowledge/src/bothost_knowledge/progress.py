"""Show long work in the terminal, and say nothing of short work."""

import time

from bothost.cli.options import report
from bothost.services.retrieval import Progress

SECONDS_BETWEEN_LINES = 2


def print_progress(name: str) -> Progress:
    last = time.monotonic()

    def show(doing: str, done: int, total: int) -> None:
        nonlocal last
        if (done < total or not total) and time.monotonic() - last >= SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            report(f"{name}: {doing}" + (f", {done:,} of {total:,}" if total else ""))

    return show
