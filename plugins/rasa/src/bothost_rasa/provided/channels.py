"""The base classes of Rasa's channels."""

import json
import logging
import uuid
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, NoReturn

import jwt
from sanic import Blueprint, Request

from bothost.jsonio import JsonObject
from bothost_rasa.provided.constants import BEARER_TOKEN_PREFIX, DEFAULT_SENDER_ID
from bothost_rasa.provided.exceptions import RasaException

logger = logging.getLogger("rasa.core.channels")


class UserMessage:
    def __init__(
        self,
        text: str | None = None,
        output_channel: "OutputChannel | None" = None,
        sender_id: object = None,
        parse_data: JsonObject | None = None,
        input_channel: str | None = None,
        message_id: object = None,
        metadata: JsonObject | None = None,
    ) -> None:
        self.text = text.strip() if isinstance(text, str) else text
        self.output_channel = (
            CollectingOutputChannel() if output_channel is None else output_channel
        )
        self.sender_id = DEFAULT_SENDER_ID if sender_id is None else str(sender_id)
        self.message_id = uuid.uuid4().hex if message_id is None else str(message_id)
        self.parse_data, self.input_channel, self.metadata = parse_data, input_channel, metadata


OnNewMessage = Callable[[UserMessage], Awaitable[Any]]


class InputChannel:
    @classmethod
    def name(cls) -> str:
        return cls.__name__

    @classmethod
    def from_credentials(cls, credentials: Any) -> "InputChannel":
        return cls()

    @classmethod
    def raise_missing_credentials_exception(cls) -> NoReturn:
        raise RasaException(f"{cls.__name__} needs settings. Add them to credentials.yml.")

    def url_prefix(self) -> str:
        return self.name()

    def blueprint(self, on_new_message: OnNewMessage) -> Blueprint:
        raise NotImplementedError(f"{type(self).__name__} has no method 'blueprint'.")

    def get_output_channel(self) -> "OutputChannel | None":
        return None

    def get_metadata(self, request: Request) -> JsonObject | None:
        return None


class OutputChannel:
    """Subclasses write `send_text_message`. What they cannot show becomes text."""

    @classmethod
    def name(cls) -> str:
        return cls.__name__

    async def send_response(self, recipient_id: str, message: JsonObject) -> None:
        """Each part is sent with the parts not yet sent, and the metadata, as keywords."""
        rest = dict(message)
        if rest.get("quick_replies"):
            parts = rest.pop("text", None), rest.pop("quick_replies")
            await self.send_quick_replies(recipient_id, *parts, **rest)
        elif rest.get("buttons"):
            parts = rest.pop("text", None), rest.pop("buttons")
            await self.send_text_with_buttons(recipient_id, *parts, **rest)
        elif rest.get("text"):
            await self.send_text_message(recipient_id, rest.pop("text"), **rest)
        senders: dict[str, Callable[..., Awaitable[None]]] = {
            "custom": self.send_custom_json,
            "image": self.send_image_url,
            "attachment": self.send_attachment,
            "elements": self.send_elements,
        }
        for key, send in senders.items():
            if rest.get(key):
                await send(recipient_id, rest.pop(key), **rest)

    async def send_text_message(self, recipient_id: str, text: str, **kwargs: Any) -> None:
        raise NotImplementedError(f"{type(self).__name__} has no method 'send_text_message'.")

    async def send_image_url(self, recipient_id: str, image: str, **kwargs: Any) -> None:
        await self.send_text_message(recipient_id, f"Image: {image}")

    async def send_attachment(self, recipient_id: str, attachment: Any, **kwargs: Any) -> None:
        await self.send_text_message(recipient_id, f"Attachment: {attachment}")

    async def send_custom_json(self, recipient_id: str, json_message: Any, **kwargs: Any) -> None:
        await self.send_text_message(recipient_id, json.dumps(json_message))

    async def send_text_with_buttons(
        self, recipient_id: str, text: str, buttons: list[JsonObject], **kwargs: Any
    ) -> None:
        await self.send_text_message(recipient_id, text)
        for number, button in enumerate(buttons, 1):
            line = f"{number}: {button.get('title', '')}"
            line += f" ({button['payload']})" if "payload" in button else ""
            if more := {k: v for k, v in button.items() if k not in ("title", "payload")}:
                line += f" - {json.dumps(more, sort_keys=True)}"
            await self.send_text_message(recipient_id, line)

    async def send_quick_replies(
        self, recipient_id: str, text: str, quick_replies: list[JsonObject], **kwargs: Any
    ) -> None:
        await self.send_text_with_buttons(recipient_id, text, quick_replies)

    async def send_elements(
        self, recipient_id: str, elements: Iterable[JsonObject], **kwargs: Any
    ) -> None:
        for element in elements:
            text = f"{element.get('title', '')} : {element.get('subtitle', '')}"
            await self.send_text_with_buttons(recipient_id, text, element.get("buttons", []))


class CollectingOutputChannel(OutputChannel):
    def __init__(self) -> None:
        self.messages: Any = []

    @classmethod
    def name(cls) -> str:
        return "collector"

    @staticmethod
    def _message(
        recipient_id: str,
        text: str | None = None,
        image: str | None = None,
        buttons: list[JsonObject] | None = None,
        attachment: Any = None,
        custom: Any = None,
    ) -> JsonObject:
        keys = "recipient_id", "text", "image", "buttons", "attachment", "custom"
        values = recipient_id, text, image, buttons, attachment, custom
        return {key: value for key, value in zip(keys, values, strict=True) if value is not None}

    def latest_output(self) -> JsonObject | None:
        return self.messages[-1] if self.messages else None

    async def _persist_message(self, message: JsonObject) -> None:
        self.messages.append(message)

    async def send_text_message(self, recipient_id: str, text: str, **kwargs: Any) -> None:
        for paragraph in paragraphs(text):
            await self._persist_message(self._message(recipient_id, text=paragraph))

    async def send_image_url(self, recipient_id: str, image: str, **kwargs: Any) -> None:
        await self._persist_message(self._message(recipient_id, image=image))

    async def send_attachment(self, recipient_id: str, attachment: Any, **kwargs: Any) -> None:
        await self._persist_message(self._message(recipient_id, attachment=attachment))

    async def send_custom_json(self, recipient_id: str, json_message: Any, **kwargs: Any) -> None:
        await self._persist_message(self._message(recipient_id, custom=json_message))

    async def send_text_with_buttons(
        self, recipient_id: str, text: str, buttons: list[JsonObject], **kwargs: Any
    ) -> None:
        await self._persist_message(self._message(recipient_id, text=text, buttons=buttons))


def paragraphs(text: str | None) -> list[str]:
    return str(text or "").strip().split("\n\n")


def decode_jwt(bearer_token: str, jwt_key: str, jwt_algorithm: str) -> JsonObject:
    return jwt.decode(bearer_token.removeprefix(BEARER_TOKEN_PREFIX), jwt_key, [jwt_algorithm])


def decode_bearer_token(bearer_token: Any, jwt_key: str, jwt_algorithm: str) -> JsonObject | None:
    try:
        return decode_jwt(str(bearer_token), jwt_key, jwt_algorithm)
    except jwt.PyJWTError as error:
        logger.warning("A token was refused: %s", error)
        return None
