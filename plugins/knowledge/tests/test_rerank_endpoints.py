"""Each service's own request and answer."""

from aiohttp import web
from aiohttp.test_utils import TestServer

DOCS = {f"{n}.txt": f"Refund rule {'x' * n}y." for n in range(1, 36)}


def ranked(texts, key="relevance_score"):
    """The longest is best. llama.cpp's scores are logits, so they may be negative."""
    results = [{"index": n, key: len(text) - 100.0} for n, text in enumerate(texts)]
    return sorted(results, key=lambda result: -result[key])


def cohere(body):
    """`V2RerankResponse` in Cohere's SDK. Jina, vLLM and llama.cpp follow it."""
    return web.json_response({"id": "1", "results": ranked(body["documents"]), "meta": {}})


def voyage(body):
    """`RerankingObject` in Voyage's SDK."""
    return web.json_response({"object": "list", "data": ranked(body["documents"])})


def dashscope(body):
    """`resources/rerank.py` in DashScope's SDK."""
    return web.json_response({"output": {"results": ranked(body["input"]["documents"])}})


def tei(body):
    """`RerankRequest` and `Rank` in the router of Text Embeddings Inference."""
    if "texts" not in body:
        return web.Response(status=422, text="Failed to deserialize: missing field `texts`")
    if len(body["texts"]) > 32 or not body.get("truncate"):
        return web.json_response({"error_type": "Validation"}, status=413)
    return web.json_response(ranked(body["texts"], "score"))


async def test_each_services_answer_gives_the_order(open_base):
    async def handle(request):
        return service(await request.json())

    app = web.Application()
    app.router.add_post("/{path:.*}", handle)
    async with TestServer(app, host="127.0.0.1") as server:
        for path, services in {
            "/rerank": (cohere, voyage, tei),
            "/api/v1/services/rerank/text-rerank/text-rerank": (dashscope,),
        }.items():
            reranker = f"{{url: '{server.make_url(path)}', candidates: 40}}"
            settings = f"sources: docs, min_relevance: 0, reranker: {reranker}"
            base = await open_base(DOCS, settings, words={})
            for service in services:  # noqa: B007
                found = await base.search("refund rule", limit=3)
                assert [p.text for p in found] == [DOCS[f"{n}.txt"] for n in (35, 34, 33)]
                assert found[0].score < 0 <= found[0].relevance
