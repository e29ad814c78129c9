"""COTA's messages over a WebSocket."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress

from aiohttp import WSCloseCode, WSMsgType, web

from bothost import Bot
from bothost.channel import MAX_BODY_BYTES
from bothost.errors import Refusal
from bothost.jsonio import JsonObject, dumps, loads_untrusted
from bothost.messages import MAX_ID_LENGTH
from bothost.sign_in import name_of
from bothost_channels.live.connections import PING_SECONDS, BufferedConnection
from bothost_channels.live.cota import CotaChannel, control, failure, required_id
from bothost_channels.visitors import socket_token

NO_SENDER_ID = 4001


class WebSocketChannel(CotaChannel):
    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        yield web.get("/websocket", self._connect, allow_head=False)

    async def _connect(self, request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse(
            heartbeat=PING_SECONDS, max_msg_size=MAX_BODY_BYTES, compress=False
        )
        visitor, sender = self.identify(socket_token(request)), request.query.get("sender_id", "")
        outbox = BufferedConnection(visitor.conversation_id(sender), request, visitor)
        with self.rooms.holding(outbox):
            await socket.prepare(request)
            if not 0 < len(sender) <= MAX_ID_LENGTH:
                reason = f"Add ?sender_id= with 1 to {MAX_ID_LENGTH} characters."
                await socket.close(code=NO_SENDER_ID, message=reason.encode())
                return socket
            outbox.send(dumps(control("login", sender_id=sender)))
            writer = asyncio.create_task(_write(outbox, socket))
            try:
                async for frame in socket:
                    if frame.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                        self._receive(outbox, frame.data)
            finally:
                outbox.close()
                for room in outbox.rooms:
                    self.presence("left", room, outbox.user)
            await writer
        return socket

    def _receive(self, outbox: BufferedConnection, content: str | bytes) -> None:
        body: JsonObject = {}
        try:
            if not isinstance(decoded := loads_untrusted(content), dict):
                raise Refusal("A frame should be a JSON object.")
            answer = self._act(outbox, body := decoded)
        except Refusal as refusal:
            answer = failure(
                body.get("type"), self.refused(refusal), message_id=body.get("message_id")
            )
        if answer:
            outbox.send(dumps(answer))

    def _act(self, outbox: BufferedConnection, body: JsonObject) -> JsonObject | None:
        visitor = outbox.visitor
        match body.get("type"):
            case "ping":
                return control("pong")
            case "join":
                self.rooms.join(outbox, room := required_id(body, "session_id", visitor))
                return control("join_confirm", **self.presence("joined", room, outbox.user))
            case "leave":
                self.rooms.leave(outbox, room := required_id(body, "session_id", visitor))
                self.presence("left", room, outbox.user)
                return control("leave_confirm", session_id=name_of(room))
        said = self.read(body, outbox.user, visitor)
        self.admit(outbox, said.room)
        self.run(self.converse(said), outbox)
        return None


async def _write(outbox: BufferedConnection, socket: web.WebSocketResponse) -> None:
    with suppress(ConnectionError):
        while frames := await outbox.take():
            for frame in frames:
                await socket.send_frame(frame, WSMsgType.TEXT)
        await socket.close(code=WSCloseCode.GOING_AWAY)
