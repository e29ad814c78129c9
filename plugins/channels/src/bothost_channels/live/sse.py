"""COTA's messages as server-sent events, with one POST for each message of the user."""

from collections.abc import Iterable
from contextlib import suppress

from aiohttp import web

from bothost import Bot
from bothost.channel import json_response, read_object
from bothost.errors import Overloaded, Refusal
from bothost.jsonio import JsonObject, dumps
from bothost.sign_in import Visitor, name_of
from bothost_channels.live.connections import BufferedConnection
from bothost_channels.live.cota import CotaChannel, control, failure, required_id
from bothost_channels.streams import refusal_fields
from bothost_channels.visitors import socket_token


class SseChannel(CotaChannel):
    """A POST may reach a process that does not hold its sender's stream, so joins are published."""

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        yield web.get("/sse", self._stream, allow_head=False)
        yield web.post("/sse/message", self._post)

    def refuse(self, refusal: Refusal) -> web.StreamResponse:
        return json_response(failure(None, refusal_fields(refusal)), refusal.status)

    def apply(self, notice: JsonObject) -> None:
        if "user" not in notice:
            return super().apply(notice)
        move = self.rooms.join if notice["inside"] else self.rooms.leave
        for stream in self.rooms.of_user(notice["user"]):
            with suppress(Overloaded):  # past the limits, a POST still gets its own answer
                move(stream, notice["room"])
        return None

    async def _stream(self, request: web.Request) -> web.StreamResponse:
        visitor = self.identify(socket_token(request))
        user = required_id(dict(request.query), "sender_id", visitor)
        outbox = BufferedConnection(user, request, visitor)
        with self.rooms.holding(outbox):
            outbox.send(dumps(control("login", sender_id=name_of(user))))
            return await outbox.stream_events(lambda: dumps(control("ping")))

    async def _post(self, request: web.Request) -> web.Response:
        visitor, body = self.identify(socket_token(request)), await read_object(request)
        try:
            answer = await self._act(body, visitor)
        except Refusal as refusal:
            answer = failure(body.get("type"), self.refused(refusal))
        return json_response(answer, answer.get("status", 200))

    async def _act(self, body: JsonObject, visitor: Visitor) -> JsonObject:
        if (kind := body.get("type")) == "ping":
            return control("pong")
        self.rooms.check_running()
        user, room = (required_id(body, key, visitor) for key in ("sender_id", "session_id"))
        self.publish({"user": user, "room": room, "inside": kind != "leave"})
        if kind == "join":
            return control("join_confirm", **self.presence("joined", room, user))
        if kind == "leave":
            self.presence("left", room, user)
            return control("leave_confirm", session_id=name_of(room))
        return await self.run(self.converse(self.read(body, user, visitor)))
