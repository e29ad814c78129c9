"""Each channel has ids of its own. Where another channel has used an id, it gets an alias for it.

An alias reads `222~telegram~<digest>`. No channel can occupy another's, because an id that has this
form is itself always replaced by an alias.
"""

import hashlib
import re

from bothost.events import Event
from bothost.jsonio import dumps
from bothost.messages import MAX_ID_LENGTH
from bothost.store import Store

_SUFFIX = re.compile(r"~[^~]{0,32}~[0-9a-f]{16}\Z")
_LONG_ID = "bothost.long_id"


def alias_of(external_id: str, channel: str) -> str:
    digest = hashlib.sha256(dumps([channel, external_id])).hexdigest()[:16]
    suffix = f"~{channel.replace('~', '')[:32]}~{digest}"
    return external_id[: MAX_ID_LENGTH - len(suffix)] + suffix


def is_alias(conversation_id: str) -> bool:
    return "~" in conversation_id and _SUFFIX.search(conversation_id) is not None


def first_events(alias: str, external_id: str) -> list[Event]:
    """An alias may have no room for the whole id, which the log then keeps."""
    return [{"event": _LONG_ID, "id": external_id}] if len(alias) == MAX_ID_LENGTH else []


async def external_id(store: Store, conversation_id: str) -> str:
    """The id by which a conversation's channel knows it."""
    if not is_alias(conversation_id):
        return conversation_id
    log = await store.events(conversation_id) if len(conversation_id) == MAX_ID_LENGTH else []
    whole: list[str] = [event["id"] for event in log if event["event"] == _LONG_ID]
    return whole[0] if whole else _SUFFIX.sub("", conversation_id)
