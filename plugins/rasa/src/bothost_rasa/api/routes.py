"""Rasa's HTTP API: its errors, and the routes that are about the model."""

import asyncio
import logging
from collections.abc import Iterable
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

from aiohttp import web

from bothost import Bot
from bothost.channel import Api, json_response, read_object
from bothost.documents import read_yaml
from bothost.errors import Refusal
from bothost.jsonio import JsonObject
from bothost.messages import check_text
from bothost_channels.requests import text_field
from bothost_rasa.api.dialogues import Dialogues
from bothost_rasa.api.models import Models
from bothost_rasa.api.training import Training
from bothost_rasa.api.yaml_out import yaml_response

_REASONS = {401: "NotAuthenticated", 403: "NotAuthorized", 500: "ConversationError"}
_LEFT_OUT = {
    ("POST", "/model/test/stories"): "Run 'bothost test' in the bot's folder.",
    ("POST", "/model/test/intents"): "Run 'bothost test' in the bot's folder.",
    ("DELETE", "/model"): "It always has a model. Replace that with PUT /model.",
}

logger = logging.getLogger("bothost")


class RasaApi(Api):
    open_paths = frozenset({"/version", "/openapi.json"})

    async def start(self) -> None:
        self._bot = self.context.bot
        self._models = Models(self._bot)
        self._training = Training(self._bot)
        self._own_version = version("bothost")

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        return [
            web.get("/version", self._version),
            web.get("/openapi.json", _openapi),
            web.get("/status", self._status),
            web.get("/domain", self._domain),
            web.put("/model", self._replace_model),
            web.post("/model/train", self._train),
            web.post("/model/parse", self._parse),
            *Dialogues(bot).routes(),
            *(web.route(method, path, self._explain_absence) for method, path in _LEFT_OUT),
        ]

    def refuse(self, refusal: Refusal) -> web.Response:
        phrase = HTTPStatus(refusal.status).phrase.replace(" ", "")
        return self._failure(refusal.status, _REASONS.get(refusal.status, phrase), str(refusal))

    async def _version(self, request: web.Request) -> web.Response:
        rasa = self._bot.model.tracker.wire_version  # its clients choose their behaviour by it
        versions = {"version": rasa, "minimum_compatible_version": rasa}
        return json_response({**versions, "bothost_version": self._own_version})

    async def _status(self, request: web.Request) -> web.Response:
        model = self._bot.model
        file = model.path and model.path.name
        return json_response(
            {
                "model_file": file,
                "model_id": model.id,
                "num_active_training_jobs": self._training.jobs,
            }
        )

    async def _domain(self, request: web.Request) -> web.Response:
        domain = self._bot.model.tracker.describe_domain()
        if request.headers.get("Accept", "").endswith(("yml", "yaml")):
            return await yaml_response(domain, "application/x-yaml")
        return json_response(domain)

    async def _replace_model(self, request: web.Request) -> web.Response:
        body = await read_object(request)
        for key in ("model_server", "remote_storage"):
            if body.get(key):
                raise Refusal(f"bothost does not support '{key}'. Give a local 'model_file'.")
        await self._models.replace(text_field(body, "model_file"))
        return web.Response(status=204)

    async def _train(self, request: web.Request) -> web.Response:
        return await self._training.handle(request)

    async def _parse(self, request: web.Request) -> web.Response:
        if "emulation_mode" in request.query:
            raise Refusal("bothost does not support 'emulation_mode'. Leave it out.")
        text = text_field(await read_object(request), "text")
        check_text(text)
        try:
            return json_response(await self._bot.model.parse(text))
        except Exception:
            logger.exception("A text could not be parsed")
            return self._failure(500, "ParsingError", "The text could not be parsed. See the log.")

    async def _explain_absence(self, request: web.Request) -> web.Response:
        advice = _LEFT_OUT[request.method, request.path]
        return self._failure(501, "NotImplemented", f"A bothost server does not do this. {advice}")

    def _failure(self, status: int, reason: str, message: str) -> web.Response:
        rasa = self._bot.model.tracker.wire_version
        body = {"version": rasa, "status": "failure", "message": message, "reason": reason}
        return json_response({**body, "details": {}, "help": None, "code": status}, status)


async def _openapi(request: web.Request) -> web.Response:
    return json_response(await asyncio.to_thread(_read_openapi))


@cache
def _read_openapi() -> JsonObject:
    return read_yaml(Path(__file__).with_name("openapi.yml"), "openapi.yml")
