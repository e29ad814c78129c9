"""Slack's links and mentions work where the bot's author wrote them, and nowhere else."""

import html
import re
from typing import Any

from bothost import Reply

# A noncharacter, and the start of a private plane.
_FROM_VALUE = "\ufdd0"
_FIRST_STAND_IN = 0x100000
_RESERVED = re.compile("[\ufdd0\U00100000-\U0010ffff]")
_MEANINGFUL = re.compile(r"^[!#]|[@|]")
_TAG = re.compile(r"<(?:[@#!]|(?:https?|mailto|tel|slack):)[^<>\n]{1,1400}>")
_FORMATTED = frozenset({"text", "pretext", "title", "footer", "fallback", "markdown_text"})
_LITERAL = ("plain_text", "text", "link", "raw_text")


def escape_value(value: object) -> str:
    """Also mark what would give a meaning to the brackets around it, as in `<{email}>`."""
    return _MEANINGFUL.sub(rf"{_FROM_VALUE}\g<0>", _escape(_RESERVED.sub("", str(value))))


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


class Markup:
    """Holds each tag as one character, so that no split can cut it and no escape can touch it."""

    def __init__(self) -> None:
        self._tags: dict[int, str] = {}

    def read(self, escaped: str) -> str:
        """The plain text of a response whose values are escaped."""
        return unescape(_TAG.sub(self._hold, escaped)).replace(_FROM_VALUE, "")

    def write(self, text: str) -> str:
        return _escape(text).translate(self._tags)

    def _hold(self, tag: re.Match[str]) -> str:
        if f"{_FROM_VALUE}|" in tag[0].partition("|")[0] + "|":  # a value would choose the label
            return tag[0]
        self._tags[code := _FIRST_STAND_IN + len(self._tags)] = tag[0].replace(_FROM_VALUE, "")
        return chr(code)


def escape_fields(part: Any, reply: Reply, formatted: frozenset[str] = _FORMATTED) -> Any:
    """Escape the values in those strings of a payload that Slack formats, and not in its URLs."""
    if isinstance(part, list):
        return [escape_fields(item, reply, formatted) for item in part]
    if not isinstance(part, dict):
        return part
    fields = {
        key: escape_fields(item, reply, _FORMATTED | {"value"} if key == "fields" else _FORMATTED)
        for key, item in part.items()
    }
    for key in () if part.get("type") in _LITERAL else formatted & part.keys():
        if (escaped := reply.escaped(part[key])) is not None:
            markup = Markup()
            fields[key] = markup.write(markup.read(escaped))
            if part.get("type") == "mrkdwn" and f"{_FROM_VALUE}@" in escaped:
                fields["verbatim"] = True  # or Slack makes a mention of @channel
    return fields


def _escape(text: str) -> str:
    """Without these three characters, a text can neither notify anyone nor disguise a link."""
    return html.escape(text, quote=False)
