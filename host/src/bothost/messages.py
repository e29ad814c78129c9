"""What travels through a turn: the incoming message, its understanding, and the replies."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, Protocol

from bothost.errors import Refusal, TooLarge
from bothost.events import REPLY_PARTS, Event
from bothost.jsonio import JsonObject, dumps
from bothost.training_data import Example

MAX_TEXT_LENGTH = 20_000
MAX_ID_LENGTH = 255
MAX_METADATA_BYTES = 100_000
ESCAPED = "escaped"
"""In a reply's metadata: its strings with their values escaped for the channel, by `text_key`."""


def check_id(value: str, what: str = "conversation id") -> None:
    if not 0 < len(value) <= MAX_ID_LENGTH or "\0" in value:
        raise Refusal(f"The {what} should have 1 to {MAX_ID_LENGTH} characters, and no NUL.")


def check_text(text: str) -> None:
    if len(text) > MAX_TEXT_LENGTH:
        raise TooLarge(f"The message is longer than {MAX_TEXT_LENGTH:,} characters.")


def _check_metadata(metadata: JsonObject) -> None:
    if isinstance(images := metadata.get("images"), list):
        metadata = {**metadata, "images": ["" if isinstance(i, str) else i for i in images]}
    if len(dumps(metadata)) > MAX_METADATA_BYTES:
        raise TooLarge(f"The metadata is larger than {MAX_METADATA_BYTES:,} bytes, images aside.")


@dataclass(frozen=True, slots=True)
class Incoming:
    """A user's message, as a channel hands it to the bot."""

    conversation_id: str
    text: str
    channel: str
    metadata: JsonObject = field(default_factory=dict)
    message_id: str | None = None
    """If given, the same id sent again gets the first answer and runs nothing."""
    parse_data: JsonObject | None = None
    """An understanding to use in place of the bot's own."""
    claims: JsonObject = field(default_factory=dict)
    """What the channel has verified about the user. No client may supply them."""

    def __post_init__(self) -> None:
        check_id(self.conversation_id)
        if self.conversation_id in (".", ".."):
            raise Refusal(
                "The conversation id cannot be '.' or '..', which clients drop from URLs."
            )
        check_text(self.text)
        if self.metadata:
            _check_metadata(self.metadata)
        object.__setattr__(self, "text", self.text.strip())
        if self.message_id is not None:
            check_id(self.message_id, "message id")


@dataclass(slots=True)
class Message:
    """A text on its way through the components, each of which adds to it."""

    text: str
    intent: JsonObject = field(default_factory=lambda: {"name": None, "confidence": 0.0})
    entities: list[JsonObject] = field(default_factory=list)
    output: JsonObject = field(default_factory=dict)
    """More keys of the parse result, such as `intent_ranking`. They are stored with the message."""
    scratch: dict[str, Any] = field(default_factory=dict)
    """What components leave for later ones, such as tokens. It is not stored."""
    example: Example | None = None
    """While training, the labels of this text."""
    settled: bool = False
    """Set it when the understanding is final; the remaining components then skip the message."""
    has_secret: bool = False
    """It holds the value of a secret slot, so no remote model may see it."""
    metadata: JsonObject = field(default_factory=dict)
    """What its channel sent with it. Do not change it."""

    def parse_data(self) -> JsonObject:
        return {"text": self.text, "intent": self.intent, "entities": self.entities, **self.output}


@dataclass(frozen=True, slots=True)
class Reply:
    """One message from the bot. Each channel renders the parts in its own way."""

    text: str | None = None
    elements: list[JsonObject] | None = None
    quick_replies: list[JsonObject] | None = None
    buttons: list[JsonObject] | None = None
    attachment: Any = None
    image: str | None = None
    custom: Any = None
    metadata: JsonObject = field(default_factory=dict)

    @classmethod
    def of(cls, event: Event) -> "Reply":
        data = event.get("data") or {}
        parts = {name: data.get(name) for name in REPLY_PARTS}
        return cls(event.get("text"), **parts, metadata=event.get("metadata") or {})

    def escaped(self, text: object) -> str | None:
        """One of its strings as the author wrote it, with `Channel.escape` applied to each value.

        `None` if it is not from a response, or has since been reworded.
        """
        known = self.metadata.get(ESCAPED)
        return (
            known.get(text_key(text)) if isinstance(known, dict) and isinstance(text, str) else None
        )


def text_key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def replies_in(events: list[Event]) -> list[Reply]:
    return [Reply.of(event) for event in events if event["event"] == "bot"]


class Listener(Protocol):
    """Hears a turn as it happens. All of it is provisional until `Bot.handle` returns."""

    def reply(self, reply: Reply) -> None: ...

    def delta(self, text: str) -> None:
        """A piece of a text that is still being written. The whole follows as a reply."""
