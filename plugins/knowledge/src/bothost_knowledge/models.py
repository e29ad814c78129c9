"""Choose the embedder and the local reranker of a base."""

import logging
from collections import Counter

from bothost import BotError
from bothost.parts import Context, Spec
from bothost.services import ChatModel
from bothost.services.retrieval import Embedder, Knowledge, Reranker
from bothost_knowledge.layout import ANSWER, WEAK_INTENT_POLICY

CROSS_ENCODER = "cross-encoder"

logger = logging.getLogger("bothost")


def configured_embedder(context: Context) -> Embedder | None:
    return next((m for m in context.services("models").values() if isinstance(m, Embedder)), None)


def local_embedder(context: Context, language: str | None = None) -> Embedder:
    embedder: Embedder | None = context.connect("models", Spec("onnx", {"language": language}))
    if embedder is None:
        raise BotError("Knowledge needs an embedder. Install bothost-nlu, or add one under 'llms'.")
    return embedder


async def embedder_for(languages: Counter[str], context: Context, english: Embedder) -> Embedder:
    """For chunks in these languages. A bot that names none counts as English."""
    if languages["en"] * 2 >= languages.total():
        return english
    embedder = local_embedder(context, next(x for x, _ in languages.most_common() if x != "en"))
    try:
        await embedder.embed_queries(["?"])
    except BotError as error:
        logger.warning("%s Documents that are not in English are found by words alone.", error)
        return english
    return embedder


def needs_reranker(base: Knowledge) -> bool:
    """A chat model judges for itself, but is not asked whether to overrule an intent."""
    blueprint, models = base.context.blueprint, base.context.services("models").values()
    has_model = any(isinstance(model, ChatModel) for model in models)
    has_intents = any(policy.type == WEAK_INTENT_POLICY for policy in blueprint.policies)
    return any(
        not (has_model and answer.get("llm", True))
        or (has_intents and answer.get("automatic", True))
        for answer in (spec.settings for spec in blueprint.actions.values() if spec.type == ANSWER)
        if answer.get("knowledge") == base.name
    )


async def local_reranker(base: Knowledge, name: str | None, is_english: bool) -> Reranker | None:
    """The bot goes on without the default one, but not without one that it names."""
    context = base.context
    if not (name or CROSS_ENCODER in context.registry.names("models")):
        return None
    settings = {"model": name, "english_only": is_english}
    reranker: Reranker = context.connect("models", Spec(CROSS_ENCODER, settings, base.where))
    context.problems.raise_errors()
    try:
        await reranker.load()
    except BotError as error:
        if name:
            raise
        logger.warning("%s Quotations are chosen without a reranker.", error)
        return None
    return reranker
