"""Turn what a model says of a form's slots into values that the slots can hold."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from pydantic import FiniteFloat, TypeAdapter

from bothost.domain import Slot
from bothost.jsonio import JsonObject
from bothost.services.chat import json_object_in

_CONVERTERS: dict[str, TypeAdapter[Any]] = {
    "bool": TypeAdapter(bool),
    "float": TypeAdapter(FiniteFloat),
}


def read_update(text: str, names: Collection[str]) -> JsonObject:
    """An updater's answer, as `slots` and perhaps the `draft` of the next question."""
    answer = json_object_in(text)
    if isinstance(answer.get("slots"), dict) and "slots" not in names:
        return {"slots": answer["slots"], "draft": answer.get("text")}
    if answer and not any(key.casefold() == name.casefold() for key in answer for name in names):
        raise ValueError(f"Its keys should be the slots: {', '.join(names)}.")
    return {"slots": answer}


def converted(said: JsonObject, slots: Mapping[str, Slot]) -> JsonObject:
    """The values that name a slot and suit its type. An empty one becomes `None`."""
    spellings = {name.casefold(): name for name in slots}
    values = {}
    for key, value in said.items():
        if name := key if key in slots else spellings.get(key.casefold()):
            with suppress(ValueError):
                is_empty = value in (None, [], {}) or not str(value).strip()
                values[name] = None if is_empty else _convert(value, slots[name])
    return values


def _convert(value: Any, slot: Slot) -> Any:
    if converter := _CONVERTERS.get(slot.type):
        return converter.validate_python(value)
    if slot.type == "categorical":
        return next((v for v in slot.values if str(v).casefold() == str(value).casefold()), value)
    if slot.type == "text":
        if isinstance(value, dict):
            raise ValueError(value)
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return value
