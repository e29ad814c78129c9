"""Fill `{name}` in an executer's settings from the conversation."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any
from urllib.parse import quote

from bothost import BotError, Turn
from bothost.jsonio import JsonObject, dumps
from bothost.sign_in import claims_of

PLACEHOLDER = re.compile(r"\{([\w.-]+)\}")
_OF_THE_CONVERSATION = ("conversation_id", "channel")
_OBJECTS = ("metadata.", "claims.")


def is_known(name: str, slots: Collection[str]) -> bool:
    return name in slots or name in _OF_THE_CONVERSATION or name.startswith(_OBJECTS)


class Placeholders:
    """There is one pass, so braces in a value stay braces. So do those around an unknown name."""

    def __init__(self, turn: Turn, slots: JsonObject) -> None:
        about = {"conversation_id": turn.conversation_id, "channel": turn.channel}
        # These come last, so that no slot which a model fills can say who the user is.
        self._values = {**turn.state.slots, **slots, **about}
        metadata = turn.state.latest_message.get("metadata")
        self._objects = {"metadata": metadata, "claims": claims_of(turn.state)}

    def value(self, template: Any) -> Any:
        """A text that is only a placeholder keeps its value's type."""
        if not isinstance(template, str):
            return template
        whole = PLACEHOLDER.fullmatch(template)
        is_whole = whole and is_known(whole[1], self._values)
        return self._find(whole[1]) if whole and is_whole else self.text(template)

    def text(self, template: str, encode: Callable[[str], str] = str) -> str:
        def replace(match: re.Match[str]) -> str:
            is_ours = is_known(match[1], self._values)
            return encode(as_text(self._find(match[1]))) if is_ours else match[0]

        return PLACEHOLDER.sub(replace, template)

    def url(self, template: str) -> str:
        """Each value stays within its own segment of the path, or its own parameter."""
        path, mark, query = template.partition("?")
        return self.text(path, _segment) + mark + self.text(query, _encoded)

    def _find(self, name: str) -> Any:
        value = self._values.get(name)
        if name.startswith(_OBJECTS):
            value = self._objects
            for key in name.split("."):
                value = value.get(key) if isinstance(value, Mapping) else None
        if value is None:
            raise BotError(f"It was not run, because {{{name}}} has no value.")
        return value


def as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else dumps(value).decode()


def _encoded(text: str) -> str:
    return quote(text, safe="", errors="replace")


def _segment(text: str) -> str:
    # A proxy may decode a slash, and then resolve the dots.
    if not text.strip() or {".", ".."} & {*re.split(r"[/\\;]", text)}:
        raise BotError("It was not run: a value in a URL's path may not be empty, '.' or '..'.")
    return _encoded(text)
