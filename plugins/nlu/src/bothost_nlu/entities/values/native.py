"""Real Duckling, from the extra `duckling`, for the languages and dimensions that we lack."""

import json
import logging
import re
import sys
import threading
import weakref
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from subprocess import PIPE, Popen

from bothost.jsonio import JsonObject

DIMENSIONS = ("credit-card-number", "distance", "quantity", "temperature", "time-grain", "volume")
"""Those that only Duckling has."""
CPU_SECONDS = 1.0
"""For one text. Most take a millisecond, and some would take hours."""

_WORKER = Path(__file__).with_name("native_worker.py")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")

logger = logging.getLogger(__name__)


def is_installed() -> bool:
    return find_spec("duckling") is not None


class NativeDuckling:
    """Its process starts with the first text, and again after a text that it was ended on."""

    def __init__(self, locale: str, zone: str | None) -> None:
        self._command = [sys.executable, "-P", str(_WORKER), locale.replace("-", "_"), zone or ""]
        self._lock = threading.Lock()
        self._process: Popen[bytes] | None = None

    def read(
        self, text: str, dimensions: Collection[str], now: datetime
    ) -> list[JsonObject] | None:
        """`None` if Duckling lacks the language. This blocks."""
        request = [_NOT_TEXT.sub(" ", text), int(now.timestamp()), [*dimensions], CPU_SECONDS]
        line = json.dumps(request).encode() + b"\n"
        with self._lock:
            if self._process is None:
                self._process = Popen(
                    self._command, stdin=PIPE, stdout=PIPE, start_new_session=True
                )
                self._stop = weakref.finalize(self, _stop, self._process)
            assert self._process.stdin and self._process.stdout
            with suppress(BrokenPipeError):
                self._process.stdin.write(line)
                self._process.stdin.flush()
            if reply := self._process.stdout.readline():
                matches: list[JsonObject] | None = json.loads(reply)
                return matches
            self._stop()
            self._process = None
        logger.warning("Duckling failed on a message or ran out of time, and found nothing in it.")
        return []


def _stop(process: Popen[bytes]) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()
