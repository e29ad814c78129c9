"""A second opinion on the order, from a `/rerank` endpoint as Cohere, Jina and vLLM have it."""

import logging
from dataclasses import replace

import msgspec

from bothost.client import HttpClient, HttpError
from bothost.services import Passage
from bothost_knowledge.chunks import Chunk
from bothost_knowledge.settings import RerankerSettings

logger = logging.getLogger("bothost")


class _Result(msgspec.Struct):
    index: int
    relevance_score: float


class _Results(msgspec.Struct):
    results: list[_Result]


async def rerank(
    query: str, passages: list[Passage], settings: RerankerSettings, client: HttpClient
) -> list[Passage]:
    """If the reranker fails, the order stays."""
    documents = [Chunk(passage.text, passage.metadata).words for passage in passages]
    body = {"query": query, "documents": documents}
    try:
        response = await client.request(
            "POST",
            str(settings.url),
            json=body | settings.model_dump(include={"model"}, exclude_none=True),
            headers={"Authorization": f"Bearer {settings.key}"} if settings.key else {},
            seconds=settings.timeout,
        )
        scores = {r.index: r.relevance_score for r in response.check().json(_Results).results}
        if scores.keys() != set(range(len(passages))):
            raise response.broken("it did not score each passage.")
    except HttpError as error:
        logger.warning("The reranker failed, so the search goes on without it: %s", error)
        return passages
    rescored = [replace(passage, score=scores[n]) for n, passage in enumerate(passages)]
    return sorted(rescored, key=lambda passage: -passage.score)
