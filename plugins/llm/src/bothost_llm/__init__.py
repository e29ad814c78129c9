"""Chat models, LLM actions and the layout of a COTA agent."""

from bothost import Offers, hookimpl


@hookimpl
def register_models() -> Offers:
    return {
        "openai": "bothost_llm.models.chat:OpenAiChat",
        "openai-rag": "bothost_llm.models.variants:RetrievingChat",
        "custom": "bothost_llm.models.variants:CustomChat",
        "openai-embeddings": "bothost_llm.models.embeddings:OpenAiEmbedder",
    }


@hookimpl
def register_layouts() -> Offers:
    return {"llms": "bothost_llm.models.layout:ModelsLayout"}
