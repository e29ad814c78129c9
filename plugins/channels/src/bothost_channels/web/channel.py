"""The routes that the web chat's page calls."""

import re
from collections.abc import Iterable

from aiohttp import web

from bothost import Bot, Channel, Incoming, Reply
from bothost.channel import json_response, read_object
from bothost.errors import Refusal
from bothost.jsonio import JsonObject
from bothost.messages import check_text
from bothost_channels.live.connections import BufferedConnection
from bothost_channels.live.rooms import Rooms
from bothost_channels.requests import id_field, text_field
from bothost_channels.streams import EventStream, Relay, refusal_fields
from bothost_channels.visitors import web_visitor
from bothost_channels.web.page import STATIC, WebSettings, page_routes
from bothost_channels.web.transcript import shown, transcript

BASE = "/webhooks/web"
HISTORY_EVENTS = 1_000
_SHOWN_REFUSALS = {413: "message_too_long", 429: "busy", 503: "internal_error"}
"""The page shows these to the visitor. The others are a programmer's mistakes."""
_PICTURE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")


class _TurnStream(EventStream):
    def fail(self, refusal: Refusal) -> None:
        self.send({"type": "error", **refusal_fields(refusal)})


class WebChannel(Channel):
    """A visitor's token names the conversation, in any process."""

    settings: WebSettings
    holds_sockets = True
    # Modules are fetched with an Origin, which is not the Host behind some proxies.
    open_paths = frozenset(f"{BASE}/{path.name}" for path in STATIC.glob("*.js"))

    def prepare(self) -> None:
        self._rooms = Rooms()
        self._takes_pictures = self.settings.pictures
        if self._takes_pictures is None:
            self._takes_pictures = bool(self.context.connections.services.get("models"))

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        yield from page_routes(BASE, self._config)
        yield web.post(f"{BASE}/messages", self._take_turn)
        yield web.get(f"{BASE}/messages", self._history)
        yield web.get(f"{BASE}/news", self._news, allow_head=False)

    async def deliver(self, conversation_id: str, replies: list[Reply]) -> None:
        """The page reads them from the log, as it does those that it was away for."""
        self._rooms.send(conversation_id, [{"type": "changed"}])

    async def hang_up(self) -> None:
        self._rooms.close()

    def _config(self) -> JsonObject:
        """What the settings leave open comes from the model that is being served."""
        blueprint = self.context.bot.model.context.blueprint
        defaults = {
            "title": re.sub("[-_]", " ", blueprint.name).capitalize(),
            "name": blueprint.name,
            "language": blueprint.language,
            "welcome": blueprint.welcome,
            "suggestions": blueprint.suggestions,
            "pictures": self._takes_pictures,
        }
        return defaults | self.settings.model_dump(exclude_none=True)

    async def _take_turn(self, request: web.Request) -> web.StreamResponse:
        conversation_id, visitor = web_visitor(self, request)
        body = await read_object(request)
        text, message_id = text_field(body, "text"), id_field(body, "id")
        stream = _TurnStream(request)
        relay = Relay(
            lambda reply: stream.send({"type": "reply", "reply": shown(reply)}),
            lambda text: stream.send({"type": "delta", "text": text}),
        )

        async def answer() -> None:
            try:
                metadata = self._metadata(body)
                message = Incoming(
                    conversation_id, text, self.name, metadata, message_id, claims=visitor.claims
                )
                await relay.take_turn(self.context.bot, message)
            except Refusal as refusal:
                if key := _SHOWN_REFUSALS.get(refusal.status):
                    refusal.args = (self.context.bot.model.context.language.message(key),)
                raise
            stream.send({"type": "done"})

        return await stream.run(answer())

    def _metadata(self, body: JsonObject) -> JsonObject:
        metadata: JsonObject = {}
        if body.get("label") is not None:
            check_text(label := text_field(body, "label"))
            metadata["label"] = label
        if body.get("image") is not None:
            if not self._takes_pictures:
                raise Refusal("This bot takes no pictures.")
            if not _PICTURE.fullmatch(image := text_field(body, "image")):
                raise Refusal("'image' should be the data: address of a PNG, JPEG, GIF or WebP.")
            metadata["images"] = [image]
        return metadata

    async def _history(self, request: web.Request) -> web.Response:
        conversation_id, _ = web_visitor(self, request)
        since = request.query.get("since", "0")
        if not re.fullmatch("[0-9]{1,15}", since):
            raise Refusal("'since' should be the version from an earlier answer.")
        async with self.context.bot.conversation(conversation_id) as turn:
            version = turn.version if turn.channel in (None, self.name) else 0
            known = int(since) if int(since) <= version else 0  # else it has been deleted
            start = max(known, version - HISTORY_EVENTS)
            messages = transcript(await turn.events(start) if version else [], self.name)
        response = json_response({"since": start, "version": version, "messages": messages})
        response.headers["Cache-Control"] = "no-store"
        return response

    async def _news(self, request: web.Request) -> web.StreamResponse:
        conversation_id, visitor = web_visitor(self, request)
        outbox = BufferedConnection(conversation_id, request, visitor)
        with self._rooms.holding(outbox):
            self._rooms.join(outbox, conversation_id)
            outbox.send(b'{"type":"changed"}')
            return await outbox.stream_events(lambda: b'{"type":"ping"}')
