"""Rasa's callback channel: messages come as on the REST channel, and replies go to a URL."""

import ssl
import uuid
from collections.abc import Iterable
from pathlib import Path

from aiohttp import web
from yarl import URL

from bothost import BotError, Reply, Settings
from bothost.channel import read_object
from bothost.errors import Forbidden
from bothost.jsonio import JsonObject
from bothost_channels.platforms.calls import Address, call
from bothost_channels.platforms.channel import Letter, PlatformChannel, Post
from bothost_channels.rest import items, read_message


class BasicAuth(Settings):
    username: str
    password: str


class CallbackSettings(Settings):
    url: Address
    params: dict[str, str] = {}
    headers: dict[str, str] = {}
    basic_auth: BasicAuth | None = None
    token: str | None = None
    token_name: str = "token"
    cafile: Path | None = None


class CallbackChannel(PlatformChannel):
    settings: CallbackSettings

    def prepare(self) -> None:
        settings = self.settings
        token = {settings.token_name: settings.token} if settings.token else {}
        self._url = URL(settings.url).update_query({**settings.params, **token})
        if auth := settings.basic_auth:
            self._url = self._url.with_user(auth.username).with_password(auth.password)
        self._ssl: ssl.SSLContext | bool = True
        if settings.cafile:
            try:
                self._ssl = ssl.create_default_context(cafile=self.context.root / settings.cafile)
            except OSError as error:
                raise BotError(f"The cafile {settings.cafile} cannot be used: {error}") from error

    async def webhook(self, request: web.Request) -> web.Response:
        message = read_message(await read_object(request), self.name)
        sender = message.conversation_id
        known = await self.context.bot.store.summary(sender)
        if known and known.channel not in (None, self.name):
            raise Forbidden("This conversation belongs to another channel.")
        self.inbox.check_room(sender)
        message_id = message.message_id or uuid.uuid4().hex
        await self.receive(Letter(sender, message_id, message.text, message.metadata))
        return web.Response(text="success")

    def posts(self, conversation_id: str, reply: Reply, metadata: JsonObject) -> Iterable[Post]:
        return map(Post, items(reply, conversation_id))

    async def send(self, post: Post) -> None:
        headers = {"Idempotency-Key": post.key, **self.settings.headers}
        answer = await call(
            self.context.http, "POST", self._url, json=post.body, headers=headers, ssl=self._ssl
        )
        answer.check()
