"""Recognise a chat by the messages that its client resends, in any process and after a restart.

A conversation's mark is a job whose kind is the digest of its transcript, so that only one request
can claim it. A second job removes the mark in time, since no conversation with a job expires.
"""

import asyncio
import hashlib
import logging
import time

from bothost import Store
from bothost.errors import Refusal
from bothost.jsonio import dumps
from bothost.store import Job
from bothost_channels.openai_wire import SPEAKERS, Said

KEPT_SECONDS = 24 * 3600
SWEEP_SECONDS = 60
_MARK, _EXPIRY = "openai.mark", "openai.expiry"

logger = logging.getLogger("bothost")


async def mark(store: Store, conversation_id: str, transcript: list[Said]) -> None:
    now = time.time()
    await asyncio.gather(
        store.schedule(Job(conversation_id, _EXPIRY, _EXPIRY, now + KEPT_SECONDS)),
        # The newest is claimed first: an older chat that went the same way may have timed out.
        store.schedule(Job(conversation_id, _MARK, _kind(transcript), -now)),
    )


async def claim(store: Store, transcript: list[Said]) -> str | None:
    """A conversation that has come exactly this far. Two people may have had the same exchange."""
    if any(message.role in SPEAKERS for message in transcript):
        for job in await store.claim(_kind(transcript), time.time(), KEPT_SECONDS, 1):
            await store.finish(job)
            return job.conversation_id
    return None


async def sweep(store: Store) -> None:
    while True:
        try:
            while jobs := await store.claim(_EXPIRY, time.time(), SWEEP_SECONDS, 100):
                for job in jobs:
                    if job.name == _EXPIRY:  # bring the mark here, where it can be claimed
                        await store.schedule(Job(job.conversation_id, _MARK, _EXPIRY, 0))
                    await store.finish(job)
        except Refusal as error:
            logger.debug("Old chats wait for the store: %s", error)
        await asyncio.sleep(SWEEP_SECONDS)


def _kind(transcript: list[Said]) -> str:
    """System messages are left out: clients put the time in them, and the bot ignores them."""
    said = [(m.role, m.text.strip(), m.images) for m in transcript if m.role in SPEAKERS]
    return f"openai:{hashlib.sha256(dumps(said)).hexdigest()[:48]}"
