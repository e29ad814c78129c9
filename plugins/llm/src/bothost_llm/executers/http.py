"""Send a form's slots to a web service."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from bothost import BotError, Turn
from bothost.client import HttpError, Response, Unreachable, retrying
from bothost.jsonio import JsonObject
from bothost_llm.executers import (
    MAX_OUTPUT_BYTES,
    Executer,
    ExecuterSettings,
    Outcome,
    as_text,
    outcome_of,
)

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
        is_get = self.settings.method == "GET"  # any other method may have had its effect
        try:
            response = await retrying(lambda: self._call(slots, is_get), retries=int(is_get))
        except Unreachable:
            raise BotError("The service cannot be reached.") from None
        except HttpError as error:
            raise BotError(f"{error} It may have been carried out.") from None
        return outcome_of(response.check().text)

    async def _call(self, slots: JsonObject, is_get: bool) -> Response:
        return await self.context.client.request(
            self.settings.method,
            self.settings.url,
            params={name: as_text(value) for name, value in slots.items()} if is_get else None,
            json=None if is_get else slots,
            headers=self.settings.headers,
            seconds=None,  # the executer has its own timeout
            max_bytes=MAX_OUTPUT_BYTES,
            allow_redirects=True,
        )
