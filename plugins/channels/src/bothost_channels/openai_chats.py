"""Recognise a chat by the messages that its client resends, in any process and after a restart.

A conversation's mark is a job whose kind is the digest of its transcript. Two chats may have gone
the same way, so a second mark also names the caller, and is looked for first. A third job removes
both in time, since no conversation with a job expires.
"""

import asyncio
import hashlib
import logging
import time
from collections.abc import Iterable

from bothost import Store, Turn
from bothost.errors import Refusal
from bothost.jsonio import dumps
from bothost.store import Job
from bothost_channels.openai_wire import SPEAKERS, Said

KEPT_SECONDS = 24 * 3600
SWEEP_SECONDS = 60
_MARKS = ("openai.callers_mark", "openai.mark")
_EXPIRY = "openai.expiry"

logger = logging.getLogger("bothost")


class Chat:
    """`caller` is whatever tells one client from another. It may change in the middle of a chat."""

    def __init__(self, earlier: list[Said], caller: object) -> None:
        self._caller = dumps(caller)
        self._is_new = not any(message.role in SPEAKERS for message in earlier)
        self._transcript = hashlib.sha256(_encode(earlier))

    async def claim(self, store: Store) -> Job | None:
        """The mark of a conversation that has come exactly this far."""
        for kind in () if self._is_new else self._kinds():
            for mark in await store.claim(kind, time.time(), KEPT_SECONDS, 1):
                return mark
        return None

    def mark(self, turn: Turn, *said: Said) -> None:
        """Have the turn's commit move the conversation's marks on."""
        self._transcript.update(_encode(said))
        now, conversation_id = time.time(), turn.conversation_id
        place = {"version": turn.version + len(turn.new_events) + len(turn.remarks)}
        for name, kind in zip(_MARKS, self._kinds(), strict=True):
            # The newest is claimed first: an older chat that went the same way may have timed out.
            turn.jobs[name] = Job(conversation_id, name, kind, -now, place)
        turn.jobs[_EXPIRY] = Job(conversation_id, _EXPIRY, _EXPIRY, now + KEPT_SECONDS)

    def _kinds(self) -> tuple[str, str]:
        digest = self._transcript.digest()
        with_caller = hashlib.sha256(digest + self._caller).digest()
        return f"openai:{with_caller[:24].hex()}", f"openai:{digest[:24].hex()}"


async def has_moved_on(turn: Turn, mark: Job) -> bool:
    """Whether another request has continued the conversation, by way of its other mark."""
    later = await turn.events(mark.payload["version"])
    return any(e["event"] == "user" and e.get("input_channel") == turn.channel for e in later)


async def sweep(store: Store) -> None:
    async def remove(job: Job) -> None:
        await asyncio.gather(*(store.cancel(job.conversation_id, name) for name in _MARKS))
        await store.finish(job)

    while True:
        try:
            while jobs := await store.claim(_EXPIRY, time.time(), SWEEP_SECONDS, 100):
                await asyncio.gather(*map(remove, jobs))
        except Refusal as error:
            logger.debug("Old chats wait for the store: %s", error)
        await asyncio.sleep(SWEEP_SECONDS)


def _encode(messages: Iterable[Said]) -> bytes:
    """System messages are left out: clients put the time in them, and the bot ignores them."""
    return b"".join(
        dumps((m.role, m.text.strip(), m.images)) for m in messages if m.role in SPEAKERS
    )
