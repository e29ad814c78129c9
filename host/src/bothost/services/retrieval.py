"""Embedders, found among the `models`, and knowledge bases, which are the `knowledge` services."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bothost.jsonio import JsonObject
from bothost.parts import Part

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Embedder(Part, ABC):
    @property
    @abstractmethod
    def identity(self) -> str:
        """Differs whenever the vectors would, so that a stale index can be noticed."""

    @abstractmethod
    async def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """One row of unit length for each text."""


@dataclass(frozen=True)
class Passage:
    text: str
    source: str
    score: float
    metadata: JsonObject = field(default_factory=dict)


class Knowledge(Part, ABC):
    @abstractmethod
    async def sync(self) -> None:
        """Bring the index up to date with the sources."""

    @abstractmethod
    async def search(self, query: str, limit: int = 5) -> list[Passage]:
        """At most `limit` passages, the best first."""
