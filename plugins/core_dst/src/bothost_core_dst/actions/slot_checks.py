"""Validation of a form's slots that needs no code."""

import math
from typing import Any, Literal, Self

import regex
from pydantic import field_validator, model_validator

from bothost import Settings
from bothost.documents import is_lossy, keep_text

PATTERN_SECONDS = 0.1
_EMAIL = regex.compile(r"[\w.!#$%&'*+/=?^`{|}~-]{1,64}@(?:\w[\w-]{0,62}\.){1,8}\p{L}[\w-]{1,62}")
_INTEGER = regex.compile(r"[-+]?\d{1,100}")


class SlotCheck(Settings):
    type: Literal["text", "email", "integer", "number"] | None = None
    pattern: str | None = None
    min: float | None = None
    max: float | None = None
    choices: list[Any] | None = None
    message: str = "Sorry, I can't use that answer."
    """A text, in which `{value}` is the refused answer, or the name of a response."""

    @model_validator(mode="before")
    @classmethod
    def _choices_as_written(cls, given: Any) -> Any:
        if isinstance(given, dict):
            is_number = given.get("type") in ("integer", "number") or given.keys() & {"min", "max"}
            keep_text(given, "choices", when=lambda text: is_lossy(text) and not is_number)
        return given

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            regex.compile(pattern or "")
        except regex.error as error:
            raise ValueError(f"it is not a regular expression ({error}).") from error
        return pattern

    @model_validator(mode="after")
    def _range_makes_sense(self) -> Self:
        if self.min is not None or self.max is not None:
            self.type = self.type or "number"
            if self.type not in ("integer", "number"):
                raise ValueError("min and max need the type integer or number.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max. Swap them.")
        return self

    def accept(self, value: Any) -> Any:
        """The value to store, converted to its type. Raises `ValueError` to refuse it."""
        if isinstance(value, list):
            return [self.accept(item) for item in value]
        text = str(value).strip()
        if self.pattern and not _matches(self.pattern, text):
            raise ValueError(text)
        accepted = self._convert(text) if self.type else value
        if self.choices is None:
            return accepted
        for choice in self.choices:
            if str(choice).casefold() == text.casefold() or choice == accepted:
                return choice
        raise ValueError(text)

    def _convert(self, text: str) -> Any:
        if self.type in ("text", "email"):
            if not text or (self.type == "email" and not _EMAIL.fullmatch(text)):
                raise ValueError(text)
            return text
        number = int(text) if _INTEGER.fullmatch(text) else float(text)
        low = -math.inf if self.min is None else self.min
        high = math.inf if self.max is None else self.max
        if not (math.isfinite(number) and low <= number <= high):
            raise ValueError(text)
        if self.type == "integer" and number != int(number):
            raise ValueError(text)
        return int(number) if self.type == "integer" else number


def _matches(pattern: str, text: str) -> bool:
    try:
        return regex.fullmatch(pattern, text, timeout=PATTERN_SECONDS) is not None
    except TimeoutError:
        return False
