"""COTA's two other kinds of chat model."""

from typing import Any

from bothost.client import Response
from bothost.jsonio import JsonObject, dumps
from bothost.services.chat import ChatAnswer, ChatRequest, OnDelta
from bothost_llm.models.chat import ChatSettings, OpenAiChat


class RetrievalSettings(ChatSettings):
    knowledge_id: str
    rag_prompt: str | None = None
    """The provider fills in its variables."""


class RetrievingChat(OpenAiChat):
    """A model whose provider searches a knowledge base for it, as Zhipu's GLM does."""

    settings: RetrievalSettings

    def body(self, request: ChatRequest, stream: bool) -> JsonObject:
        retrieval = {"knowledge_id": self.settings.knowledge_id}
        if self.settings.rag_prompt:
            retrieval["prompt_template"] = self.settings.rag_prompt
        tools = [*request.tools, {"type": "retrieval", "retrieval": retrieval}]
        return {**super().body(request, stream), "tools": tools}


class CustomChat(OpenAiChat):
    """Any address that answers with a JSON string, or with an object that has `content`."""

    path = ""

    def body(self, request: ChatRequest, stream: bool) -> JsonObject:
        kind = "json_object" if request.schema else "text"
        body = super().body(request, stream=False)
        return {**body, "messages": request.messages, "response_format": {"type": kind}}

    async def read(self, response: Response, on_delta: OnDelta | None) -> ChatAnswer:
        answer: Any = (await response.read()).json(object)
        if isinstance(answer, dict):
            answer = answer.get("content", answer)
        text = answer if isinstance(answer, str) else dumps(answer).decode()
        if on_delta:
            on_delta(text)
        return ChatAnswer(text)
