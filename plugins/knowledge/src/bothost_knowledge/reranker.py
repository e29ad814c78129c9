"""A second opinion on the order, from a rerank endpoint. Scores have no common range."""

import logging
from dataclasses import replace

import msgspec

from bothost.client import HttpClient, HttpError, Response
from bothost.jsonio import JsonObject
from bothost.services import Passage
from bothost_knowledge.chunks import Chunk
from bothost_knowledge.settings import RerankerSettings

_DASHSCOPE_PATH = "/services/rerank/"
_TEI_BATCH = 32
"""The most texts that Hugging Face's Text Embeddings Inference takes, by default."""

logger = logging.getLogger("bothost")


class _Result(msgspec.Struct):
    index: int
    relevance_score: float | None = None
    score: float | None = None


class _Results(msgspec.Struct):
    results: list[_Result] = []
    """Cohere, Jina, vLLM and llama.cpp."""
    data: list[_Result] = []
    """Voyage."""
    output: "_Results | None" = None
    """DashScope."""


async def rerank(
    query: str, passages: list[Passage], settings: RerankerSettings, client: HttpClient
) -> list[Passage]:
    """If the reranker fails, the order stays."""
    documents = [Chunk(passage.text, passage.metadata).words for passage in passages]
    try:
        scores = await _scores(query, documents, settings, client)
    except HttpError as error:
        logger.warning("The reranker failed, so the search goes on without it: %s", error)
        return passages
    rescored = [replace(p, score=score) for p, score in zip(passages, scores, strict=True)]
    return sorted(rescored, key=lambda passage: -passage.score)


async def _scores(
    query: str, documents: list[str], settings: RerankerSettings, client: HttpClient
) -> list[float]:
    async def post(body: JsonObject) -> Response:
        return await client.request(
            "POST",
            str(settings.url),
            json=body | settings.model_dump(include={"model"}, exclude_none=True),
            headers={"Authorization": f"Bearer {settings.key}"} if settings.key else {},
            seconds=settings.timeout,
        )

    body = {"query": query, "documents": documents}
    response = await post({"input": body} if _DASHSCOPE_PATH in str(settings.url) else body)
    if not (response.status == 422 and "texts" in response.text):
        answer = response.check().json(_Results)
        return _in_order(answer.data or (answer.output or answer).results, len(documents), response)
    scores = []
    for start in range(0, len(documents), _TEI_BATCH):
        texts = documents[start : start + _TEI_BATCH]
        response = await post({"query": query, "texts": texts, "truncate": True})
        scores += _in_order(response.check().json(list[_Result]), len(texts), response)
    return scores


def _in_order(results: list[_Result], count: int, response: Response) -> list[float]:
    given = {r.index: r.score if r.relevance_score is None else r.relevance_score for r in results}
    if len(scores := [s for n in range(count) if (s := given.get(n)) is not None]) < count:
        raise response.broken("it did not score each passage.")
    return scores
