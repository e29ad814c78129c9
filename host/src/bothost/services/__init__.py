"""Services that plugins share without importing each other: `context.services(kind)` finds them."""

from bothost.services.chat import ChatAnswer, ChatModel, ChatRequest
from bothost.services.retrieval import Embedder, Knowledge, Passage

__all__ = ["ChatAnswer", "ChatModel", "ChatRequest", "Embedder", "Knowledge", "Passage"]
