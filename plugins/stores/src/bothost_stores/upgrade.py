"""Data in other formats. Version 0.1 kept queue items and keys as jobs."""

import hashlib
import time
from collections.abc import Iterator
from typing import NamedTuple

from bothost import BotError
from bothost.store import Item, Job


def refuse_newer(found: int, known: int) -> None:
    if found > known:
        raise BotError(
            f"Its data has format {found}, and this bothost knows formats up to {known}. "
            "Upgrade bothost-stores."
        )


class Conversion(NamedTuple):
    """A job to delete, and what takes its place."""

    job: Job
    item: Item | None = None
    key: str | None = None
    version: int = 0
    updated: float = 0.0


def convert_jobs(jobs: list[Job]) -> Iterator[Conversion]:
    """Given all of one conversation's jobs. Items come in their queue's order."""
    # A queue had a job of its own name, and its items' kind was a digest of that name.
    queues = {
        hashlib.sha256(f"{job.name} {job.conversation_id}".encode()).hexdigest()[:32]: job.name
        for job in jobs
    }
    for job in sorted(jobs, key=lambda job: job.due):
        if queue := queues.get(job.kind):
            # A retried head is due at 0.
            created = job.payload.get("made") or job.due or time.time()
            yield Conversion(job, Item(job.conversation_id, queue, job.payload, job.name, created))
        elif job.name in ("openai.mark", "openai.callers_mark"):
            yield Conversion(job, key=job.kind, version=job.payload["version"], updated=-job.due)
        elif job.name == "openai.expiry":
            yield Conversion(job)
