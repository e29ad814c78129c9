"""Telegram's Bot API, by webhook or by polling."""

import asyncio
import hmac
import itertools
import logging
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from aiohttp import web
from pydantic import Field

from bothost import Bot, BotError, Incoming, Reply, Settings
from bothost.channel import read_json
from bothost.client import HttpError, backoff
from bothost.errors import Refusal, Unauthorized
from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.masking import Mask
from bothost.outbox import Rejected, retry_while_busy
from bothost.targets import Address
from bothost.webhooks import MAX_IMAGE_BYTES, ApiCall, WebhookChannel
from bothost_channels.platforms import telegram_wire as wire
from bothost_channels.platforms.buttons import pressed_payload
from bothost_channels.platforms.throttle import Throttle
from bothost_channels.requests import convert

CALL_SECONDS = 30
LONG_POLL_SECONDS = 25
FIRST_RETRY_SECONDS = 1.0
SECONDS_BETWEEN_POLLS = 0.05
START_SECONDS = 5.0
MESSAGES_A_SECOND = 30
UPDATES_AT_ONCE = 25
"""Few enough that the largest fit the client's limit on an answer."""
UPDATES = ["message", "edited_message", "callback_query"]

logger = logging.getLogger("bothost")


class TelegramSettings(Settings):
    access_token: str = Field(pattern=r"^[A-Za-z0-9_:-]+$")
    verify: str | None = None
    """The bot's username, to be sure that the token is that bot's."""
    webhook_url: Address | None = None
    """Without one, the bot polls."""
    secret_token: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_-]{1,256}$")
    api_url: Address = "https://api.telegram.org"


class TelegramChannel(WebhookChannel):
    settings: TelegramSettings
    authenticates = True

    def prepare(self) -> None:
        # Made from the token, so that every process knows it with nothing to configure.
        derived = hmac.digest(self.settings.access_token.encode(), b"webhook", "sha256").hex()
        self._secret = self.settings.secret_token or derived
        self._username = self.settings.verify and self.settings.verify.removeprefix("@")
        self._is_registered = False
        self._overall = Throttle(self.context.connections.workers / MESSAGES_A_SECOND)
        self._chats, self._groups = Throttle(1.0, burst=3), Throttle(3.2, burst=2)

    async def start(self) -> None:
        try:
            async with asyncio.timeout(START_SECONDS):
                await self._register()
        except TimeoutError:
            pass  # as after any temporary failure, `listen` tries again
        except HttpError as error:
            if error.status == 401:
                raise BotError("Telegram does not know this 'access_token'.") from None
            if not error.temporary:
                raise BotError(f"Telegram refuses the bot's settings: {error}") from None

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        return super().routes(bot) if self.settings.webhook_url else ()

    async def listen(self, bot: Bot) -> None:
        if not self._is_registered:
            await self._until_it_works(self._register)
        while not self.settings.webhook_url:
            await self._until_it_works(partial(retry_while_busy, self._poll))
            await asyncio.sleep(SECONDS_BETWEEN_POLLS)

    async def webhook(self, request: web.Request) -> web.Response:
        given = request.headers.get("X-Telegram-Bot-Api-Secret-Token", "")
        if not hmac.compare_digest(given.encode(errors="replace"), self._secret.encode()):
            raise Unauthorized("The X-Telegram-Bot-Api-Secret-Token header is missing or wrong.")
        await self._take(await read_json(request))
        return web.Response(text="success")

    def render(self, recipient: str, reply: Reply, metadata: JsonObject) -> Iterable[ApiCall]:
        is_number = recipient.removeprefix("-").isdecimal()
        address: JsonObject = {"chat_id": int(recipient) if is_number else recipient}
        if topic := metadata.get("message_thread_id"):
            address["message_thread_id"] = topic
        return wire.render(reply, address)

    async def send(self, call: ApiCall, key: str) -> None:
        if not call.method:
            raise Rejected("A custom payload needs a field that Telegram knows, such as 'text'.")
        chat = str(call.body["chat_id"])
        await (self._groups if chat.startswith("-") else self._chats).wait(chat)
        await self._overall.wait()
        await self._call(call.method, call.body)

    async def download(self, reference: str) -> bytes:
        file = await self._call("getFile", {"file_id": reference})
        url = self._url("file/", file.get("file_path"))
        response = await self.context.client.request("GET", url, max_bytes=MAX_IMAGE_BYTES)
        return response.check().content

    async def _register(self) -> None:
        username = (await self._call("getMe", {})).get("username") or ""
        if self._username and self._username.lower() != username.lower():
            raise BotError(f"'verify' says {self._username}, but the token is {username}'s.")
        self._username = username
        if url := self.settings.webhook_url:
            hook = {"url": url, "secret_token": self._secret, "allowed_updates": UPDATES}
            await self._call("setWebhook", hook)
        else:
            await self._call("deleteWebhook", {})
        self._is_registered = True

    async def _poll(self) -> None:
        """Until none come. The lock is then taken anew, since a store may have lost it."""
        asking: JsonObject = {"timeout": LONG_POLL_SECONDS, "allowed_updates": UPDATES}
        asking["limit"] = UPDATES_AT_ONCE
        async with self.context.bot.store.lock(f"{self.name} polling"):
            while updates := await self._call("getUpdates", asking, LONG_POLL_SECONDS):
                for update in updates:
                    try:
                        await retry_while_busy(partial(self._take, update))
                    except Refusal as refusal:
                        logger.error("%s skips an update: %s", self.name, refusal)
                # This acknowledges them, now that they are stored.
                asking["offset"] = updates[-1]["update_id"] + 1

    async def _take(self, body: Any) -> None:
        update = convert(body, wire.Update, "Telegram")
        if press := update.callback_query:
            self.context.bot.spawn(self._stop_spinner(press.id))
        message, images = wire.read_message(update, self._username, self.name)
        if message is None:
            return
        if press:
            payload = await pressed_payload(self, message.conversation_id, message.text)
            message = replace(message, text=payload)
        elif edited := update.edited_message:
            last = await self._last_version(message, edited.message_id)
            if last and last["text"] == message.text:
                return  # Telegram also reports a reaction or a link's preview as an edit
            previous = last["message_id"] if last else ""
            id = wire.version_id(edited.message_id, message.text, previous)
            message = replace(message, message_id=id)
        # Polled updates are stored one after another, so none may wait for its turn.
        wait = bool(self.settings.webhook_url)
        await self.receive(message, images, wait=wait)
        # As in Rasa, a restart is followed by the command with which Telegram opens a chat.
        if message.text == "/restart" and "start" in self.context.bot.model.context.domain.intents:
            start = replace(message, text="/start", message_id=f"start {message.message_id}")
            await self.receive(start, wait=wait)

    async def _last_version(self, edit: Incoming, number: int) -> Event | None:
        def find(event: Event) -> Event | None:
            id = str(event.get("message_id"))
            # Logs from 0.1 have the update's number, so only the text tells which message it was.
            is_same = id.isdecimal() and event.get("text") == edit.text
            return event if is_same or id.startswith(f"{number} ") else None

        return await self.find_last(await self.context.bot.resolve(edit.conversation_id), find)

    async def _stop_spinner(self, press_id: str) -> None:
        with suppress(HttpError):  # it stops by itself after a while
            await self._call("answerCallbackQuery", {"callback_query_id": press_id})

    async def _until_it_works(self, attempt: Callable[[], Awaitable[None]]) -> None:
        for tries in itertools.count():
            try:
                await attempt()
                break
            except HttpError as error:
                if not tries:
                    logger.error("%s gets no messages, and keeps trying: %s", self.name, error)
                await asyncio.sleep(max(error.retry_after, backoff(tries, FIRST_RETRY_SECONDS)))

    async def _call(self, method: str, body: JsonObject, wait: float = 0.0) -> Any:
        response = await self.context.client.request(
            "POST", self._url("", method), json=body, seconds=CALL_SECONDS + wait
        )
        try:
            if not (answer := response.check().json(wire.Result)).ok:
                raise response.error(f"answered: {response.text}")
            return answer.result
        except HttpError as error:
            # The group has become a supergroup, under a new id.
            new_id = wire.parameter(response.content, b"migrate_to_chat_id")
            if new_id and new_id != body.get("chat_id"):
                return await self._call(method, {**body, "chat_id": new_id})
            cause = Mask([self.settings.access_token, self._secret]).text(str(error))
            asked = wire.parameter(response.content, b"retry_after") or error.retry_after
            raise HttpError(cause, error.temporary, error.status, asked) from None

    def _url(self, area: str, path: str) -> str:
        return f"{self.settings.api_url.rstrip('/')}/{area}bot{self.settings.access_token}/{path}"
