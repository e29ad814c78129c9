"""Rasa's Socket.IO channel."""

import asyncio
import logging
import uuid
from collections.abc import Iterable
from typing import Any

import engineio  # type: ignore[import-untyped]
import socketio  # type: ignore[import-untyped]
from aiohttp import web
from pydantic import Field, field_validator

from bothost import Bot, BotError, Incoming, Reply, Settings
from bothost.channel import MAX_BODY_BYTES, health
from bothost.errors import Refusal, Unauthorized
from bothost.jsonio import JsonObject, dumps, loads_untrusted
from bothost.messages import check_id
from bothost.sign_in import Visitor
from bothost.tokens import Verifier
from bothost_channels.live.channel import RoomChannel
from bothost_channels.live.connections import MAX_UNREAD_BYTES, Connection
from bothost_channels.live.relay import WorkerRelay
from bothost_channels.live.socketio_wire import check_payload, is_valid, read_data, utterances
from bothost_channels.requests import id_field, object_field, text_field
from bothost_channels.streams import Relay
from bothost_channels.visitors import socket_token

MAX_UNREAD_PACKETS = 50_000
OLD_CLIENT = (
    "This client speaks Engine.IO 3 (socket.io-client 1 or 2), and the server speaks Engine.IO 4. "
    "Use socket.io-client 3 or later, or python-socketio 5."
)

logger = logging.getLogger("bothost")
_engine_logger = logging.getLogger("engineio.server")
# What the library logs, with a traceback, for a packet of an unknown type.
_engine_logger.addFilter(lambda record: record.msg != "Unknown receive error")


class SocketIoSettings(Settings):
    user_message_evt: str = "user_uttered"
    bot_message_evt: str = "bot_uttered"
    namespace: str | None = Field(default=None, pattern="^/[^,?]*$")
    session_persistence: bool = False
    socketio_path: str | None = Field(default=None, pattern="^[^{}]*$")
    jwt_key: str | None = Field(default=None, min_length=1, repr=False)
    jwt_method: str = "HS256"
    metadata_key: str = "metadata"

    @field_validator("session_persistence", mode="before")
    @classmethod
    def _read_placeholder(cls, given: object) -> object:
        """Rasa's documentation shows `true/false`, and Rasa takes that text as true."""
        return True if given == "true/false" else given


class _Client(Connection):
    def __init__(self, sid: str, visitor: Visitor, socket: Any, namespace: str, bot: Bot) -> None:
        super().__init__(sid, visitor)
        self._socket = socket
        self._bot = bot
        self._event_header = f"{socketio.packet.EVENT}{'' if namespace == '/' else namespace + ','}"
        self._unread = 0

    def send(self, frame: bytes) -> None:
        # Straight to the queue: the library's `emit` starts a task for each packet, with no limit.
        queue, data = self._socket.queue, self._event_header + frame.decode()
        if queue.empty():
            self._unread = 0
        if self._unread > MAX_UNREAD_BYTES:
            self._bot.spawn(self._socket.close(wait=False, abort=True))
            self.close()
        else:
            self._unread += len(frame)
            queue.put_nowait(engineio.packet.Packet(engineio.packet.MESSAGE, data))

    def close(self) -> None:
        _end_transport(self._socket)


def _end_transport(socket: Any) -> None:
    """Clients connect again after this, which they do not after a Socket.IO disconnect."""
    socket.queue.put_nowait(None)


class _Server(socketio.AsyncServer):  # type: ignore[misc]
    async def _handle_eio_message(self, eio_sid: str, data: Any) -> None:
        """Hang up on a malformed packet, as Socket.IO's own server does. The library raises."""
        socket = self.eio.sockets.get(eio_sid)
        if socket and socket.queue.qsize() > MAX_UNREAD_PACKETS:  # such as acknowledgements
            await socket.close(wait=False, abort=True)
        elif is_valid(data):
            await super()._handle_eio_message(eio_sid, data)
        elif socket:
            _end_transport(socket)


class _WholeBody:
    """A request for the library, which takes a body's first chunk for the whole of it."""

    def __init__(self, request: web.Request) -> None:
        self._request = request
        self.content = self

    async def read(self, length: int) -> bytes:
        return await self._request.read()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._request, name)


class SocketIoChannel(RoomChannel):
    settings: SocketIoSettings
    trusts_payloads = True

    def prepare(self) -> None:
        super().prepare()
        self._verifier = None
        if "jwt_key" in self.settings.model_fields_set:
            if self.requires_sign_in:
                raise BotError("'sign_in' already requires a token. Remove 'jwt_key'.")
            key, method = self.settings.jwt_key or "", self.settings.jwt_method
            self._verifier = Verifier(key, method, ("'jwt_key'", "'jwt_method'"))
        self._namespace = self.settings.namespace or "/"
        self._clients: dict[str, _Client] = {}
        self._logged: set[str] = set()
        self._workers: WorkerRelay | None = None
        self._server = _Server(
            async_mode="aiohttp",
            cors_allowed_origins=[],  # the host's list applies
            max_http_buffer_size=MAX_BODY_BYTES,
            namespaces=[self._namespace],
            logger=logging.getLogger("socketio.server"),
            engineio_logger=_engine_logger,
        )
        for event, handler in (
            ("connect", self._connect),
            ("disconnect", self._disconnect),
            ("session_request", self._request_session),
            (self.settings.user_message_evt, self._receive),
        ):
            self._server.on(event, handler, self._namespace)

    async def start(self) -> None:
        await super().start()
        if self.context.connections.workers > 1:
            self._workers = WorkerRelay()
            self._server.eio.generate_id = self._workers.new_session_id
            await self._workers.start(self._serve_forwarded)

    async def stop(self) -> None:
        if self._workers:
            await self._workers.stop()

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        path = (self.settings.socketio_path or "").strip("/") or "socket.io"
        for slash in ("", "/"):
            yield web.get(f"/webhooks/{self.name}{slash}", health)
            yield web.get(f"/{path}{slash}", self._serve, allow_head=False)
            yield web.post(f"/{path}{slash}", self._serve)

    def frames(self, room: str, reply: Reply) -> list[Any]:
        return [[self.settings.bot_message_evt, data] for data in utterances(reply)]

    async def hang_up(self) -> None:
        await super().hang_up()
        for socket in self._server.eio.sockets.values():
            _end_transport(socket)  # some have no client yet
        await self._server.shutdown()

    def refuse(self, refusal: Refusal) -> web.StreamResponse:
        """Browsers' clients hide the answer's body, so the owner is told each reason once."""
        if str(refusal) not in self._logged:
            self._logged.add(str(refusal))
            logger.warning("A Socket.IO client was refused. %s", refusal)
        return super().refuse(refusal)

    async def _serve_forwarded(self, request: web.Request) -> web.StreamResponse:
        try:
            return await self._serve(request)
        except Refusal as refusal:
            return self.refuse(refusal)

    async def _serve(self, request: web.Request) -> web.StreamResponse:
        if request.query.get("EIO") in ("2", "3"):
            raise Refusal(OLD_CLIENT)
        is_websocket = request.query.get("transport") == "websocket"
        if is_websocket and not web.WebSocketResponse().can_prepare(request):
            raise Refusal(
                "This is no WebSocket request. Have the proxy pass Upgrade and Connection."
            )
        if self._workers and (holder := self._workers.other_holder(request)):
            return await self._workers.forward(request, holder)
        if "sid" not in request.query:
            self.rooms.check_space(len(self._server.eio.sockets))
        if request.method == "POST":
            check_payload(await request.read())
        try:
            response: web.StreamResponse = await self._server.handle_request(
                _WholeBody(request) if request.method == "POST" else request
            )
        except (ValueError, RecursionError):  # a WebSocket frame that is no Engine.IO packet
            if request.transport:
                request.transport.close()
            raise Refusal("A packet was malformed.") from None
        return response

    async def _connect(self, sid: str, environ: JsonObject, auth: Any) -> None:
        server = self._server
        socket = server.eio.sockets[server.manager.eio_sid_from_sid(sid, self._namespace)]
        try:
            visitor = self._visitor(environ["aiohttp.request"], auth)
            client = _Client(sid, visitor, socket, self._namespace, self.context.bot)
            self.rooms.add(client)
        except Refusal as refusal:
            raise socketio.exceptions.ConnectionRefusedError(str(refusal)) from None
        self._clients[sid] = client

    def _visitor(self, request: web.Request, auth: Any) -> Visitor:
        given = auth.get("token") if isinstance(auth, dict) else None
        token = given if isinstance(given, str) else socket_token(request)
        if not self._verifier:
            return self.identify(token)
        if not token:
            raise Unauthorized("A token is needed. Connect with auth: {token: ...}.")
        self._verifier.verify(token)  # as in Rasa, it admits to any session and names nobody
        return self.identify(None)

    async def _disconnect(self, sid: str, reason: str) -> None:
        await asyncio.sleep(0)  # the tasks of its last messages have yet to start
        if client := self._clients.pop(sid, None):
            self.rooms.remove(client)

    async def _request_session(self, sid: str, data: Any = None, *ignored: Any) -> None:
        client = self._clients[sid]
        try:
            fresh = self.name if client.visitor.claims else uuid.uuid4().hex
            session = id_field(read_data(data), "session_id") or fresh
            check_id(session, "session id")
            if self.settings.session_persistence:
                self.rooms.join(client, client.visitor.conversation_id(session))
            client.send(dumps(["session_confirm", session]))
        except Refusal as refusal:
            client.send(dumps(["bot_error", self.refused(refusal)]))

    async def _receive(self, sid: str, data: Any = None, *ignored: Any) -> JsonObject:
        """Return the acknowledgement, for a client that asked for one."""
        client = self._clients[sid]
        try:
            body = read_data(data)
            message = self._incoming(client, body)
            self.admit(client, message.conversation_id)
        except Refusal as refusal:
            client.send(dumps(["bot_error", refused := self.refused(refusal)]))
            return refused
        return await self.run(self._converse(message, body.get("stream") is True), client)

    def _incoming(self, client: _Client, body: JsonObject) -> Incoming:
        visitor = client.visitor
        session: str | None = self.name if visitor.claims else client.user
        if self.settings.session_persistence:
            session = id_field(body, "session_id")
        if not session:
            raise Refusal("'session_id' is missing. Get one with the event session_request.")
        if isinstance(text := body.get(key := self.settings.metadata_key), str):
            body[key] = loads_untrusted(text)
        text, metadata = text_field(body, "message"), object_field(body, key)
        room, message_id = visitor.conversation_id(session), id_field(body, "message_id")
        return Incoming(room, text, self.name, metadata, message_id, claims=visitor.claims)

    async def _converse(self, message: Incoming, stream: bool) -> JsonObject:
        room, about = message.conversation_id, {"message_id": message.message_id}
        relay = Relay(
            lambda reply: self.say(room, *self.frames(room, reply)),
            lambda text: self.say(room, ["bot_delta", {"text": text, **about}]),
        )
        try:
            await relay.take_turn(self.context.bot, message, stream)
        except Refusal as refusal:
            self.say(room, ["bot_error", failed := self.refused(refusal) | about])
            return failed
        if stream:
            self.say(room, ["bot_done", about])
        return {"status": 200, **about}
