"""Send a form's slots to a web service."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from bothost import BotError, Turn
from bothost.client import HttpError, Response, Unreachable, retrying
from bothost.hints import did_you_mean
from bothost.jsonio import JsonObject
from bothost_llm.executers import (
    MAX_OUTPUT_BYTES,
    Executer,
    ExecuterSettings,
    Outcome,
    outcome_of,
)
from bothost_llm.executers.placeholders import PLACEHOLDER, Placeholders, as_text, is_known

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
        if re.match(r"[^/]*//[^/?#]*\{", self.settings.url):
            raise BotError("A placeholder may not stand in a URL's host. Put it after a '/'.")
        slots = self.context.domain.slots
        self._in_url = PLACEHOLDER.findall(self.settings.url)
        for name in (name for name in self._in_url if not is_known(name, slots)):
            message = f"There is no slot '{name}' for the URL. {did_you_mean(name, slots)}"
            self.context.problems.warning(self.where, message)

    async def execute(self, slots: JsonObject, turn: Turn) -> Outcome:
        is_get = self.settings.method == "GET"  # any other method may have had its effect
        filled = Placeholders(turn, slots)
        url = filled.url(self.settings.url)
        headers = {name: filled.text(value) for name, value in self.settings.headers.items()}
        if any(re.search(r"[\r\n\0]", value) for value in headers.values()):
            raise BotError("It was not run: a header may not hold a line break.")
        try:
            response = await retrying(lambda: self._call(url, headers, slots), retries=int(is_get))
        except Unreachable:
            raise BotError("The service cannot be reached.") from None
        except HttpError as error:
            raise BotError(f"{error} It may have been carried out.") from None
        return outcome_of(response.check().text)

    async def _call(self, url: str, headers: dict[str, str], slots: JsonObject) -> Response:
        is_get = self.settings.method == "GET"
        query = {name: as_text(value) for name, value in slots.items() if name not in self._in_url}
        return await self.context.client.request(
            self.settings.method,
            url,
            params=query if is_get else None,
            json=None if is_get else slots,
            headers=headers,
            seconds=None,  # the executer has its own timeout
            max_bytes=MAX_OUTPUT_BYTES,
            allow_redirects=True,
        )
