"""Rasa's Socket.IO channel, as base classes."""

import inspect
import json
import uuid
from collections.abc import Iterable
from typing import Any

from sanic import Blueprint
from socketio import AsyncServer  # type: ignore[import-untyped]

from bothost.errors import Refusal
from bothost.jsonio import JsonObject
from bothost_rasa.provided.channels import (
    InputChannel,
    OnNewMessage,
    OutputChannel,
    UserMessage,
    decode_bearer_token,
    logger,
    paragraphs,
)
from bothost_rasa.provided.rest import health


class SocketBlueprint(Blueprint):
    def __init__(self, sio: AsyncServer, socketio_path: str, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.ctx.sio, self.ctx.socketio_path = sio, socketio_path

    def register(self, app: Any, options: Any) -> None:
        self.ctx.sio.attach(app, self.ctx.socketio_path)
        super().register(app, options)  # type: ignore[no-untyped-call]


class SocketIOOutput(OutputChannel):
    def __init__(self, sio: AsyncServer, bot_message_evt: str) -> None:
        self.sio, self.bot_message_evt = sio, bot_message_evt

    @classmethod
    def name(cls) -> str:
        return "socketio"

    async def _send_message(self, socket_id: str, response: Any) -> None:
        await self.sio.emit(self.bot_message_evt, response, room=socket_id)

    async def send_text_message(self, recipient_id: str, text: str, **kwargs: Any) -> None:
        for paragraph in paragraphs(text):
            await self._send_message(recipient_id, {"text": paragraph})

    async def send_image_url(self, recipient_id: str, image: str, **kwargs: Any) -> None:
        picture = {"type": "image", "payload": {"src": image}}
        await self._send_message(recipient_id, {"attachment": picture})

    async def send_attachment(self, recipient_id: str, attachment: Any, **kwargs: Any) -> None:
        await self._send_message(recipient_id, {"attachment": attachment})

    async def send_custom_json(self, recipient_id: str, json_message: Any, **kwargs: Any) -> None:
        await self.sio.emit(self.bot_message_evt, **{"room": recipient_id, **json_message})

    async def send_text_with_buttons(
        self, recipient_id: str, text: str, buttons: list[JsonObject], **kwargs: Any
    ) -> None:
        *first, last = paragraphs(text)
        for paragraph in first:
            await self._send_message(recipient_id, {"text": paragraph, "quick_replies": []})
        choices = [
            {"content_type": "text", "title": button["title"], "payload": button["payload"]}
            for button in buttons
        ]
        await self._send_message(recipient_id, {"text": last, "quick_replies": choices})

    async def send_elements(
        self, recipient_id: str, elements: Iterable[JsonObject], **kwargs: Any
    ) -> None:
        for element in elements:
            card = {"template_type": "generic", "elements": element}
            template = {"type": "template", "payload": card}
            await self._send_message(recipient_id, {"attachment": template})


class SocketIOInput(InputChannel):
    def __init__(
        self,
        user_message_evt: str = "user_uttered",
        bot_message_evt: str = "bot_uttered",
        namespace: str | None = None,
        session_persistence: bool = False,
        socketio_path: str = "/socket.io",
        jwt_key: str | None = None,
        jwt_method: str = "HS256",
        metadata_key: str = "metadata",
    ) -> None:
        self.user_message_evt, self.bot_message_evt = user_message_evt, bot_message_evt
        self.namespace, self.socketio_path = namespace, socketio_path
        self.session_persistence, self.metadata_key = session_persistence, metadata_key
        self.jwt_key, self.jwt_algorithm = jwt_key, jwt_method
        self.sio: Any = None

    @classmethod
    def name(cls) -> str:
        return "socketio"

    @classmethod
    def from_credentials(cls, credentials: Any) -> InputChannel:
        # By position, since a subclass may have renamed the parameters.
        _, *parameters = inspect.signature(SocketIOInput.__init__).parameters.values()
        return cls(*((credentials or {}).get(p.name, p.default) for p in parameters))

    def get_output_channel(self) -> OutputChannel | None:
        return SocketIOOutput(self.sio, self.bot_message_evt) if self.sio else None

    def blueprint(self, on_new_message: OnNewMessage) -> Blueprint:
        # The host checks the origin.
        sio = self.sio = AsyncServer(async_mode="sanic", cors_allowed_origins=[])

        async def connect(sid: str, environ: JsonObject, auth: Any) -> bool:
            if not self.jwt_key:
                return True
            token = auth.get("token") if isinstance(auth, dict) else None
            return bool(decode_bearer_token(token, self.jwt_key, self.jwt_algorithm))

        async def open_session(sid: str, data: JsonObject | None = None) -> None:
            session = (data or {}).get("session_id") or uuid.uuid4().hex
            if self.session_persistence:
                await sio.enter_room(sid, session)
            await sio.emit("session_confirm", session, room=sid)

        async def receive(sid: str, data: JsonObject) -> None:
            if not (sender := data.get("session_id") if self.session_persistence else sid):
                logger.warning("A message has no session_id. Send 'session_request' first.")
                return
            given = data.get(self.metadata_key)
            metadata = json.loads(given) if isinstance(given, str) else given
            output = SocketIOOutput(sio, self.bot_message_evt)
            message = UserMessage(data.get("message"), output, sender, metadata=metadata)
            message.input_channel = self.name()
            try:
                await on_new_message(message)
            except Refusal as refusal:
                logger.warning("A message on %s was refused: %s", self.name(), refusal)

        sio.on("connect", connect, self.namespace)
        sio.on("session_request", open_session, self.namespace)
        sio.on(self.user_message_evt, receive, self.namespace)
        routes = SocketBlueprint(sio, self.socketio_path, "socketio_webhook")
        routes.add_route(health, "/")
        return routes
