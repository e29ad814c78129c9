"""Embedders, found among the `models`; knowledge bases, the `knowledge` services; and readers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Literal

from bothost.bot import BotPart
from bothost.errors import BotError
from bothost.jsonio import JsonObject
from bothost.language import Language
from bothost.parts import Registry

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SearchMode = Literal["mixed", "embedding", "fulltext"]
Progress = Callable[[str, int, int], None]
"""Told what is under way, how many of its steps are done, and how many there are."""


class Embedder(BotPart, ABC):
    @property
    @abstractmethod
    def identity(self) -> str:
        """Differs whenever the vectors would, so that a stale index can be noticed."""

    @abstractmethod
    async def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """One row of unit length for each text."""

    async def embed_queries(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """Like `embed`, for what is searched for. Some models mark queries with a prefix."""
        return await self.embed(texts)


class Reranker(BotPart, ABC):
    @abstractmethod
    async def load(self) -> None:
        """Get ready to score, or raise `BotError`."""

    @abstractmethod
    async def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """For each text, the logit that it answers the query."""


@dataclass(frozen=True)
class Passage:
    text: str
    """A piece of a document, or the answer of a question-answer pair."""
    source: str
    score: float
    """What the results are ordered by. It compares the passages of one search only."""
    metadata: JsonObject = field(default_factory=dict)
    """`heading`, `page` and `question` where they apply, and whatever the source was given."""
    relevance: float = 1.0
    """From 0 to 1, how well it fits the query. It means the same for every query and mode."""
    id: str = ""
    tokens: int = 0
    """An estimate of what it costs in a prompt."""

    @property
    def citation(self) -> str:
        return self.cite(Language())

    def cite(self, language: Language) -> str:
        """Where a person would look it up."""
        page = self.metadata.get("page")
        place = page and language.message("page", page=page)
        parts = [self.source, self.metadata.get("heading"), place]
        return ", ".join(filter(None, parts))


class Knowledge(BotPart, ABC):
    masks_secrets = False
    """If true, `search` gets the values of secret slots, and passes on only what is `masked`."""

    syncs_in_training = True
    """If not, `bothost train` leaves the index to the bot's start."""

    @abstractmethod
    async def sync(self, progress: Progress | None = None) -> None:
        """Bring the index up to date with the sources. It needs no running bot."""

    @abstractmethod
    async def search(
        self,
        query: str,
        limit: int = 5,
        *,
        mode: SearchMode | None = None,
        filters: JsonObject | None = None,
        max_tokens: int | None = None,
        min_relevance: float | None = None,
    ) -> list[Passage]:
        """At most `limit` passages, the best first. `None` means the base's own setting.

        `filters` gives `source` or other metadata keys a value, or a list of allowed values.
        The first passage is kept even if it is over `max_tokens`. Passages below `min_relevance`
        are left out, so an unrelated query finds nothing; with 0, it finds the nearest ones.
        """

    async def candidates(
        self,
        query: str,
        limit: int = 5,
        *,
        mode: SearchMode | None = None,
        filters: JsonObject | None = None,
    ) -> list[Passage]:
        """Like `search`, for a model that will judge them: those that barely fit may come too."""
        return await self.search(query, limit, mode=mode, filters=filters)


@dataclass(frozen=True)
class Block:
    """A paragraph, heading or table of a document, or a question-answer pair."""

    text: str
    """A table is in Markdown. Of a pair, this is the answer."""
    kind: Literal["text", "heading", "table", "code", "title"] = "text"
    """The document's title may have a `link` in its metadata, and a heading an `anchor`."""
    level: int = 0
    """Of a heading: 1 is the outermost."""
    page: int | None = None
    question: str = ""
    metadata: JsonObject = field(default_factory=dict)


Reader = Callable[[bytes], Iterable[Block]]
"""Offered among the `readers` by suffix, such as `.pdf`. It raises `BotError` for a bad file."""


def read_blocks(registry: Registry, filename: str, data: bytes) -> list[Block]:
    """Read a file by its suffix, or raise `BotError`. This takes time: call it in a thread."""
    suffix = PurePosixPath(filename).suffix.lower()
    if suffix not in (known := registry.names("readers")):
        raise BotError(f"No plugin reads this type of file. Known: {', '.join(known) or 'none'}.")
    reader: Reader = registry.load("readers", suffix)
    try:
        return list(reader(data))
    except BotError:
        raise
    except Exception as error:  # parsers raise all sorts of things for a damaged file
        raise BotError(f"It is not a readable {suffix} file ({error}).") from error


def read_text(registry: Registry, filename: str, data: bytes) -> str:
    """`read_blocks`, as one Markdown text."""

    def markdown(block: Block) -> str:
        if block.kind == "heading":
            return f"{'#' * block.level} {block.text}"
        return f"{block.question}\n{block.text}" if block.question else block.text

    blocks = read_blocks(registry, filename, data)
    return "\n\n".join(markdown(block) for block in blocks if block.kind != "title")
