"""Rasa's callback channel: messages come as on the REST channel, and replies go to a URL."""

from collections.abc import Iterable

from aiohttp import web

from bothost import Reply
from bothost.jsonio import JsonObject
from bothost.targets import Target
from bothost.webhooks import ApiCall, WebhookChannel
from bothost_channels.rest import items, read_message


class CallbackChannel(WebhookChannel):
    settings: Target
    refuses_floods = True
    trusts_payloads = True

    def prepare(self) -> None:
        self._url = self.settings.full_url()
        self._ssl = self.settings.ssl_context(self.context.root)

    async def webhook(self, request: web.Request) -> web.Response:
        await self.receive(await read_message(request, self))
        return web.Response(text="success")

    def render(self, recipient: str, reply: Reply, metadata: JsonObject) -> Iterable[ApiCall]:
        return map(ApiCall, items(reply, recipient))

    async def send(self, call: ApiCall, key: str) -> None:
        headers = {"Idempotency-Key": key, **self.settings.headers}
        response = await self.context.client.request(
            "POST", self._url, json=call.body, headers=headers, ssl=self._ssl
        )
        response.check()
