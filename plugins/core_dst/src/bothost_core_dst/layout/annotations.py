"""Entity annotations in a text: `[Oslo](city)` and `[Oslo]{"entity": "city", "role": "to"}`."""

import json
import re

from bothost import BotError
from bothost.jsonio import JsonObject
from bothost_core_dst.layout.shapes import as_list

_ANNOTATION = re.compile(
    r"\[(?P<text>[^\[\]]+)\]"
    r"(?:\((?P<entity>[^:)\[]+)(?::(?P<value>[^)]{1,1000}))?\)"
    r"|(?P<json>\{[^}]{1,1000}\}|\[\s*\{[^\]]{1,1000}\]))"
)
_REMAINS = re.compile(r"\]\s*[({]|\[[^\[\]]*\(\w+\)(?![^\[\]]*\])")
FORMS = 'Write [text](entity) or [text]{"entity": "name", "value": "text"}.'


def parse_annotations(annotated: str) -> tuple[str, list[JsonObject]]:
    """The text as a user would type it, and its entities. Broken JSON raises `BotError`."""
    if "[" not in annotated:
        return annotated, []
    entities: list[JsonObject] = []
    removed = 0

    def unwrap(match: re.Match[str]) -> str:
        nonlocal removed
        text, start = match["text"], match.start() - removed
        span = {"start": start, "end": start + len(text), "value": text}
        entities.extend(span | label for label in _labels(match))
        removed += len(match[0]) - len(text)
        return text

    return _ANNOTATION.sub(unwrap, annotated), entities


def has_broken_annotation(text: str) -> bool:
    """Whether a text that has been parsed still holds what was meant as an annotation."""
    return len(text) < 2000 and _REMAINS.search(text) is not None


def _labels(match: re.Match[str]) -> list[JsonObject]:
    if match["entity"]:
        return [{"entity": match["entity"], "value": match["value"] or match["text"]}]
    try:
        labels = as_list(json.loads(match["json"]))
    except (ValueError, RecursionError):
        raise BotError(f"The annotation {match[0]} is not valid JSON. {FORMS}") from None
    for label in labels:
        if not (isinstance(label, dict) and isinstance(label.get("entity"), str)):
            raise BotError(f"The annotation {match[0]} names no entity. {FORMS}")
    keys = ("entity", "value", "role", "group")
    labels = [{key: label[key] for key in keys if label.get(key) is not None} for label in labels]
    if not all(type(value) in (str, int, float) for label in labels for value in label.values()):
        raise BotError(f"The annotation {match[0]} may hold only text and numbers. {FORMS}")
    return labels
