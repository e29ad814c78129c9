"""Rasa's HTTP API."""

import logging
from collections.abc import Iterable
from http import HTTPStatus
from importlib.metadata import version

from aiohttp import web

from bothost import Bot
from bothost.channel import Api, json_response, read_object
from bothost.dialogue import ActionFailed
from bothost.errors import Refusal
from bothost.messages import check_text
from bothost_channels.requests import choice_parameter, text_field

RASA_VERSION = "3.6.21"
"""The Rasa whose API this is. Its clients choose their behaviour by the number."""

_REASONS = {401: "NotAuthenticated", 403: "NotAuthorized"}

logger = logging.getLogger("bothost")


class RasaApi(Api):
    open_paths = frozenset({"/version"})

    def routes(self, bot: Bot) -> Iterable[web.AbstractRouteDef]:
        self._bot = bot
        self._versions = {
            "version": RASA_VERSION,
            "minimum_compatible_version": RASA_VERSION,
            "bothost_version": version("bothost"),
        }
        return [
            web.get("/version", self._version),
            web.get("/status", self._status),
            web.post("/model/parse", self._parse),
            web.get("/conversations/{id:.+}/tracker", self._tracker),
        ]

    def refuse(self, refusal: Refusal) -> web.Response:
        phrase = HTTPStatus(refusal.status).phrase.replace(" ", "")
        return _failure(refusal.status, _REASONS.get(refusal.status, phrase), str(refusal))

    async def _version(self, request: web.Request) -> web.Response:
        return json_response(self._versions)

    async def _status(self, request: web.Request) -> web.Response:
        model = self._bot.model
        return json_response(
            {"model_file": "model.zip", "model_id": model.id, "num_active_training_jobs": 0}
        )

    async def _parse(self, request: web.Request) -> web.Response:
        _refuse_parameter(request, "emulation_mode")
        text = text_field(await read_object(request), "text")
        check_text(text)
        try:
            return json_response(await self._bot.model.understanding.parse(text))
        except Exception:
            logger.exception("A text could not be parsed")
            return _failure(500, "ParsingError", "The text could not be parsed. See the log.")

    async def _tracker(self, request: web.Request) -> web.Response:
        _refuse_parameter(request, "until")
        include = choice_parameter(
            request, "include_events", "AFTER_RESTART", "ALL", "APPLIED", "NONE"
        )
        tracker = self._bot.model.tracker
        async with self._bot.conversation(request.match_info["id"]) as turn:
            # Only an unknown conversation is opened: looking must not end an expired session.
            if not turn.version:
                try:
                    await tracker.open(turn)
                except ActionFailed as failure:
                    await tracker.recover(turn, failure)
            description = await tracker.describe(turn, include)
        return json_response(description)


def _refuse_parameter(request: web.Request, name: str) -> None:
    if name in request.query:
        raise Refusal(f"bothost does not support '{name}'. Leave it out.")


def _failure(status: int, reason: str, message: str) -> web.Response:
    body = {"version": RASA_VERSION, "status": "failure", "message": message, "reason": reason}
    return json_response({**body, "details": {}, "help": None, "code": status}, status)
