"""One local server that plays each platform, and refuses what that platform refuses."""

import asyncio
import hmac
import itertools
import json
import re
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace
from urllib.parse import parse_qsl

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from slack_sdk.signature import SignatureVerifier
from twilio.request_validator import RequestValidator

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


def fits(text, limit):
    """The platforms do not all say how they count, so this takes the stricter way."""
    return isinstance(text, str) and text.strip() and len(text.encode("utf-16-le")) <= 2 * limit


def distinct(items, key):
    return len({item[key] for item in items}) == len(items)


def check_telegram(body):
    """core.telegram.org/bots/api: sendMessage and InlineKeyboardButton."""
    assert "text" not in body or fits(body["text"], 4096)
    for row in body.get("reply_markup", {}).get("inline_keyboard", ()):
        assert all("url" in key or 0 < len(key["callback_data"].encode()) <= 64 for key in row)


def check_slack(body):
    """docs.slack.dev/reference/block-kit, whose limits slack_sdk.models.blocks also has."""
    assert body.keys() & {"text", "blocks", "attachments"} and len(body.get("blocks", ())) <= 50
    for block in body.get("blocks", ()):
        assert block["type"] != "section" or "fields" in block or fits(block["text"]["text"], 3000)
        keys = block["elements"] if block["type"] == "actions" else []
        assert len(keys) <= 25 and distinct(keys, "action_id")
        assert all(
            fits(key["text"]["text"], 75) and fits(key.get("value", "-"), 2000) for key in keys
        )


def check_whatsapp(body):
    """developers.facebook.com: WhatsApp's text, reply button and list messages, and user ids."""
    assert body["messaging_product"] == "whatsapp"
    assert body["to"].isdecimal() if "to" in body else re.match(r"[A-Z]{2}\.", body["recipient"])
    content = body[body["type"]]
    assert body["type"] != "text" or fits(content["body"], 4096)
    assert content.get("link", "https:").startswith("http")
    if content.get("type") == "button":
        keys = [button["reply"] for button in content["action"]["buttons"]]
        assert fits(content["body"]["text"], 1024) and 1 <= len(keys) <= 3
        assert distinct(keys, "id") and distinct(keys, "title")
        assert all(fits(key["id"], 256) and fits(key["title"], 20) for key in keys)
    elif content.get("type") == "list":
        rows = [row for section in content["action"]["sections"] for row in section["rows"]]
        assert fits(content["body"]["text"], 4096) and fits(content["action"]["button"], 20)
        assert 1 <= len(rows) <= 10 and distinct(rows, "id")
        assert all(fits(row["id"], 200) and fits(row["title"], 24) for row in rows)
        assert all(fits(row.get("description", "-"), 72) for row in rows)


def check_facebook(body):
    """developers.facebook.com: Messenger's Send API, quick replies and templates."""
    message = body["message"]
    assert body["recipient"]["id"] and body["messaging_type"]
    assert ("attachment" in message) != bool(fits(message.get("text"), 2000))
    template = message.get("attachment", {}).get("payload", {})
    if template.get("template_type") == "button":
        assert fits(template["text"], 640) and template["buttons"]
    cards, keys = template.get("elements", []), list(message.get("quick_replies", ()))
    assert len(cards) <= 10 and len(keys) <= 13
    assert all(fits(card["title"], 80) and fits(card.get("subtitle", "-"), 80) for card in cards)
    for holder in [template, *cards]:
        buttons = holder.get("buttons", [])
        assert len(buttons) <= 3
        assert all("url" in b if b["type"] == "web_url" else "payload" in b for b in buttons)
        keys += buttons
    assert all(fits(k.get("title", "-"), 20) and fits(k.get("payload", "-"), 1000) for k in keys)


def check_twilio(body):
    """twilio.com/docs/messaging/api/message-resource: errors 21602, 21603, 21604 and 21617."""
    assert body["To"] and body.keys() & {"From", "MessagingServiceSid"}
    assert fits(body["Body"], 1600) if "Body" in body else body.keys() & {"MediaUrl", "ContentSid"}


CHECKS = {
    "/bot": check_telegram,
    "/chat.postMessage": check_slack,
    "/555/messages": check_whatsapp,
    "/me/messages": check_facebook,
    "/2010-04-01/Accounts/AC1/Messages.json": check_twilio,
    "/replies": lambda body: None,
}


class Platform:
    token = TOKEN
    long_payload = LONG_PAYLOAD

    def __init__(self):
        self.calls, self.sent, self.updates = [], [], []
        self.failures = []
        """The answers to the next messages that the bot sends."""
        self.refused = []
        self.supergroups = {}
        """The new id of each Telegram group that has become one."""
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
        meta = {"verify": "word", "secret": "sign", "api_url": self.url}
        twilio = {"account_sid": "AC1", "auth_token": TOKEN, "twilio_number": "+1555"}
        return {
            "whatsapp": meta | {"access_token": TOKEN, "phone_number_id": 555},
            "facebook": meta | {"page-access-token": TOKEN},
            "twilio": twilio | {"api_url": self.url},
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
        if channel == "whatsapp":
            message = {
                "from": user,
                "id": f"wamid.{number}",
                "type": "text",
                "text": {"body": text},
            }
            return await self.meta(http, channel, self.change(messages=[message]))
        if channel == "facebook":
            event = {"sender": {"id": user}, "message": {"mid": f"m_{number}", "text": text}}
            return await self.meta(http, channel, {"entry": [{"messaging": [event]}]})
        if channel == "twilio":
            return await self.twilio(http, From=user, Body=text, MessageSid=f"SM{number}")
        body = {"sender": user, "message": text, "message_id": number}
        async with http.post("/webhooks/callback/webhook", json=body) as response:
            return response.status

    def update(self, chat, number=None, **fields):
        number = number or next(self.numbers)
        message = {"message_id": number, "chat": {"id": int(chat)}, "from": {"id": 7}, **fields}
        return {"update_id": number, "message": message}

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
        signature = SignatureVerifier(secret).generate_signature(timestamp=stamp, body=content)
        headers = {
            "Content-Type": f"application/{'x-www-form-urlencoded' if is_form else 'json'}",
            "X-Slack-Request-Timestamp": str(stamp),
            "X-Slack-Signature": signature,
        }
        async with http.post("/webhooks/slack/webhook", data=content, headers=headers) as answer:
            self.answered = await answer.text()
            return answer.status

    def change(self, number="555", **value):
        value = {"messaging_product": "whatsapp", "metadata": {"phone_number_id": number}, **value}
        return {"entry": [{"id": "1", "changes": [{"field": "messages", "value": value}]}]}

    def meta_signature(self, content, secret="sign"):
        return f"sha256={hmac.digest(secret.encode(), content, 'sha256').hex()}"

    async def meta(self, http, channel, body, secret="sign"):
        content = json.dumps(body).encode()
        headers = {"X-Hub-Signature-256": self.meta_signature(content, secret)}
        async with http.post(f"/webhooks/{channel}/webhook", data=content, headers=headers) as got:
            return got.status

    async def twilio(self, http, called=None, headers=None, token=TOKEN, **form):
        """`called` is the address that Twilio knows the bot by."""
        path = "/webhooks/twilio/webhook"
        form = {"To": "+1555", "SmsStatus": "received", "MessageSid": f"MM{time.time()}", **form}
        headers = {"Host": "bot.example"} if headers is None else headers
        signature = RequestValidator(token).compute_signature(
            called or f"https://bot.example{path}", form
        )
        headers["X-Twilio-Signature"] = signature
        async with http.post(path, data=form, headers=headers) as answer:
            self.answered = answer.content_type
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
        text, is_form = await request.text(), request.content_type.endswith("urlencoded")
        body = dict(parse_qsl(text)) if is_form else json.loads(text or "null")
        call = SimpleNamespace(method=method, body=body, request=request, at=time.monotonic())
        self.calls.append(call)
        if self.is_down:
            return web.Response(status=502, text="<html>Bad gateway</html>")
        if request.path.startswith("/bot") and not request.path.startswith(f"/bot{TOKEN}/"):
            return web.json_response({"ok": False, "description": "Unauthorized"}, status=401)
        if method.endswith(".png"):
            return web.Response(body=b"picture", content_type="image/png")
        if method == "media1":
            return web.json_response({"url": f"{self.url}/a.png"})
        if new_id := self.supergroups.get((body or {}).get("chat_id")):  # see ResponseParameters
            return web.json_response({"parameters": {"migrate_to_chat_id": new_id}}, status=400)
        result = {"getMe": {"username": "The_bot"}, "getFile": {"file_path": "a/b.png"}}.get(method)
        if method == "getUpdates":
            self.updates[:] = [u for u in self.updates if u["update_id"] >= body.get("offset", 0)]
            await self.until(lambda: self.updates or self.called(method)[-1] is not call)
            if self.called(method)[-1] is not call:
                return web.json_response({"ok": False, "description": "Conflict"}, status=409)
            result = self.updates[: body.get("limit", 100)]
        elif method.startswith(("send", "chat.", "replies", "messages", "Messages")):
            try:
                next(CHECKS[path] for path in CHECKS if request.path.startswith(path))(body)
            except (AssertionError, KeyError):
                self.refused.append(body)
                return web.json_response({"ok": False, "error": {"code": 100}}, status=400)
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
    assert platform.refused == []
