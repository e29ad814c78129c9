"""OpenAI's chat completions format: the request, the answer, and the answer's growing text."""

import time
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from bothost import Reply
from bothost.errors import Refusal
from bothost.events import Event
from bothost.jsonio import JsonObject, dumps
from bothost.services.chat import USAGE
from bothost_channels.requests import object_field

DONE = "[DONE]"
BETWEEN_REPLIES = "\n\n"
BROKEN_OFF = " […]"
"""Ends streamed text that its reply did not go on with, as this format cannot take it back."""
SPEAKERS = ("user", "assistant")
_ROLES = ("system", "developer", "user", "assistant", "tool", "function")


class ChatMessage(Struct):
    role: str
    text: str
    images: list[str]
    """Addresses, which may be `data:` ones."""


@dataclass(frozen=True)
class Question:
    """A chat completions request."""

    earlier: list[ChatMessage]
    last: ChatMessage
    stream: bool
    include_usage: bool

    @classmethod
    def read(cls, body: JsonObject) -> "Question":
        messages = body.get("messages")
        if not isinstance(messages, list) or not messages:
            raise Refusal("'messages' should be a list with at least one message.")
        *earlier, last = map(_said, messages)
        if last.role != "user":
            raise Refusal("The last of the 'messages' should be the user's.")
        if not isinstance(stream := body.get("stream"), bool | None):
            raise Refusal("'stream' should be true or false.")
        include_usage = object_field(body, "stream_options").get("include_usage")
        return cls(earlier, last, bool(stream), bool(include_usage))


def _said(message: Any) -> ChatMessage:
    if not isinstance(message, dict) or message.get("role") not in _ROLES:
        raise Refusal(f"Each message should be an object whose 'role' is one of {_ROLES}.")
    content = message.get("content") or ""
    if isinstance(content, str):
        return ChatMessage(message["role"], content, [])
    texts, images = [], []
    for part in content if isinstance(content, list) else [None]:
        match part:
            case {"text": str(text)}:
                texts.append(text)
            case {"image_url": {"url": str(url)}} | {"image_url": str(url)}:
                images.append(url)
            case _:
                raise Refusal("A message's 'content' should be text, or text and image_url parts.")
    return ChatMessage(message["role"], "\n".join(texts), images)


@dataclass(frozen=True)
class Completion:
    """Shapes the answer to one request."""

    model: str
    id: str = field(default_factory=lambda: f"chatcmpl-{uuid.uuid4().hex}")
    created: int = field(default_factory=lambda: int(time.time()))

    def whole(self, content: Any, usage: JsonObject) -> JsonObject:
        message = {"role": "assistant", "content": content}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return {**vars(self), "object": "chat.completion", "choices": [choice], "usage": usage}

    def chunk(self, delta: JsonObject, finish_reason: str | None = None) -> JsonObject:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return {**vars(self), "object": "chat.completion.chunk", "choices": [choice]}

    def usage_chunk(self, usage: JsonObject) -> JsonObject:
        return {**self.chunk({}), "choices": [], "usage": usage}


def usage_in(events: Iterable[Event]) -> JsonObject:
    """The tokens that a turn's models used."""
    calls = [event for event in events if event["event"] == USAGE]
    asked, given = (sum(call[key] for call in calls) for key in ("input_tokens", "output_tokens"))
    return {"prompt_tokens": asked, "completion_tokens": given, "total_tokens": asked + given}


def error_body(refusal: Refusal) -> JsonObject:
    kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
    return {"error": {"message": str(refusal), "type": kind, "param": None, "code": None}}


def reply_text(reply: Reply) -> str:
    """A reply as Markdown, since this format has no buttons or cards."""
    parts = [str(reply.text or "").strip()]
    parts += [f"{e.get('title', '')}: {e.get('subtitle', '')}" for e in reply.elements or ()]
    parts.append("\n".join(f"- {button.get('title')}" for button in buttons_of(reply)))
    if reply.image:
        parts.append(f"![](<{reply.image}>)")
    for other in filter(None, (reply.attachment, reply.custom)):
        parts.append(other if isinstance(other, str) else f"```json\n{dumps(other).decode()}\n```")
    return BETWEEN_REPLIES.join(filter(None, parts))


def buttons_of(reply: Reply) -> list[JsonObject]:
    on_cards = [button for card in reply.elements or () for button in card.get("buttons") or ()]
    return [*(reply.buttons or ()), *(reply.quick_replies or ()), *on_cards]


class TextListener:
    """A `Listener` that makes one growing text of a turn's deltas and replies."""

    def __init__(self, emit: Callable[[str], None]) -> None:
        self._emit = emit
        self._pieces: list[str] = []
        self._draft: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def delta(self, text: str) -> None:
        if self._draft or (text := text.lstrip()):
            self._add(text, continues=bool(self._draft))
            self._draft.append(text)

    def reply(self, reply: Reply) -> None:
        """Add what has not been streamed. One action may stream several replies in a row."""
        text, draft = reply_text(reply), "".join(self._draft)
        if text and draft.startswith(text):
            rest = draft.removeprefix(text).lstrip()
            self._draft = [rest] if rest else []
        elif text:
            continues = bool(draft) and text.startswith(draft)
            if draft and not text.startswith(draft.rstrip()):
                self._add(BROKEN_OFF, continues=True)
            self._add(text[len(draft) :] if continues else text, continues)
            self._draft = []

    def _add(self, text: str, continues: bool) -> None:
        if self._pieces and not continues:
            text = BETWEEN_REPLIES + text
        self._pieces.append(text)
        self._emit(text)
