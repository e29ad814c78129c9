"""How much anonymous visitors may upload together, since each can be as many as they like."""

import logging
import time

from bothost.errors import Overloaded
from bothost.sign_in import Visitor

_DAY_SECONDS = 24 * 3600

logger = logging.getLogger("bothost")


class Allowance:
    """A token bucket of bytes, which takes a day to refill."""

    def __init__(self, megabytes: float) -> None:
        self._size = self._left = megabytes * 2**20
        self._updated = time.monotonic()

    def spend(self, visitor: Visitor, size: int) -> None:
        if visitor.claims or not size:
            return
        now = time.monotonic()
        refill = self._size * (now - self._updated) / _DAY_SECONDS
        self._left, self._updated = min(self._size, self._left + refill), now
        if size > self._left:
            logger.warning("An upload is refused: 'anonymous_megabytes_per_day' is used up.")
            raise Overloaded("Anonymous visitors have uploaded all that is allowed for now.")
        self._left -= size
