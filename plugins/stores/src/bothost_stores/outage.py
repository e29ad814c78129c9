"""What is said when a store cannot do what it is asked."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from bothost.errors import StoreUnavailable

TIMEOUT_SECONDS = 5
MOVED_ON = "The conversation has just changed elsewhere. Send the message again."

logger = logging.getLogger("bothost")


class Outage:
    """Logs a cause once, not at each turn."""

    def __init__(self, subject: str, name: str = "The conversation store") -> None:
        self._subject, self._name = subject, name
        self._cause: str | None = None

    @property
    def is_ongoing(self) -> bool:
        return self._cause is not None

    def report(self, cause: str) -> StoreUnavailable:
        if cause != self._cause:
            self._cause = cause
            logger.error("%s failed: %s", self._subject, cause)
        # The message goes to whoever is chatting, so the cause stays in the log.
        return StoreUnavailable(f"{self._name} is unavailable. Try again.")

    def end(self) -> None:
        if self._cause is not None:
            self._cause = None
            logger.warning("%s works again.", self._subject)


@contextmanager
def cancellable() -> Iterator[None]:
    """Around a call of an asynchronous driver, which can swallow a cancellation."""
    task = asyncio.current_task()
    cancellations = task.cancelling() if task else 0
    try:
        yield
    finally:
        if task and task.cancelling() > cancellations:
            raise asyncio.CancelledError
