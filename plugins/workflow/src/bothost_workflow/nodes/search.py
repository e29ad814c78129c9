"""Search the bot's knowledge bases, which do the ranking, and merge lists of quotes."""

import asyncio
from collections import defaultdict
from contextlib import suppress

from bothost.jsonio import JsonObject
from bothost.prompts import count_tokens
from bothost.services import Knowledge, Passage
from bothost.services.chat import ChatFailed
from bothost.services.retrieval import SearchMode
from bothost_workflow.call import Call
from bothost_workflow.filters import FILTER, Filter, read_filter
from bothost_workflow.graph import MODEL_NODES, Node
from bothost_workflow.nodes.text_tasks import rewrites
from bothost_workflow.placeholders import fill_source
from bothost_workflow.surroundings import datasets_of
from bothost_workflow.values import as_list, as_text, number, objects

DEFAULT_TOKENS = 5_000
MAX_PASSAGES = 30
CANDIDATES = 300
"""How many passages are looked through for tags that a base cannot filter by."""
RANK_DAMPING = 60
USUAL_SIMILARITY = 0.4
_MODES: dict[str, SearchMode] = {"fullTextRecall": "fulltext", "mixedRecall": "mixed"}
"""`embedding` is left to the base, whose embedder may not know the documents' language."""


async def search(call: Call) -> JsonObject:
    surroundings = call.run.surroundings
    bases = dict.fromkeys(map(surroundings.base, datasets_of(call.node, call.get("datasets"))))
    given = [call.text("userChatInput"), *map(as_text, as_list(call.get("datasetSearchInput")))]
    queries = list(dict.fromkeys(query for query in given if query.strip()))
    template = call.template(FILTER)
    wanted = read_filter(
        fill_source(template, "json", call.scope.lookup) if template else call.get(FILTER)
    )
    if queries and call.get("datasetSearchUsingExtensionQuery") and surroundings.models:
        with suppress(ChatFailed):  # the question itself still finds something
            background = call.text("datasetSearchExtensionBg")
            queries[:1] = await rewrites(
                call, queries[0], background, "datasetSearchExtensionModel"
            )
    found = await asyncio.gather(
        *(_quotes(call, base, query, wanted) for base in bases for query in queries)
    )
    quotes = call.details["quoteList"] = _merge(call, list(found))
    call.give_to_model([{key: q[key] for key in ("id", "sourceName", "q", "a")} for q in quotes])
    return {"quoteQA": quotes}


async def concatenate(call: Call) -> JsonObject:
    lists = [objects(value) for value in call.inputs().values() if isinstance(value, list)]
    return {"quoteQA": _merge(call, lists)}


async def _quotes(call: Call, base: Knowledge, query: str, wanted: Filter) -> list[JsonObject]:
    mode = _MODES.get(call.text("searchMode"))
    limit = CANDIDATES if wanted.tags else MAX_PASSAGES
    find = base.candidates if _only_models_read(call.node) else base.search
    found = await find(query, limit, mode=mode, filters=wanted.allowed)
    passages = list(filter(wanted.matches, found))[:MAX_PASSAGES]
    similarity = number(call.get("similarity"))
    if similarity > USUAL_SIMILARITY and (mode is None or call.get("usingReRank")):
        # A cosine of about FastGPT's default means "unrelated", which is a relevance of 0.
        least = (similarity - USUAL_SIMILARITY) / (1 - USUAL_SIMILARITY)
        passages = [passage for passage in passages if passage.relevance >= least]
    return [_quote(base, passage, rank) for rank, passage in enumerate(passages)]


def _only_models_read(node: Node) -> bool:
    """They can pass over a weak passage. A condition would take it for an answer."""
    return all(
        after.type in MODEL_NODES
        or (after.type == "datasetConcatNode" and _only_models_read(after))
        for after in (edge.target for edge in node.outgoing)
    )


def _quote(base: Knowledge, passage: Passage, rank: int) -> JsonObject:
    question = passage.metadata.get("question")
    return {
        "id": passage.id,
        "datasetId": base.name,
        "collectionId": passage.source,
        "sourceId": passage.source,
        "sourceName": passage.cite(base.context.language),
        "q": question or passage.text,
        "a": passage.text if question else "",
        "chunkIndex": 0,
        "score": [{"type": "rrf", "value": passage.relevance, "index": rank}],
    }


def _merge(call: Call, lists: list[list[JsonObject]]) -> list[JsonObject]:
    """Fuse by rank, then cut after the quote that crosses the node's limit of tokens."""
    scores: defaultdict[str, float] = defaultdict(float)
    quotes: dict[str, JsonObject] = {}
    for ranking in lists:
        for rank, quote in enumerate(ranking, 1):
            text = f"{quote.get('q') or ''}{quote.get('a') or ''}"
            scores[text] += 1 / (RANK_DAMPING + rank)
            quotes.setdefault(text, quote)
    kept, room = [], number(call.get("limit")) or DEFAULT_TOKENS
    for text in sorted(scores, key=lambda text: -scores[text]):
        kept.append(quotes[text])
        if (room := room - count_tokens(text)) < 0:
            break
    return kept
