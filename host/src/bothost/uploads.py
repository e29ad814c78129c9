"""Files that users send. They are kept in the store beside their conversation, and go with it."""

import base64
import re
import secrets
from urllib.parse import quote, unquote

from bothost.errors import BotError, TooLarge
from bothost.store import Item, Store
from bothost.turn import Turn

SCHEME = "upload:"
EVENT = "bothost.upload"
"""Records a file's `address`, and the `total` bytes of the conversation's files so far."""
MAX_FILE_BYTES = 10 * 2**20
MAX_CONVERSATION_BYTES = 50 * 2**20
_PIECE_BYTES = 2**19
"""Small enough for any database's rows and packets."""
_ADDRESS = re.compile(rf"({SCHEME}[0-9a-f]{{32}})/(.+)")


async def save(store: Store, turn: Turn, name: str, content: bytes) -> str:
    """Keep a file, and return the address by which this conversation alone can read it."""
    total = turn.state.notes.get(EVENT, {}).get("total", 0) + len(content)
    if total > MAX_CONVERSATION_BYTES:
        raise TooLarge(f"A conversation can hold {MAX_CONVERSATION_BYTES >> 20} MB of files.")
    queue = SCHEME + secrets.token_hex(16)
    pieces = (content[at : at + _PIECE_BYTES] for at in range(0, len(content) + 1, _PIECE_BYTES))
    payloads = ({"base64": base64.b64encode(piece).decode()} for piece in pieces)
    await store.enqueue([Item(turn.conversation_id, queue, payload) for payload in payloads])
    address = f"{queue}/{quote(name, safe='')}"
    await turn.record({"event": EVENT, "address": address, "total": total, "lasting": True})
    return address


async def read(store: Store, conversation_id: str, address: str) -> tuple[str, bytes]:
    """A file's name and content."""
    found, most = _ADDRESS.fullmatch(address), MAX_FILE_BYTES // _PIECE_BYTES + 1
    if not (found and (items := await store.peek(conversation_id, found[1], most))):
        raise BotError("This conversation has no such file.")
    return unquote(found[2]), b"".join(base64.b64decode(item.payload["base64"]) for item in items)


def is_address(text: object) -> bool:
    return isinstance(text, str) and _ADDRESS.fullmatch(text) is not None
