"""What can be said of a knowledge base in `bot.yml`."""

from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    Field,
    HttpUrl,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from bothost import Settings
from bothost.services.retrieval import SearchMode

RESERVED_FIELDS = ("source", "heading", "page", "question")

Value = bool | int | float | str
Filters = dict[str, Value | list[Value]]


def _unreserved(metadata: Filters) -> Filters:
    if taken := [name for name in RESERVED_FIELDS if name in metadata]:
        raise ValueError(f"'{taken[0]}' is filled in by the index. Choose another name.")
    return metadata


Metadata = Annotated[Filters, AfterValidator(_unreserved)]


class SourceSettings(Settings):
    path: str = Field(min_length=1, validation_alias=AliasChoices("path", "url"))
    metadata: Metadata = {}
    link: HttpUrl | None = None
    """Where the file or folder is published."""
    max_pages: PositiveInt = 1000

    @property
    def is_site(self) -> bool:
        return self.path.lower().startswith(("https://", "http://"))

    @model_validator(mode="after")
    def _check_address(self) -> Self:
        if self.is_site and HttpUrl(self.path).username:
            raise ValueError("Citations show a site's address, so it cannot have a login in it.")
        return self


class ServerSettings(Settings):
    url: HttpUrl
    key: str | None = None
    timeout: PositiveFloat = 10


class RerankerSettings(ServerSettings):
    model: str | None = None
    candidates: PositiveInt = 20


class DocumentsSettings(Settings):
    sources: list[SourceSettings] = []
    chunk_size: int = Field(default=1200, ge=100)
    mode: SearchMode = "mixed"
    min_relevance: float = Field(default=0.33, ge=0, le=1)
    max_tokens: PositiveInt | None = None
    index_in_training: bool = True
    chroma: ServerSettings | None = None
    reranker: RerankerSettings | bool | str | None = True
    """An endpoint, or the name of a local model."""

    @field_validator("sources", mode="before")
    @classmethod
    def _spell_out(cls, sources: Any) -> Any:
        listed = sources if isinstance(sources, list) else [sources]
        return [source if isinstance(source, dict) else {"path": source} for source in listed]
