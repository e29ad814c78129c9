"""Services that plugins share without importing each other: `context.services(kind)` finds them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bothost.jsonio import JsonObject
from bothost.parts import Part

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True)
class ChatRequest:
    messages: list[JsonObject]
    """In OpenAI's chat format."""
    schema: JsonObject | None = None
    """A JSON schema that the answer should follow."""
    tools: list[JsonObject] = field(default_factory=list)
    options: JsonObject = field(default_factory=dict)
    """Such as `max_tokens` and `temperature`."""


@dataclass(frozen=True)
class ChatAnswer:
    text: str
    tool_calls: list[JsonObject] = field(default_factory=list)
    input_tokens: int = 0
    output_tokens: int = 0


class ChatModel(Part, ABC):
    @abstractmethod
    async def chat(
        self, request: ChatRequest, on_delta: Callable[[str], None] | None = None
    ) -> ChatAnswer:
        """Answer, passing each piece of text to `on_delta` as it arrives."""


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
