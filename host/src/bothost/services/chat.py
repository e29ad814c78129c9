"""Chat models, found among `context.services("models")`. The first is the bot's default."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field

from bothost.dialogue import View
from bothost.jsonio import JsonObject
from bothost.parts import Part


@dataclass(frozen=True)
class ChatRequest:
    messages: list[JsonObject]
    """In OpenAI's chat format."""
    schema: JsonObject | None = None
    """A JSON schema that the answer should follow."""
    tools: list[JsonObject] = field(default_factory=list)
    options: JsonObject = field(default_factory=dict)
    """Such as `max_tokens` and `temperature`."""
    turn: View | None = None
    """The turn to charge the tokens to."""


@dataclass(frozen=True)
class ChatAnswer:
    text: str
    tool_calls: list[JsonObject] = field(default_factory=list)
    input_tokens: int = 0
    output_tokens: int = 0


class ChatModel(Part, ABC):
    @abstractmethod
    async def chat(
        self, request: ChatRequest, on_delta: Callable[[str], None] | None = None
    ) -> ChatAnswer:
        """Answer, passing each piece of text to `on_delta` as it arrives."""
