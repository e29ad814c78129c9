"""Run regexes that a bot's author wrote on text that anyone may send."""

import logging
import time

import regex

from bothost.documents import DocumentError, Where
from bothost.problems import Problems
from bothost.training_data import Regex
from bothost_nlu.entities.pieces import Span

TIMEOUT_SECONDS = 0.1

# In Python's `re`, a brace that gives no count stands for itself. `regex` would take `{e}`, `{id}`
# and their like as leave to match with errors.
_PLAIN_BRACE = regex.compile(r"(?:\\[pPN]\{|\\.)(*SKIP)(*FAIL)|\{(?![0-9]*,?[0-9]*\})")

logger = logging.getLogger(__name__)


class BotPattern:
    def __init__(self, pattern: str, ignore_case: bool = False, where: Where | None = None) -> None:
        escaped = _PLAIN_BRACE.sub(r"\\{", pattern)
        try:
            self._compiled = regex.compile(escaped, regex.IGNORECASE if ignore_case else 0)
        except (regex.error, ValueError, RecursionError, OverflowError) as error:
            advice = "Put a backslash before a sign that stands for itself."
            raise DocumentError(where, f"'{pattern}' is not a regex: {error}. {advice}") from error

    def spans(self, text: str) -> list[Span]:
        return self.spans_in_each([text])[0]

    def spans_in_each(self, texts: list[str]) -> list[list[Span]]:
        """The matches that are not empty. If time runs out there are none, not only the first."""
        deadline = time.thread_time() + TIMEOUT_SECONDS
        found = []
        try:
            for text in texts:
                seconds = max(deadline - time.thread_time(), 0)
                matches = self._compiled.finditer(text, timeout=seconds)
                found.append([match.span() for match in matches if match[0]])
        except TimeoutError:
            logger.warning("The regex '%s' took too long and was stopped.", self._compiled.pattern)
            return [[] for _ in texts]
        return found


def valid_regexes(regexes: list[Regex], problems: Problems) -> list[Regex]:
    """For a component that can do without the others. Those get a warning."""
    valid = []
    for item in regexes:
        try:
            BotPattern(item.pattern, where=item.where)
        except DocumentError as error:
            problems.warning(item.where, error.message)
        else:
            valid.append(item)
    return valid
