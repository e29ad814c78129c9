"""Read the answer to a question as a typed value, or say why it is refused."""

import math
from datetime import date
from typing import Any, Literal, Self

import regex
from pydantic import PositiveInt, field_validator, model_validator

from bothost.documents import is_lossy, keep_text
from bothost.domain import Slot
from bothost.language import Language
from bothost.parts import Settings

PATTERN_SECONDS = 0.1
EMAIL = regex.compile(r"[\w.!#$%&'*+/=?^`{|}~-]{1,64}@(?:\w[\w-]{0,62}\.){1,8}\p{L}[\w-]{1,62}")
_INTEGER = regex.compile(r"[-+]?\d{1,100}")


class InvalidAnswer(ValueError):
    """Its text is the reason, in the bot's language."""


class Check(Settings):
    """What a form's slot or a workflow's input must be."""

    type: Literal["text", "email", "integer", "number", "boolean", "date"] | None = None
    pattern: str | None = None
    min: float | None = None
    max: float | None = None
    max_length: PositiveInt | None = None
    choices: list[Any] | None = None
    synonyms: dict[str, Any] = {}
    """Other words for the choices."""
    optional: bool = False
    """The user may skip it, which stores an empty text."""
    message: str | None = None
    """What a form says in refusal: a text, in which `{value}` is the answer, or a response."""

    @model_validator(mode="before")
    @classmethod
    def _choices_as_written(cls, given: Any) -> Any:
        if isinstance(given, dict):
            is_number = given.get("type") in ("integer", "number") or given.keys() & {"min", "max"}
            keep_text(
                given, "choices", "synonyms", when=lambda text: is_lossy(text) and not is_number
            )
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
    def _makes_sense(self) -> Self:
        if self.min is not None or self.max is not None:
            self.type = self.type or "number"
            if self.type not in ("integer", "number"):
                raise ValueError("min and max need the type integer or number.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max. Swap them.")
        if any(choice not in (self.choices or ()) for choice in self.synonyms.values()):
            raise ValueError("each of the synonyms should stand for one of the choices.")
        return self

    @classmethod
    def for_slot(cls, slot: Slot) -> Self:
        """What a slot's type alone asks of an answer."""
        if slot.type == "categorical":
            return cls.model_construct(choices=slot.values)
        return cls.model_validate({"type": {"bool": "boolean", "float": "number"}.get(slot.type)})

    @property
    def is_free_text(self) -> bool:
        return self.type in (None, "text") and self.choices is None and not self.pattern

    def read(self, answer: Any, language: Language) -> Any:
        """The value to store. Raises `InvalidAnswer`."""
        text = str(answer).strip()
        if self.optional and not text:
            return ""
        if answer is None or isinstance(answer, list) or not self._fits(text):
            raise InvalidAnswer(language.message("invalid_answer"))
        if self.max_length and len(text) > self.max_length:
            raise InvalidAnswer(language.message("too_long", max=self.max_length))
        if self.choices is not None and not any(_same(text, choice) for choice in self.choices):
            answer = next((c for word, c in self.synonyms.items() if _same(text, word)), answer)
            text = str(answer).strip()
        if self.type in ("integer", "number"):
            answer = self._number(text, language)
        elif self.type == "boolean":
            answer = _truth(text, language)
        elif self.type == "date":
            answer = _date(text, language)
        elif self.type:
            answer = text
        return answer if self.choices is None else self._choice(answer, text, language)

    def _fits(self, text: str) -> bool:
        if (self.type == "text" and not text) or (
            self.type == "email" and not EMAIL.fullmatch(text)
        ):
            return False
        try:
            return not self.pattern or bool(
                regex.fullmatch(self.pattern, text, timeout=PATTERN_SECONDS)
            )
        except TimeoutError:
            return False

    def _number(self, text: str, language: Language) -> float:
        try:
            number = int(text) if _INTEGER.fullmatch(text) else float(text)
        except ValueError:
            number = math.nan
        if not math.isfinite(number) or (self.type == "integer" and number != int(number)):
            raise InvalidAnswer(language.message("not_a_number"))
        if self.min is not None and number < self.min:
            raise InvalidAnswer(language.message("too_small", min=f"{self.min:.15g}"))
        if self.max is not None and number > self.max:
            raise InvalidAnswer(language.message("too_large", max=f"{self.max:.15g}"))
        return int(number) if self.type == "integer" else number

    def _choice(self, value: Any, text: str, language: Language) -> Any:
        choices = self.choices or []
        fitting = [c for c in choices if c == value] or [c for c in choices if _same(text, c)]
        if fitting:
            return fitting[0]
        # A choice is shown by its first synonym, which is its label in a workflow.
        shown = (next((w for w, c in self.synonyms.items() if c == one), one) for one in choices)
        raise InvalidAnswer(language.message("not_a_choice", choices=", ".join(map(str, shown))))


def _same(text: str, word: Any) -> bool:
    return str(word).strip().casefold() == text.casefold()


def _date(text: str, language: Language) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise InvalidAnswer(language.message("not_a_date")) from None


def _truth(text: str, language: Language) -> bool:
    if language.means(text, "yes", "true"):
        return True
    if language.means(text, "no", "false"):
        return False
    raise InvalidAnswer(language.message("not_yes_or_no"))
