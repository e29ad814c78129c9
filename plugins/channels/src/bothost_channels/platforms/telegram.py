"""Telegram's Bot API, by webhook or by polling."""

import asyncio
import hmac
import logging
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from aiohttp import web
from pydantic import Field

from bothost import Bot, BotError, Reply, Settings
from bothost.channel import read_json
from bothost.errors import Refusal, Unauthorized
from bothost.jsonio import JsonObject
from bothost.targets import Address
from bothost_channels.platforms import telegram_wire as wire
from bothost_channels.platforms.calls import CALL_SECONDS, Outage, Pace, Rejected, call
from bothost_channels.platforms.channel import Letter, PlatformChannel, Post
from bothost_channels.platforms.queues import persist

LONG_POLL_SECONDS = 25
SECONDS_BETWEEN_POLLS = 0.05
START_SECONDS = 5.0
MESSAGES_A_SECOND = 30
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


class TelegramChannel(PlatformChannel):
    settings: TelegramSettings

    def prepare(self) -> None:
        # Made from the token, so that every process knows it with nothing to configure.
        derived = hmac.digest(self.settings.access_token.encode(), b"webhook", "sha256").hex()
        self._secret = self.settings.secret_token or derived
        self._username = self.settings.verify and self.settings.verify.removeprefix("@")
        self._is_registered = False
        self._overall = Pace(self.context.connections.workers / MESSAGES_A_SECOND)
        self._chats, self._groups = Pace(1.0, burst=3), Pace(3.2, burst=2)

    async def start(self) -> None:
        await super().start()
        try:
            async with asyncio.timeout(START_SECONDS):
                await self._register()
        except Rejected as rejection:
            raise BotError(f"Telegram refuses the bot's settings: {rejection}") from None
        except Outage as outage:
            if outage.status == 401:
                raise BotError("Telegram does not know this 'access_token'.") from None
        except TimeoutError:
            pass  # as after an outage, `listen` tries again

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        return super().routes(bot) if self.settings.webhook_url else ()

    async def listen(self, bot: Bot) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(super().listen(bot))
            if not self._is_registered:
                await self._until_it_works(self._register)
            while not self.settings.webhook_url:
                await self._until_it_works(partial(persist, self._poll))
                await asyncio.sleep(SECONDS_BETWEEN_POLLS)

    async def webhook(self, request: web.Request) -> web.Response:
        given = request.headers.get("X-Telegram-Bot-Api-Secret-Token", "")
        if not hmac.compare_digest(given.encode(errors="replace"), self._secret.encode()):
            raise Unauthorized("The X-Telegram-Bot-Api-Secret-Token header is missing or wrong.")
        await self._take(await read_json(request))
        return web.Response(text="success")

    def posts(self, conversation_id: str, reply: Reply, metadata: JsonObject) -> Iterable[Post]:
        is_number = conversation_id.removeprefix("-").isdecimal()
        address: JsonObject = {"chat_id": int(conversation_id) if is_number else conversation_id}
        if topic := metadata.get("message_thread_id"):
            address["message_thread_id"] = topic
        return wire.posts(reply, address)

    async def send(self, post: Post, key: str) -> None:
        if not post.method:
            raise Rejected("A custom payload needs a field that Telegram knows, such as 'text'.")
        chat = str(post.body["chat_id"])
        await (self._groups if chat.startswith("-") else self._chats).wait(chat)
        await self._overall.wait()
        await self._call(post.method, post.body)

    async def download(self, picture: str) -> bytes:
        file = await self._call("getFile", {"file_id": picture})
        answer = await call(self.context.http, "GET", self._url("file/", file.get("file_path")))
        answer.check()
        return answer.content

    async def _register(self) -> None:
        username = (await self._call("getMe", {})).get("username") or ""
        if self._username and self._username.lower() != username.lower():
            raise Rejected(f"'verify' says {self._username}, but the token is {username}'s.")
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
        async with self.context.bot.store.lock(f"{self.name} polling"):
            while updates := await self._call("getUpdates", asking, LONG_POLL_SECONDS):
                for update in updates:
                    try:
                        await persist(partial(self._take, update))
                    except Refusal as refusal:
                        logger.error("%s skips an update: %s", self.name, refusal)
                # This acknowledges them, now that they are stored.
                asking["offset"] = updates[-1]["update_id"] + 1

    async def _take(self, body: Any) -> None:
        update = wire.read_update(body)
        if press := update.callback_query:
            self.context.bot.spawn(self._stop_spinner(press.id))
        if (letter := wire.letter_in(update, self._username)) is None:
            return
        chat = letter.conversation_id
        if press and letter.text.startswith(wire.STAND_IN):
            payload = await self.newest(chat, partial(wire.payload_behind, letter.text))
            letter.text = payload or letter.text
        # Polled updates are stored one after another, so none may wait for its turn.
        may_linger = bool(self.settings.webhook_url)
        await self.receive(letter, may_linger)
        # As in Rasa, a restart is followed by the command with which Telegram opens a chat.
        if letter.text == "/restart" and "start" in self.context.bot.model.context.domain.intents:
            start = Letter(chat, f"{letter.message_id} start", "/start", letter.metadata)
            await self.receive(start, may_linger)

    async def _stop_spinner(self, press_id: str) -> None:
        with suppress(Outage, Rejected):  # it stops by itself after a while
            await self._call("answerCallbackQuery", {"callback_query_id": press_id})

    async def _until_it_works(self, attempt: Callable[[], Awaitable[None]]) -> None:
        tries = 0
        while True:
            try:
                return await attempt()
            except (Outage, Rejected) as error:
                if not tries:
                    logger.error("%s gets no messages, and keeps trying: %s", self.name, error)
                outage = error if isinstance(error, Outage) else Outage(str(error))
                await asyncio.sleep(outage.delay(tries))
                tries += 1

    async def _call(self, method: str, body: JsonObject, wait: float = 0.0) -> Any:
        url = self._url("", method)
        answer = await call(self.context.http, "POST", url, CALL_SECONDS + wait, body=body)
        said = answer.json()
        if asked := (said.get("parameters") or {}).get("retry_after"):
            answer = answer._replace(retry_after=float(asked))
        answer.check(str(said.get("description", "")).replace(self.settings.access_token, "***"))
        if not said.get("ok"):
            raise Outage("the answer is not Telegram's")
        return said.get("result")

    def _url(self, area: str, path: str) -> str:
        return f"{self.settings.api_url.rstrip('/')}/{area}bot{self.settings.access_token}/{path}"
