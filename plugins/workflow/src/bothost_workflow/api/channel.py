"""The `fastgpt` channel. Every bot has it by default, so it loads no more without a workflow."""

from collections.abc import Iterable

from aiohttp import web

from bothost import Bot, Channel
from bothost.channel import json_response
from bothost.errors import Refusal
from bothost_channels.openai import OpenAiSettings
from bothost_workflow.names import error_body, workflows_in


class FastGptChannel(Channel):
    settings: OpenAiSettings

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        if not workflows_in(self.context.blueprint):
            return []
        from bothost_workflow.api.chats import Chats

        return Chats(bot, self.name, self.settings.key).routes()

    def refuse(self, refusal: Refusal) -> web.StreamResponse:
        return json_response(error_body(refusal), refusal.status)
