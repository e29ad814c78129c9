"""Fit a reply into a platform's messages."""

from collections.abc import Callable, Iterator
from typing import Any

from bothost.jsonio import JsonObject, dumps

NO_TEXT = "…"
"""Buttons need a text to hang from."""


def split(text: str, limit: int, width: Callable[[str], int]) -> Iterator[str]:
    """Pieces that end at a line or a word where they can. `width` measures a text."""
    start = 0
    while start < len(text):
        end, used = start, 0
        if len(text) - start <= limit and width(text[start:]) <= limit:
            end = len(text)
        while end < len(text) and (used := used + width(text[end])) <= limit:
            end += 1
        if end < len(text):
            breaks = (text.rfind(mark, (start + end) // 2, end) + 1 for mark in "\n 。")
            end = next(filter(None, breaks), end)
        if text[start:end].strip():
            yield text[start:end]
        start = end


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else dumps(value).decode()


def title_of(button: JsonObject) -> str:
    return as_text(button.get("title") or button.get("payload") or NO_TEXT)


def payload_of(button: JsonObject) -> str:
    return as_text(button.get("payload") or title_of(button))


def is_link(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(("http://", "https://"))
