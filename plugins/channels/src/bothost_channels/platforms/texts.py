"""Fit a reply into a platform's messages."""

import mimetypes
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from bothost.jsonio import JsonObject, dumps

T = TypeVar("T")

NO_TEXT = "…"
"""Buttons need a text to hang from."""


def width(text: str) -> int:
    """In UTF-16 units, where an emoji counts twice."""
    return len(text.encode("utf-16-le")) // 2


def cut(text: str, limit: int) -> str:
    if width(text) <= limit:
        return text
    return text.encode("utf-16-le")[: 2 * (limit - 1)].decode("utf-16-le", errors="ignore") + "…"


def batches(items: list[T], size: int) -> list[list[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def split(text: str, limit: int, width: Callable[[str], int] = width) -> Iterator[str]:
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


def with_links(text: Any, buttons: list[JsonObject]) -> tuple[str, list[JsonObject]]:
    """The text with a line for each button that is a link, and the other buttons."""
    links = [f"{title_of(b)}: {b['url']}" for b in buttons if is_link(b.get("url"))]
    others = [button for button in buttons if not is_link(button.get("url"))]
    return "\n".join([as_text(text), *links]).strip(), others


def media_kind(part: JsonObject) -> str | None:
    """`image`, `audio`, `video` or `file`, if this part of a reply is the address of one."""
    if image := part.get("image"):
        if not is_link(image):
            raise ValueError("An image needs an http(s) address here.")
        return "image"
    url = part["attachment"] if is_link(part.get("attachment")) else ""
    kind = (mimetypes.guess_type(url.partition("?")[0])[0] or "").partition("/")[0]
    return kind if kind in ("image", "audio", "video") else {"application": "file"}.get(kind)


def objects(custom: Any) -> list[JsonObject]:
    """The messages of a custom payload."""
    listed = custom if isinstance(custom, list) else [custom]
    return [payload if isinstance(payload, dict) else {} for payload in listed]


def location(longitude: object, latitude: object) -> str:
    """As Rasa words it for Telegram."""
    return f'{{"lng":{longitude}, "lat":{latitude}}}'
