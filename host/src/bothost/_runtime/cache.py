"""Recent conversations' states, kept in memory so that a turn need not read and fold its log."""

from collections import OrderedDict
from typing import NamedTuple

from bothost.dialogue import State
from bothost.jsonio import dumps

MAX_CONVERSATIONS = 200
"""And one more for each turn that ever ran at once. One takes some 80 kB, and reopens quickly."""
MAX_BYTES = 128 * 2**20
_BYTES_OF_A_VALUE = 40


class Head(NamedTuple):
    state: State
    version: int
    snapshot_version: int
    channel: str | None
    updated: float
    size: int
    """Of what the state was made from, and may hold on to."""
    secrets: list[str]


def size_of(value: object) -> int:
    """Roughly, in memory. There `[{},{}]` takes 24 times as much as in JSON."""
    encoded = dumps(value)
    return len(encoded) + _BYTES_OF_A_VALUE * (len(encoded) - len(encoded.translate(None, b"{[,")))


class HeadCache:
    def __init__(self) -> None:
        self._heads: OrderedDict[str, Head] = OrderedDict()
        self._size = 0

    def get(self, conversation_id: str) -> Head | None:
        return self._heads.get(conversation_id)

    def take(self, conversation_id: str) -> Head | None:
        if head := self._heads.pop(conversation_id, None):
            self._size -= head.size
        return head

    def put(self, conversation_id: str, head: Head, busiest: int) -> None:
        """Keep a head that was taken, and let the oldest go."""
        self._heads[conversation_id] = head
        self._size += head.size
        while self._size > MAX_BYTES or len(self._heads) > MAX_CONVERSATIONS + busiest:
            self._size -= self._heads.popitem(last=False)[1].size
