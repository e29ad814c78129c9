"""Executers do the work of an agent's form, once its slots are filled."""

import os
import re
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field, PositiveFloat

from bothost import Turn
from bothost.errors import Refusal
from bothost.jsonio import JsonObject, loads_untrusted
from bothost.masking import Mask, credentials
from bothost.parts import LenientSettings, Part
from bothost_llm.executers.placeholders import as_text

MAX_OUTPUT_BYTES = 2**20


class ExecuterSettings(LenientSettings):
    timeout: PositiveFloat = 30
    added: JsonObject = Field(default={}, alias="with", repr=False)
    """Values that it gets beside the slots, such as who the user is. No model chooses them."""


class Outcome(NamedTuple):
    text: str
    """For the model. The user does not see it."""
    metadata: Any = None


class Executer(Part, ABC):
    settings: ExecuterSettings

    @abstractmethod
    async def execute(self, slots: JsonObject, turn: Turn) -> Outcome:
        """It is cancelled at its timeout. The model is told of any exception."""

    def without_secrets(self, message: str) -> str:
        """Take out of an error the headers' values, and whatever came from the environment."""
        written = self.context.connections.services["executers"][self.name].settings
        expanded = map(os.environ.get, re.findall(r"\$\{(\w+)\}", str(written)))
        keys = credentials([*expanded, *getattr(self.settings, "headers", {}).values()])
        return Mask(keys, parts=False).text(message)

    def find(self, path: str) -> Path:
        """A file of the bot's. COTA looks in the working directory, so that comes second."""
        found = next((p for p in (self.context.root / path, Path(path)) if p.is_file()), None)
        if found is None:
            message = f"There is no file '{path}', so '{self.name}' will fail. Correct the path."
            self.context.problems.warning(self.where, message)
        return (found or self.context.root / path).absolute()


def outcome_of(output: bytes | str) -> Outcome:
    """Read `{"text": ..., "metadata": ...}`. Anything else is the text itself."""
    with suppress(Refusal):
        answer = loads_untrusted(output)
        if isinstance(answer, dict) and "text" in answer:
            return Outcome(as_text(answer["text"]), answer.get("metadata"))
        return Outcome(as_text(answer))
    return Outcome((output if isinstance(output, str) else output.decode(errors="replace")).strip())
