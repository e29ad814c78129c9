"""Executers do the work of an agent's form, once its slots are filled."""

import os
import re
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import PositiveFloat

from bothost import Turn
from bothost.errors import Refusal
from bothost.jsonio import JsonObject, dumps, loads_untrusted
from bothost.masking import Mask, credentials
from bothost.parts import LenientSettings, Part

MAX_OUTPUT_BYTES = 2**20


class ExecuterSettings(LenientSettings):
    timeout: PositiveFloat = 30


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


def as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else dumps(value).decode()
