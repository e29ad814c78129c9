"""COTA's two other kinds of chat model."""

from typing import Any

from bothost.client import Response
from bothost.jsonio import JsonObject, dumps
from bothost.services.chat import ChatAnswer, ChatRequest, OnDelta
from bothost_llm.models.chat import ChatSettings, OpenAiChat
from bothost_llm.models.thinking import Habit, Splitter


class RetrievalSettings(ChatSettings):
    knowledge_id: str
    rag_prompt: str | None = None
    """The provider fills in its variables."""


class RetrievingChat(OpenAiChat):
    """A model whose provider searches a knowledge base for it, as Zhipu's GLM does."""

    settings: RetrievalSettings

    def body(self, request: ChatRequest) -> JsonObject:
        retrieval = {"knowledge_id": self.settings.knowledge_id}
        if self.settings.rag_prompt:
            retrieval["prompt_template"] = self.settings.rag_prompt
        tools = [*request.tools, {"type": "retrieval", "retrieval": retrieval}]
        return {**super().body(request), "tools": tools}


class CustomChat(OpenAiChat):
    """Any address that answers with a JSON string, or with an object that has `content`."""

    path = ""

    def body(self, request: ChatRequest) -> JsonObject:
        kind = "json_object" if request.schema else "text"
        unstreamed = {"stream": None, "stream_options": None}
        return {**super().body(request), **unstreamed, "response_format": {"type": kind}}

    async def read(self, response: Response, habit: Habit, on_delta: OnDelta | None) -> ChatAnswer:
        answer: Any = (await response.read()).json(object)
        if isinstance(answer, dict):
            answer = answer.get("content", answer)
        text = answer if isinstance(answer, str) else dumps(answer).decode()
        splitter = Splitter(habit, on_delta)
        splitter.add(text)
        return ChatAnswer(splitter.finish(is_truncated=False), reasoning=splitter.thought or "")
