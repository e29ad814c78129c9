"""One local server that plays Telegram, Slack and the receiver of callbacks."""

import asyncio
import hmac
import itertools
import json
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bothost import outbox as public_outbox
from bothost._runtime import outbox
from bothost.testing import open_bot
from bothost.testing.contracts.base import SAMPLE_BOT
from bothost_channels.platforms import telegram, throttle

TOKEN = "123:SECRET-token"
LONG_PAYLOAD = '/order{"drink": "' + "very " * 20 + 'hot tea"}'
RESPONSES = f"""responses:
  utter_menu:
  - text: Which?
    buttons:
    - {{title: Tea, payload: '{LONG_PAYLOAD}'}}
    - {{title: Hi, payload: /greet}}
    - {{title: Site, url: "https://shop.example/"}}
"""
BOT = (
    SAMPLE_BOT.replace("responses:\n", RESPONSES)
    .replace("[greet, order]", "[greet, order, menu]")
    .replace("rules:\n", "rules:\n- {rule: menu, steps: [{intent: menu}, {action: utter_menu}]}\n")
    .replace("stories:\n- story:", "- rule:")
)


class Platform:
    token = TOKEN
    long_payload = LONG_PAYLOAD

    def __init__(self):
        self.calls, self.sent, self.updates = [], [], []
        self.failures = []
        """The answers to the next messages that the bot sends."""
        self.is_down = False
        self.busy = asyncio.Lock()
        """While a test holds it, the messages that arrive get no answer."""
        self.numbers = itertools.count(1)

    async def __aenter__(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self.answer)
        self._server = TestServer(app, host="127.0.0.1", handler_cancellation=True)
        await self._server.start_server(access_log=None)
        self.url = str(self._server.make_url("")).rstrip("/")
        return self

    async def __aexit__(self, *exception):
        await self._server.close()

    def settings(self, channel):
        return {
            "callback": {"url": f"{self.url}/replies", "token": TOKEN},
            "slack": {"slack_token": TOKEN, "slack_signing_secret": "sign", "api_url": self.url},
            "telegram": {
                "access_token": TOKEN,
                "verify": "the_bot",
                "webhook_url": "https://bot.example/webhooks/telegram/webhook",
                "api_url": self.url,
            },
        }[channel]

    def files(self, channel, **settings):
        credentials = json.dumps({channel: self.settings(channel) | settings})
        return {"bot.yml": BOT, "credentials.yml": credentials}

    @asynccontextmanager
    async def bot(self, channel, store=None, **settings):
        async with (
            open_bot(self.files(channel, **settings), store=store) as bot,
            bot.serve(enable_api=True) as url,
            aiohttp.ClientSession(url) as bot.http,
        ):
            yield bot

    async def say(self, http, channel, user, text, number=None):
        """Send a user's text as the platform would, and return the status."""
        number = number or next(self.numbers)
        if channel == "telegram":
            return await self.telegram(http, self.update(user, number, text=text))
        if channel == "slack":
            text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
            return await self.slack(http, self.event(user, f"{number}.0", text=text))
        body = {"sender": user, "message": text, "message_id": number}
        async with http.post("/webhooks/callback/webhook", json=body) as response:
            return response.status

    def update(self, chat, number=None, **fields):
        message = {"message_id": 1, "chat": {"id": int(chat)}, "from": {"id": 7}, **fields}
        return {"update_id": number or next(self.numbers), "message": message}

    async def telegram(self, http, update, secret=None):
        secret = self.called("setWebhook")[-1].body["secret_token"] if secret is None else secret
        headers = {"X-Telegram-Bot-Api-Secret-Token": secret}
        async with http.post("/webhooks/telegram/webhook", json=update, headers=headers) as answer:
            return answer.status

    def event(self, user, ts, **fields):
        event = {"type": "message", "user": user, "channel": f"D{user}", "channel_type": "im"}
        event |= {"ts": ts, **fields}
        return {"type": "event_callback", "event": event, "authorizations": [{"user_id": "UBOT"}]}

    async def slack(self, http, body, secret="sign", age=0):
        is_form, stamp = isinstance(body, str), int(time.time() - age)
        content = body if is_form else json.dumps(body)
        signature = hmac.new(secret.encode(), f"v0:{stamp}:{content}".encode(), "sha256")
        headers = {
            "Content-Type": f"application/{'x-www-form-urlencoded' if is_form else 'json'}",
            "X-Slack-Request-Timestamp": str(stamp),
            "X-Slack-Signature": f"v0={signature.hexdigest()}",
        }
        async with http.post("/webhooks/slack/webhook", data=content, headers=headers) as answer:
            self.answered = await answer.text()
            return answer.status

    def called(self, method):
        return [call for call in self.calls if call.method == method]

    async def until(self, condition):
        async with asyncio.timeout(10):
            while not condition():  # noqa: ASYNC110
                await asyncio.sleep(0.005)

    async def bodies(self, count):
        await self.until(lambda: len(self.sent) >= count)
        return [call.body for call in self.sent]

    async def texts(self, count):
        return [body.get("text") for body in await self.bodies(count)]

    async def answer(self, request):
        method = request.path.rpartition("/")[2]
        body = await request.json() if request.body_exists else None
        call = SimpleNamespace(method=method, body=body, request=request, at=time.monotonic())
        self.calls.append(call)
        if self.is_down:
            return web.Response(status=502, text="<html>Bad gateway</html>")
        if request.path.startswith("/bot") and not request.path.startswith(f"/bot{TOKEN}/"):
            return web.json_response({"ok": False, "description": "Unauthorized"}, status=401)
        if method.endswith(".png"):
            return web.Response(body=b"picture", content_type="image/png")
        result = {"getMe": {"username": "The_bot"}, "getFile": {"file_path": "a/b.png"}}.get(method)
        if method == "getUpdates":
            self.updates[:] = [u for u in self.updates if u["update_id"] >= body.get("offset", 0)]
            await self.until(lambda: self.updates or self.called(method)[-1] is not call)
            if self.called(method)[-1] is not call:
                return web.json_response({"ok": False, "description": "Conflict"}, status=409)
            result = self.updates
        elif method.startswith(("send", "chat.", "replies")):
            if self.failures:
                return self.failures.pop(0)
            self.sent.append(call)
            async with self.busy:
                pass
        return web.json_response({"ok": True, "result": result})


@pytest.fixture(autouse=True)
def hurry(monkeypatch, request):
    monkeypatch.setattr(outbox, "FIRST_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(telegram, "FIRST_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(public_outbox, "BUSY_SECONDS", 0.02)
    monkeypatch.setattr(outbox, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(outbox, "LEASE_SECONDS", 0.05)
    if "paced" not in request.node.name:
        monkeypatch.setattr(throttle.Throttle, "wait", lambda *arguments: asyncio.sleep(0))


@pytest.fixture
def new_platform():
    return Platform


@pytest.fixture
async def platform():
    async with Platform() as platform:
        yield platform
