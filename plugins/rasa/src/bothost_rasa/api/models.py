"""Replace the model in every process that serves the bot."""

import asyncio

from bothost import Bot, BotError
from bothost.errors import Refusal
from bothost.jsonio import JsonObject
from bothost.threads import in_thread
from bothost.turn import Model
from bothost_channels.manage.workers import family
from bothost_rasa.archives import find_model

CHANGED = "channels.model_changed"
WORKER_STARTED = "channels.worker_started"


class Models:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._changing = asyncio.Lock()
        self._put: JsonObject = {}
        """The `file` and the `id` of the last model that was put here."""
        bot.subscribers[CHANGED] = self._follow
        bot.subscribers[WORKER_STARTED] = self._tell_newcomer
        if bot.model.context.connections.workers > 1:
            bot.spawn(bot.broadcast(WORKER_STARTED, {"family": family()}))

    async def replace(self, file: str) -> None:
        """Serve another archive, whose path may be relative to the bot's folder."""
        async with self._changing:
            await self._swap(await self._open(file), file)
            await self._bot.broadcast(CHANGED, self._put)

    async def _open(self, file: str) -> Model:
        current = self._bot.model
        root, state_folder = current.context.root, current.context.state_folder
        try:
            return await in_thread(
                lambda: current.successor(
                    find_model(root / file, root, state_folder) or root / file
                )
            )
        except (BotError, ValueError) as error:
            raise Refusal(f"The previous model stays. {error}") from None

    async def _swap(self, model: Model, file: str) -> None:
        try:
            await self._bot.swap(model)
        except BotError as error:
            raise Refusal(f"The previous model stays. {error}") from None
        self._put = {"file": file, "id": model.id}

    async def _follow(self, notice: JsonObject) -> None:
        if notice.get("family", family()) != family():
            return
        async with self._changing:
            if notice["id"] != self._bot.model.id:
                await self._swap(await self._open(notice["file"]), notice["file"])

    async def _tell_newcomer(self, notice: JsonObject) -> None:
        """A worker that replaces a dead one has loaded the model that the server started with."""
        async with self._changing:
            if notice["family"] == family() and self._put.get("id") == self._bot.model.id:
                await self._bot.broadcast(CHANGED, {**self._put, **notice})
