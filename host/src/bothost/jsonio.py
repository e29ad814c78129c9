"""JSON as bothost reads and writes it: exact for big numbers, and limited in depth."""

from typing import Any, TypeVar

import msgspec

from bothost.documents import Where
from bothost.errors import Refusal

JsonObject = dict[str, Any]
T = TypeVar("T")

MAX_DEPTH = 64
_TOO_DEEP = f"The JSON is nested more than {MAX_DEPTH} levels deep."


def _encode_other(value: object) -> None:
    if not isinstance(value, Where):
        raise TypeError(f"A value of type {type(value).__name__} cannot be stored as JSON.")


dumps = msgspec.json.Encoder(enc_hook=_encode_other).encode
loads = msgspec.json.Decoder().decode


def loads_as(shape: type[T], content: bytes) -> T:
    return msgspec.json.decode(content, type=shape)


def loads_untrusted(content: bytes | str) -> Any:
    """Decode what a client sent, or refuse it with the reason."""
    try:
        value = loads(content)
    except RecursionError:
        raise Refusal(_TOO_DEEP) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Refusal(f"This is not valid JSON: {error}") from None
    raw = content.encode() if isinstance(content, str) else content
    if raw.count(b"{") + raw.count(b"[") <= MAX_DEPTH:
        return value
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return value
        level = [v for c in containers for v in (c.values() if isinstance(c, dict) else c)]
    raise Refusal(_TOO_DEEP)
