"""Find any of very many phrases in a text."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, Self, TypeVar

from msgspec import Struct

from bothost_nlu.entities.pieces import Span

T = TypeVar("T")


class Phrases(Struct, Generic[T]):
    """Sorted phrases, each with a value. Searched by bisection, so loading builds no index."""

    keys: list[str]
    values: list[T]

    @classmethod
    def of(cls, values: Mapping[str, T]) -> Self:
        keys = sorted(values)
        return cls(keys, [values[key] for key in keys])

    def find(self, text: str, spans: Sequence[Span]) -> Iterator[tuple[int, int, T]]:
        """Each run of `spans` that is a phrase: its first index, its last, and the value."""
        keys, count = self.keys, len(self.keys)
        for first, (start, _) in enumerate(spans):
            at = 0
            for last in range(first, len(spans)):
                prefix = text[start : spans[last][1]]
                at = bisect_left(keys, prefix, at)
                if at == count or not keys[at].startswith(prefix):
                    break
                if keys[at] == prefix:
                    yield first, last, self.values[at]
