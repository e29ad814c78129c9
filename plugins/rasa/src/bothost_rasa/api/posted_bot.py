"""Turn the body of `POST /model/train` into a project that can only be learnt from.

A project on disk may name code to import, files to read, servers to call and variables to send
them. One that is posted may not.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bothost.documents import read_yaml
from bothost.errors import BotError
from bothost.parts import Blueprint

FILE = "posted.yml"
_KEYS = {
    *("version", "recipe", "assistant_id", "language", "pipeline", "policies"),
    *("intents", "entities", "slots", "forms", "actions", "responses", "e2e_actions"),
    *("session_config", "config", "nlu", "stories", "rules"),
}
_WORD = re.compile(r"[\w-]*")
_PATTERNS = {
    "token_pattern": re.compile(r".*"),
    "model": re.compile(r"[a-z]{2,3}_(core|dep|ent|sent)_\w+"),  # spaCy imports it
    "timezone": re.compile(r"\w+(/[\w+-]+)*"),
}
_ADVICE = "Put it in the bot's files, and run 'bothost train'."


def write_project(body: bytes, folder: Path, running: Blueprint) -> None:
    """A setting that the `running` bot has already is taken whatever it holds."""
    (folder / FILE).write_bytes(body)
    document = read_yaml(folder / FILE, FILE)
    if not document:
        raise BotError("The request should hold a bot in YAML.")
    if refused := next(_refused(document, running), None):
        raise BotError(f"{refused} is not taken over HTTP. {_ADVICE}")


def _refused(document: dict[str, Any], running: Blueprint) -> Iterator[str]:
    yield from (f"The key '{key}'" for key in document if key not in _KEYS)
    for part in [*_listed(document.get("pipeline")), *_listed(document.get("policies"))]:
        settings = part if isinstance(part, dict) else {"name": part}
        name = settings.get("name")
        known = [s.settings for s in [*running.pipeline, *running.policies] if s.type == name]
        for key, value in settings.items():
            is_known = any(own.get(key) == value for own in known)
            if not (is_known or _is_plain(value, _PATTERNS.get(key, _WORD))):
                yield f"The class '{name}'" if key == "name" else f"'{key}' of {name}"
    for action in _listed(document.get("actions")):
        for name, settings in action.items() if isinstance(action, dict) else ():
            if isinstance(settings, dict) and settings.keys() - {"send_domain"}:
                yield f"A setting of the action '{name}'"
    for slots in _listed(document.get("slots")):
        for name, slot in slots.items() if isinstance(slots, dict) else ():
            if not _is_plain(slot.get("type") if isinstance(slot, dict) else slot, _WORD):
                yield f"The class of the slot '{name}'"


def _is_plain(value: Any, pattern: re.Pattern[str]) -> bool:
    """Whether it can be no path, address, class or variable."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return all(_is_plain(item, pattern) for item in items)
    return not isinstance(value, str) or bool(pattern.fullmatch(value))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
