"""The web chat's channel: its routes, and word to open pages of what is new."""

import re
from collections.abc import Iterable
from functools import partial

from aiohttp import web

from bothost import Bot, Channel, Reply, Turn, downloads
from bothost.jsonio import JsonObject
from bothost_channels.live.connections import BufferedConnection
from bothost_channels.live.rooms import Rooms
from bothost_channels.visitors import web_visitor
from bothost_channels.web.allowance import Allowance
from bothost_channels.web.files import MAX_MEGABYTES, upload
from bothost_channels.web.history import read_history
from bothost_channels.web.page import FILES, WebSettings, labels_in, page_routes
from bothost_channels.web.ratings import rate
from bothost_channels.web.turns import take_turn

BASE = "/webhooks/web"
_CHANGED = "web changed"


class WebChannel(Channel):
    """A visitor's token names the conversation, in any process."""

    settings: WebSettings
    holds_sockets = True
    # Modules are fetched with an Origin, which is not the Host behind some proxies.
    open_paths = frozenset(f"{BASE}/{name}" for name in FILES)

    def prepare(self) -> None:
        self._rooms = Rooms()
        has_models = bool(self.context.connections.services.get("models"))
        pictures = self.settings.pictures
        self._takes_pictures = has_models if pictures is None else pictures

    async def start(self) -> None:
        self.context.bot.observers.append(self._observe)
        self.context.bot.subscribers[_CHANGED] = lambda notice: self.deliver(notice["id"], [])

    async def stop(self) -> None:
        self.context.bot.observers.remove(self._observe)

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        allowance = Allowance(self.settings.anonymous_megabytes_per_day)
        yield from page_routes(BASE, self._config)
        yield web.post(
            f"{BASE}/messages", partial(take_turn, self, self._takes_pictures, allowance)
        )
        yield web.get(f"{BASE}/messages", partial(read_history, self))
        yield web.get(f"{BASE}/news", self._news, allow_head=False)
        yield web.post(f"{BASE}/files", partial(upload, self, allowance))
        yield downloads.route(f"{BASE}/files", self.context)
        if self.settings.ratings:
            yield web.post(f"{BASE}/ratings", partial(rate, self))

    async def deliver(self, conversation_id: str, replies: list[Reply]) -> None:
        """The page reads them from the log, as it does those that it was away for."""
        self._rooms.send(conversation_id, [{"type": "changed"}])

    async def hang_up(self) -> None:
        self._rooms.close()

    def _observe(self, turn: Turn) -> None:
        """The visitor's other tabs and devices may be with any process."""

        async def announce() -> None:
            await bot.broadcast(_CHANGED, {"id": await bot.external_id(turn.conversation_id)})

        bot = self.context.bot
        if turn.channel == self.name and not (turn.is_pushed and turn.replies):
            bot.spawn(announce())

    def _config(self) -> JsonObject:
        """What the settings leave open comes from the model that is being served."""
        context = self.context.bot.model.context
        blueprint, given = context.blueprint, self.settings.model_dump(exclude_none=True)
        defaults = {
            "title": re.sub("[-_]", " ", blueprint.name).capitalize(),
            "name": blueprint.name,
            "language": blueprint.language,
            "welcome": blueprint.welcome,
            "suggestions": blueprint.suggestions,
            "pictures": self._takes_pictures,
            "max_files": blueprint.max_files,
            "max_file_megabytes": MAX_MEGABYTES,
        }
        return defaults | given | {"labels": labels_in(context.language) | given["labels"]}

    async def _news(self, request: web.Request) -> web.StreamResponse:
        conversation_id, visitor = web_visitor(self, request)
        outbox = BufferedConnection(conversation_id, request, visitor)
        with self._rooms.holding(outbox):
            self._rooms.join(outbox, conversation_id)
            outbox.send(b'{"type":"changed"}')
            return await outbox.stream_events(lambda: b'{"type":"ping"}')
