"""Send a form's slots to a web service."""

import asyncio
from typing import Annotated, Literal

import aiohttp
from pydantic import BeforeValidator, Field
from yarl import URL

from bothost import BotError, Turn
from bothost.jsonio import JsonObject
from bothost.prompts import clip
from bothost_llm.executers import (
    Executer,
    ExecuterSettings,
    Outcome,
    as_text,
    outcome_of,
    read_output,
)

RETRY_SECONDS = 0.5

_Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]


class HttpSettings(ExecuterSettings):
    url: str = Field(default="", repr=False)
    method: Annotated[_Method, BeforeValidator(lambda method: str(method).upper())] = "GET"
    headers: dict[str, str] = Field(default={}, repr=False)
    client_key: str | None = None
    """COTA's name for a shared client. Here all share one."""


class HttpExecuter(Executer):
    settings: HttpSettings

    def prepare(self) -> None:
        if not self.settings.url.lower().startswith(("http://", "https://")):
            message = f"'{self.name}' will fail. Give its executer a 'url' that starts with http."
            self.context.problems.warning(self.where, message)

    async def execute(self, slots: JsonObject, turn: Turn) -> Outcome:
        try:
            try:
                return await self._call(slots)
            except (aiohttp.ClientConnectionError, aiohttp.ClientPayloadError):
                if self.settings.method != "GET":  # it may have had its effect
                    raise
            await asyncio.sleep(RETRY_SECONDS)
            return await self._call(slots)
        except aiohttp.ClientConnectorError:
            raise BotError("The service cannot be reached.") from None
        except aiohttp.ClientError as error:  # its text has the address, which may hold a key
            kind = type(error).__name__
            raise BotError(f"No answer came ({kind}). It may have been carried out.") from None

    async def _call(self, slots: JsonObject) -> Outcome:
        method, url, body = self.settings.method, URL(self.settings.url), None
        if method == "GET":
            url = url.extend_query({name: as_text(value) for name, value in slots.items()})
        else:
            body = slots
        async with self.context.http.request(
            method, url, json=body, headers=self.settings.headers
        ) as response:
            output = await read_output(response.content.read)
        outcome = outcome_of(output.decode(response.charset or "utf-8", errors="replace"))
        if response.status >= 300:
            raise BotError(f"The service answered {response.status}: {clip(outcome.text, 150)}")
        return outcome
