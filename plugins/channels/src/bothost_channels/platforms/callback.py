"""Rasa's callback channel: messages come as on the REST channel, and replies go to a URL."""

import uuid
from collections.abc import Iterable

from aiohttp import web

from bothost import Reply
from bothost.channel import read_object
from bothost.jsonio import JsonObject
from bothost.messages import check_owner
from bothost.targets import Target
from bothost_channels.platforms.calls import call
from bothost_channels.platforms.channel import Letter, PlatformChannel, Post
from bothost_channels.rest import items, read_message


class CallbackChannel(PlatformChannel):
    settings: Target

    def prepare(self) -> None:
        self._url = self.settings.full_url()
        self._ssl = self.settings.ssl_context(self.context.root)

    async def webhook(self, request: web.Request) -> web.Response:
        message = read_message(await read_object(request), self.name)
        sender = message.conversation_id
        self.inbox.check_room(sender)
        message_id = message.message_id or uuid.uuid4().hex
        await self.receive(Letter(sender, message_id, message.text, message.metadata))
        return web.Response(text="success")

    async def check_sender(self, conversation_id: str) -> None:
        known = await self.context.bot.store.summary(conversation_id)
        check_owner(known.channel if known else None, self.name)

    def posts(self, conversation_id: str, reply: Reply, metadata: JsonObject) -> Iterable[Post]:
        return map(Post, items(reply, conversation_id))

    async def send(self, post: Post, key: str) -> None:
        headers = {"Idempotency-Key": key, **self.settings.headers}
        answer = await call(
            self.context.http, "POST", self._url, body=post.body, headers=headers, ssl=self._ssl
        )
        answer.check()
