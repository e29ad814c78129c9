"""Numbers, dates and the like: from a Duckling server that answered at training, or in-process."""

import asyncio
import logging
import os
import time
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec

from bothost import BotError, Component, Message
from bothost.client import HttpError
from bothost.documents import expand_variables
from bothost.graph.nodes import Files, TrainingData
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost.parts import LenientSettings
from bothost_nlu.entities.found import add_entities
from bothost_nlu.entities.values.reader import DIMENSIONS, ValueReader
from bothost_nlu.entities.values.vocabulary import Vocabulary, compile_vocabulary

SERVER_ZONE = "America/Los_Angeles"
"""Where a Duckling server reckons times, unless it is told a zone."""

logger = logging.getLogger(__name__)


class DucklingSettings(LenientSettings):
    url: str | None = None
    dimensions: list[str] | None = None
    locale: str | None = None
    timezone: str | None = None
    timeout: float = 3


class DucklingEntityExtractor(Component):
    settings: DucklingSettings
    expands = frozenset({"url"})
    gives = frozenset({"entities"})

    def prepare(self) -> None:
        url = os.environ.get("RASA_DUCKLING_HTTP_URL") or expand_variables(
            self.settings.url, self.where
        )
        self._url = f"{url.rstrip('/')}/parse" if url else None
        self._locale = self.settings.locale or self.context.blueprint.language
        self._server_answers: bool | None = None
        # A bot that was written for a server gets the same times with and without it.
        zone = self.settings.timezone or (SERVER_ZONE if url else None)
        try:
            self._zone = ZoneInfo(zone) if zone else None
        except (ZoneInfoNotFoundError, ValueError, OSError) as error:
            problem = f"There is no time zone '{zone}'."
            raise BotError(f"{problem} Give a name such as Europe/Berlin.") from error

    def external_inputs(self) -> object:
        if self._server_answers is None:
            self._server_answers = self._probe()
        return self._server_answers

    def check(self, data: TrainingData) -> None:
        in_process = f"{', '.join(DIMENSIONS)} are read in-process"
        note = f"{self.name}: unless a server answers at `url` during training, {in_process}."
        self.context.problems.note(self.where, note)
        reads_times = "time" in (self.settings.dimensions or DIMENSIONS)
        if reads_times and self._url and not self.settings.timezone:
            zone = f"{self.name} takes times to be in {SERVER_ZONE}, as Duckling does."
            self.context.problems.note(self.where, f"{zone} Set `timezone` to your users'.")

    def train(self, data: TrainingData) -> Files:
        if self.external_inputs():
            data.report(f"{self.name}: using the Duckling server")
        else:
            cause = "no Duckling server answers" if self._url else "no url is set"
            data.report(f"{self.name}: working in-process, as {cause}")
        vocabulary = compile_vocabulary(self._locale, self.settings.dimensions or DIMENSIONS)
        return {"choice.json": msgspec.json.encode([self.external_inputs(), vocabulary])}

    def load(self, files: Files) -> None:
        choice = msgspec.json.decode(files["choice.json"], type=tuple[bool, Vocabulary])
        self._uses_server, vocabulary = choice
        self._reader = ValueReader(vocabulary, self.settings.dimensions or DIMENSIONS)
        if not self._uses_server:
            self._warn_of_gaps(vocabulary)

    async def process(self, messages: list[Message]) -> None:
        texts = [message.text for message in messages]
        if self._uses_server:
            results = await asyncio.gather(*map(self._ask, texts))
        else:
            results = await asyncio.to_thread(list, map(self._read, texts))
        wanted = self.settings.dimensions
        for message, matches in zip(messages, results, strict=True):
            add_entities(message, (_entity(m) for m in matches if not wanted or m["dim"] in wanted))

    def _read(self, text: str) -> list[JsonObject]:
        return self._reader.read(text, datetime.now(self._zone))

    def _form(self, text: str) -> dict[str, str]:
        form = {"text": text, "reftime": str(int(time.time() * 1000)), "tz": self.settings.timezone}
        form |= {"locale": self.settings.locale, "lang": self._locale[:2]}
        form["dims"] = msgspec.json.encode(self.settings.dimensions).decode()
        return {key: value for key, value in form.items() if value is not None}

    def _probe(self) -> bool:
        from http.client import HTTPException
        from urllib.parse import urlencode
        from urllib.request import ProxyHandler, build_opener

        if not self._url or not self._url.startswith(("http://", "https://")):
            return False
        body = urlencode(self._form("1")).encode()
        try:
            with build_opener(ProxyHandler({})).open(
                self._url, body, self.settings.timeout
            ) as reply:
                msgspec.json.decode(reply.read(2**20), type=list[JsonObject])
        except (OSError, ValueError, HTTPException, msgspec.DecodeError):
            return False
        return True

    async def _ask(self, text: str) -> list[JsonObject]:
        try:
            reply = await self.context.client.request(
                "POST", self._url or "", data=self._form(text), seconds=self.settings.timeout
            )
            return reply.check().json(list[JsonObject])
        except HttpError as error:
            # Its words are left out: it may quote the text, which may be a secret.
            cause = f"status {error.status}" if error.status else error
            logger.error("The Duckling server failed (%s). The message is read in-process.", cause)
            return await asyncio.to_thread(self._read, text)

    def _warn_of_gaps(self, vocabulary: Vocabulary) -> None:
        problems, advice = (
            self.context.problems,
            "Start a Duckling server at `url` and train again.",
        )
        for name in self.settings.dimensions or ():
            if name not in DIMENSIONS:
                hint = did_you_mean(name, DIMENSIONS, advice)
                problems.warning(
                    self.where, f"{self.name}: '{name}' is not found in-process. {hint}"
                )
        if not vocabulary.known:
            problem = f"{self.name} does not know the language '{self._locale}' and reads English."
            problems.warning(self.where, f"{problem} Set `locale`, such as pt_BR.")


def _entity(match: JsonObject) -> JsonObject:
    info = match["value"]
    value = info.get("value")
    if info.get("type") == "interval":
        value = {side: info.get(side, {}).get("value") for side in ("to", "from")}
    entity = {"start": match["start"], "end": match["end"], "text": match["body"], "value": value}
    entity |= {"confidence": 1.0, "additional_info": info, "entity": match["dim"]}
    return entity | {"extractor": "DucklingEntityExtractor"}
