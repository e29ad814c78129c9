"""Numbers, dates and the like: from a Duckling server while it answers, or else in-process."""

import asyncio
import logging
import os
import time
from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec

from bothost import BotError, Component, Message
from bothost.client import HttpError
from bothost.documents import DocumentError, expand_variables
from bothost.graph.nodes import TrainingData
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost.parts import LenientSettings
from bothost_nlu.entities.found import add_entities
from bothost_nlu.entities.values import native
from bothost_nlu.entities.values.reader import DIMENSIONS, ValueReader
from bothost_nlu.entities.values.vocabulary import has_words, is_known

SERVER_ZONE = "America/Los_Angeles"
"""Where a Duckling server reckons times, unless it is told a zone."""
PAUSE_FACTOR = 10
"""A server that failed is left alone for this many times as long as the failure took."""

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
        url = os.environ.get("RASA_DUCKLING_HTTP_URL") or self.settings.url
        self._url = None
        try:
            self._url = url and f"{expand_variables(url, self.where).rstrip('/')}/parse"
        except DocumentError as error:  # as where the model is only built
            outcome = f"Until then, {self.name} works in-process."
            self.context.problems.warning(error.where, f"{error.message} {outcome}")
        self._locale = self.settings.locale or self.context.blueprint.language
        self._retry_at = 0.0
        """When to ask a server that has failed. It is 0 while the server answers."""
        # A bot that was written for a server gets the same times with and without it.
        zone = self.settings.timezone or (SERVER_ZONE if url else None)
        try:
            self._zone = ZoneInfo(zone) if zone else None
        except (ZoneInfoNotFoundError, ValueError, OSError) as error:
            problem = f"There is no time zone '{zone}'."
            raise BotError(f"{problem} Give a name such as Europe/Berlin.") from error
        wanted = self.settings.dimensions or DIMENSIONS
        self._reader = ValueReader(self._locale, wanted)
        self._native = native.NativeDuckling(self._locale, zone)
        self._native_dimensions = [
            name
            for name in (wanted if native.is_installed() else ())
            if name in native.DIMENSIONS or (name in DIMENSIONS and not has_words(self._locale))
        ]
        self._gaps = list(self._find_gaps())
        for gap in [] if self._url else self._gaps:
            self.context.problems.warning(self.where, gap)

    def check(self, data: TrainingData) -> None:
        in_process = f"{', '.join(DIMENSIONS)} are read in-process"
        note = f"{self.name}: unless a server answers at `url`, {in_process}."
        self.context.problems.note(self.where, note)
        reads_times = "time" in (self.settings.dimensions or DIMENSIONS)
        if reads_times and self._url and not self.settings.timezone:
            zone = f"{self.name} takes times to be in {SERVER_ZONE}, as Duckling does."
            self.context.problems.note(self.where, f"{zone} Set `timezone` to your users'.")

    async def process(self, messages: list[Message]) -> None:
        if self._url and time.monotonic() >= self._retry_at:
            results = await asyncio.gather(*(self._ask(self._url, m) for m in messages))
        elif not self._native_dimensions and self._is_surely_empty(messages):
            return  # a thread would cost several times as much
        else:
            results = await asyncio.to_thread(list, (self._read(m.text) for m in messages))
        wanted = self.settings.dimensions
        for message, matches in zip(messages, results, strict=True):
            add_entities(message, (_entity(m) for m in matches if not wanted or m["dim"] in wanted))

    def _is_surely_empty(self, messages: list[Message]) -> bool:
        return len(messages) == 1 and self._reader.is_surely_empty(messages[0].text)

    def _read(self, text: str) -> list[JsonObject]:
        now, dimensions = datetime.now(self._zone), self._native_dimensions
        found = self._native.read(text, dimensions, now) if dimensions else None
        if found is None:
            return self._reader.read(text, now)
        if not has_words(self._locale):
            return found
        return _longest(self._reader.read(text, now) + found)

    def _form(self, text: str) -> dict[str, str]:
        form = {"text": text, "reftime": str(int(time.time() * 1000)), "tz": self.settings.timezone}
        form |= {"locale": self.settings.locale, "lang": self._locale[:2]}
        form["dims"] = msgspec.json.encode(self.settings.dimensions).decode()
        return {key: value for key, value in form.items() if value is not None}

    async def _ask(self, url: str, message: Message) -> list[JsonObject]:
        text, started = message.text, time.monotonic()
        if message.has_secret:
            return await asyncio.to_thread(self._read, text)
        try:
            reply = await self.context.client.request(
                "POST", url, data=self._form(text), seconds=self.settings.timeout
            )
            matches = reply.check().json(list[JsonObject])
        except HttpError as error:
            if not self._retry_at:
                # Its words are left out: it may quote the text, which may be a secret.
                cause = f"status {error.status}" if error.status else error
                outcome = " ".join(["Messages are read in-process until it answers.", *self._gaps])
                logger.warning("The Duckling server failed (%s). %s", cause, outcome)
            now = time.monotonic()
            self._retry_at = now if error.status else now + PAUSE_FACTOR * (now - started)
            return await asyncio.to_thread(self._read, text)
        if self._retry_at:
            logger.warning("The Duckling server answers again.")
            self._retry_at = 0.0
        return matches

    def _find_gaps(self) -> Iterator[str]:
        remedy = "Install the extra `duckling`, or start a Duckling server at `url`."
        for name in self.settings.dimensions or ():
            if name not in (*DIMENSIONS, *self._native_dimensions):
                known = [each for each in (*DIMENSIONS, *native.DIMENSIONS) if each != name]
                hint = remedy if name in native.DIMENSIONS else did_you_mean(name, known, remedy)
                yield f"{self.name}: '{name}' is not found in-process. {hint}"
        if not is_known(self._locale):
            problem = f"{self.name} does not know the language '{self._locale}' and reads English."
            yield f"{problem} Set `locale`, such as pt_BR."


def _longest(matches: list[JsonObject]) -> list[JsonObject]:
    """ "6 miles" is a distance, and holds no number."""
    kept: list[JsonObject] = []
    for match in sorted(matches, key=lambda match: (match["start"], -match["end"])):
        if not kept or match["end"] > kept[-1]["end"]:
            kept.append(match)
    return kept


def _entity(match: JsonObject) -> JsonObject:
    info = match["value"]
    value = info.get("value")
    if info.get("type") == "interval":
        value = {side: info.get(side, {}).get("value") for side in ("to", "from")}
    entity = {"start": match["start"], "end": match["end"], "text": match["body"], "value": value}
    entity |= {"confidence": 1.0, "additional_info": info, "entity": match["dim"]}
    return entity | {"extractor": "DucklingEntityExtractor"}
