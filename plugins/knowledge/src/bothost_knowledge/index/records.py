"""What the index keeps of a document and of a chunk."""

import hashlib
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from bothost.jsonio import JsonObject, dumps
from bothost.services.retrieval import Block
from bothost_knowledge import chunks
from bothost_knowledge.index import faq, terms

Origin = Literal["file", "document", "answer"]
"""A file or page of the sources, or a document or answer that was taught."""
Key = tuple[Origin, str]


class Entry(NamedTuple):
    """A document."""

    origin: Origin
    name: str
    digest: int = 0
    """Of its content, and of all settings that shape its chunks."""
    stamp: str = ""
    """While a file's stamp is the same, it need not be opened."""
    problem: str = ""
    """Why it has no chunks."""

    @property
    def key(self) -> Key:
        return self.origin, self.name


class Record(NamedTuple):
    """A chunk. Its id follows from all the rest."""

    id: int
    origin: Origin
    name: str
    source: str
    text: str
    metadata: bytes
    language: str
    question: str
    text_hash: int
    """Chunks with the same one have the same vector."""
    terms: bytes
    facets: bytes


class Update(NamedTuple):
    entry: Entry
    records: list[Record] | None = None
    """`None` keeps those that it has."""


def digest(*parts: object) -> int:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part if isinstance(part, bytes) else dumps(part))
    return int.from_bytes(hashed.digest()[:8]) >> 1


def facet(name: str, value: object) -> int:
    """The key of one value of one metadata field. `2026` and `"2026"` are the same."""
    return digest(name.casefold(), str(value).casefold()) & (2**32 - 1)


def facets(name: str, values: object) -> list[int]:
    return [facet(name, value) for value in (values if isinstance(values, list) else [values])]


@dataclass(frozen=True)
class Chunker:
    """Turns a document's blocks into records."""

    chunk_size: int
    language: str
    """Of a text that is too short to tell."""

    def records(
        self, entry: Entry, source: str, blocks: Iterable[Block], metadata: JsonObject
    ) -> Iterator[Record]:
        pieces = list(chunks.cut(faq.with_questions_as_headings(blocks), self.chunk_size))
        sample = " ".join(piece.words for piece in pieces[:10])
        usual = terms.language_of(sample, self.language) if len(pieces) > 1 else self.language
        for piece in pieces:
            chunk = chunks.Chunk(piece.text, metadata | piece.metadata)
            language = terms.language_of(chunk.words, usual)
            fields = {**chunk.metadata, "source": source}
            yield Record(
                digest(entry.key, source, chunk.text, chunk.metadata, language),
                *entry.key,
                source,
                chunk.text,
                dumps(chunk.metadata),
                language,
                terms.normalised(chunk.metadata.get("question", "")),
                digest(chunk.embedded_text),
                array("I", terms.keys_of(chunk.words, language)).tobytes(),
                array("I", [key for item in fields.items() for key in facets(*item)]).tobytes(),
            )
