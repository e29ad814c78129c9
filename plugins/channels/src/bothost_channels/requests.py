"""Read the fields of a request, or refuse it with the reason."""

import math
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from aiohttp import web

from bothost.errors import Refusal
from bothost.jsonio import JsonObject

T = TypeVar("T")


def convert(body: Any, shape: type[T], sender: str) -> T:
    try:
        return msgspec.convert(body, shape)
    except msgspec.ValidationError as error:
        raise Refusal(f"This is not a request from {sender}: {error}") from None


def text_field(body: JsonObject, key: str) -> str:
    value = body.get(key)
    if not isinstance(value, str):
        raise Refusal(f"'{key}' is missing." if value is None else f"'{key}' should be a string.")
    return value


def id_field(body: JsonObject, key: str) -> str | None:
    """An id may be sent as a number."""
    value = body.get(key)
    if value is not None and type(value) not in (str, int, float):
        raise Refusal(f"'{key}' should be a string or a number.")
    return None if value is None else str(value)


def object_field(body: JsonObject, key: str) -> JsonObject:
    value: Any = body.get(key)
    if not isinstance(value, dict | None):
        raise Refusal(f"'{key}' should be a JSON object.")
    return value or {}


def number_parameter(request: web.Request, key: str) -> float | None:
    if key not in request.query:
        return None
    with suppress(ValueError):
        if 0 <= (number := float(request.query[key])) < math.inf:
            return number
    raise Refusal(f"'{key}' should be a number, 0 or more.")


def flag_parameter(request: web.Request, key: str) -> bool:
    return choice_parameter(request, key, "false", "true") == "true"


def choice_parameter(request: web.Request, key: str, *choices: str) -> str:
    """One of the choices, in any letter case. The first is the default."""
    given = request.query.get(key, choices[0]).lower()
    for choice in choices:
        if choice.lower() == given:
            return choice
    raise Refusal(f"'{key}' should be one of {', '.join(choices)}.")
