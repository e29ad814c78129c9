"""Collect what is wrong with a bot, so that it is all reported at once."""

import re
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from bothost.documents import DocumentError, Listing, Section, Where, as_written, locate
from bothost.errors import BotError
from bothost.hints import did_you_mean

Level = Literal["error", "warning", "note"]
Schema = TypeVar("Schema", bound=BaseModel)

# In a sentence, ${price} is a dollar sign and a placeholder.
_VARIABLE = re.compile(r"\$\{[A-Z_][A-Z0-9_]*\}|^\$\{\w+\}$")


@dataclass(frozen=True)
class Problem:
    level: Level
    where: str
    message: str

    def __str__(self) -> str:
        return f"{self.where}: {self.message}" if self.where else self.message


class Problems:
    """Errors stop a bot. Warnings are shown at each start, notes by `bothost validate` alone."""

    def __init__(self) -> None:
        self._found: dict[Problem, None] = {}
        self._of_connections: set[Problem] = set()

    def error(self, where: Where | None, message: str) -> None:
        self._add("error", where, message)

    def warning(self, where: Where | None, message: str) -> None:
        self._add("warning", where, message)

    def note(self, where: Where | None, message: str) -> None:
        """Remark on what the bot's owner wrote. A default has no place, and gets no note."""
        if where:
            self._add("note", where, message)

    def of(self, level: Level) -> list[Problem]:
        return [problem for problem in self._found if problem.level == level]

    @contextmanager
    def collecting(self, where: Where | None) -> Iterator[None]:
        """Record a `BotError` raised in the block, and go on after it."""
        try:
            yield
        except DocumentError as error:
            self.error(error.where, error.message)
        except BotError as error:
            self.error(where, str(error))

    @contextmanager
    def about_connections(self) -> Iterator[None]:
        """What is recorded in the block matters only once the bot is connected."""
        earlier = set(self._found)
        try:
            yield
        finally:
            self._of_connections |= self._found.keys() - earlier

    def downgrade_connection_errors(self, level: Level = "warning") -> None:
        """Give those problems a lower level, for work that opens no channel and no store."""
        excused = self._of_connections
        self._found = {replace(p, level=level) if p in excused else p: None for p in self._found}

    def parse(
        self, schema: type[Schema], data: object, where: Where | None, lenient: bool = False
    ) -> Schema | None:
        """Check `data` against a model, and record each mismatch at its own line.

        Where the model wants text, an unquoted number or boolean becomes the text that was typed.
        That is done in `data` itself, so that the model archive gets the text too. If `lenient`,
        an unknown key is only a warning, and one left empty counts as not given.
        """
        try:
            return schema.model_validate(data)
        except ValidationError as failure:
            errors = failure.errors()
        if sum(_make_text(data, e["loc"]) for e in errors if e["type"] == "string_type"):
            return self.parse(schema, data, where, lenient)
        for error in errors if lenient else ():
            parent, key = _place(data, error["loc"])
            is_unknown = error["type"] == "extra_forbidden"
            if isinstance(parent, dict) and (is_unknown or parent[key] is None):
                if is_unknown:
                    self.warning(locate(parent, key) or where, _explain(error, schema))
                del parent[key]
                return self.parse(schema, data, where, lenient)
        for error in errors:
            self.error(locate(data, *error["loc"]) or where, _explain(error, schema))
        return None

    def warn_of_variables(self, value: Any, where: Where | None, code: Container[str] = ()) -> None:
        """Report each `${VAR}` in YAML that will be archived, except under the keys in `code`."""
        if isinstance(value, Section | Listing):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                if key not in code:
                    self.warn_of_variables(item, locate(value, key) or where, code)
        elif where and isinstance(value, str) and (variable := _VARIABLE.search(value)):
            cause = "this goes into the model archive, so the environment is not read"
            self.warning(where, f"{variable[0]} stays as it is written: {cause}.")

    def raise_errors(self) -> None:
        if errors := self.of("error"):
            count = f"{len(errors)} mistakes" if len(errors) > 1 else "a mistake"
            raise BotError("\n".join([f"The bot has {count}:", *(f"  {e}" for e in errors)]))

    def _add(self, level: Level, where: Where | None, message: str) -> None:
        self._found[Problem(level, str(where or ""), message.strip())] = None


def _place(value: Any, path: tuple[int | str, ...]) -> tuple[Any, Any]:
    """The container that a validation error's path leads to, and the key in it."""
    parent: Any = None
    key: Any = None
    # The path also names the members of unions, and the lists that validators put around a value.
    for part in path:
        keys = range(len(value)) if isinstance(value, list) else value
        if isinstance(value, dict | list) and part in keys:
            parent, key = value, part
            value = parent[key]
    return parent, key


def _make_text(data: Any, path: tuple[int | str, ...]) -> bool:
    parent, key = _place(data, path)
    if parent is None or not isinstance(parent[key], int | float):
        return False
    # An archive or a request has no spellings.
    if isinstance(written := as_written(parent, key), bool):
        return False
    parent[key] = str(written)
    return True


def _explain(error: Any, schema: type[BaseModel]) -> str:
    keys = [part for part in error["loc"] if isinstance(part, str)]
    key = keys[-1] if keys else ""
    match error["type"]:
        case "missing":
            return f"'{key}' is missing here. Add it."
        case "extra_forbidden":
            hint = did_you_mean(key, _keys_at(schema, keys[:-1]), "Remove it.")
            return f"There is no setting '{key}' here. {hint}"
        case "model_type" | "dict_type":
            expected = "should hold 'key: value' lines"
        case "value_error":
            expected = f"is wrong: {error['ctx']['error']}"
            return f"'{key}' {expected}" if key else str(error["ctx"]["error"])
        case _:
            expected = error["msg"].removeprefix("Input ").removeprefix("String ")
    # The value is left out: it may be a password.
    return f"'{key}' {expected}." if key else f"This {expected}."


def _keys_at(schema: type[BaseModel], path: list[str]) -> list[str]:
    for key in path:
        if field := _fields(schema).get(key):
            schema = next(_models_in(field.annotation), schema)
    return list(_fields(schema))


def _fields(schema: type[BaseModel]) -> dict[str, FieldInfo]:
    return {field.alias or name: field for name, field in schema.model_fields.items()}


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
