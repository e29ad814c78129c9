"""Knowledge's part of the management API. It is loaded for every bot that has the API on."""

from collections.abc import Iterable

from aiohttp import web

from bothost import Bot
from bothost.channel import Api


class KnowledgeApi(Api):
    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        if not self.context.services("knowledge"):
            return []
        from bothost_knowledge.routes import Routes

        return Routes(bot).table()
