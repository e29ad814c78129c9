"""A second opinion on the order, from a `/rerank` endpoint as Cohere, Jina and vLLM have it."""

import logging
from dataclasses import replace

import msgspec
from aiohttp import ClientError, ClientSession, ClientTimeout

from bothost.jsonio import loads_as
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
    query: str, passages: list[Passage], settings: RerankerSettings, http: ClientSession
) -> list[Passage]:
    """If the reranker fails, the order stays."""
    documents = [Chunk(passage.text, passage.metadata).words for passage in passages]
    body = {"query": query, "documents": documents}
    try:
        async with http.post(
            str(settings.url),
            json=body | settings.model_dump(include={"model"}, exclude_none=True),
            headers={"Authorization": f"Bearer {settings.key}"} if settings.key else None,
            timeout=ClientTimeout(total=settings.timeout),
        ) as response:
            if not response.ok:
                raise ValueError(f"status {response.status}")
            results = loads_as(_Results, await response.read()).results
        scores = {result.index: result.relevance_score for result in results}
        if scores.keys() != set(range(len(passages))):
            raise ValueError("it did not score each passage")
    except (ClientError, TimeoutError, ValueError, msgspec.MsgspecError) as error:
        # The client's own messages hold the address, which may hold a secret.
        cause = type(error).__name__ if isinstance(error, ClientError | TimeoutError) else error
        logger.warning("The reranker failed (%s), so the search goes on without it.", cause)
        return passages
    rescored = [replace(passage, score=scores[n]) for n, passage in enumerate(passages)]
    return sorted(rescored, key=lambda passage: -passage.score)
