"""A copy of the domain for each in-process call, which the action may change or keep."""

import json
import marshal
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from bothost.jsonio import JsonObject

SPARES = 4


class DomainCopies:
    """Making a copy takes several times as long as checking that a used one is as good as new.

    `marshal` can tell: it writes exact types, and marks each object that has a second reference.
    """

    def __init__(self, encoded: bytes) -> None:
        # Not msgspec, whose cache of keys holds references of its own.
        domain = json.loads(encoded)
        self._pristine = marshal.dumps(domain)
        self._spares: deque[JsonObject] = deque(maxlen=SPARES)

    @contextmanager
    def lend(self) -> Iterator[JsonObject]:
        domain = self._untouched()
        try:
            yield {**domain}  # so that keeping the whole gives its sections a second reference
        finally:
            self._spares.append(domain)

    def _untouched(self) -> JsonObject:
        with suppress(IndexError, ValueError):  # there is none, or it holds an object of any class
            if marshal.dumps(spare := self._spares.pop()) == self._pristine:
                return spare
        fresh: JsonObject = marshal.loads(self._pristine)
        return fresh
