"""Find out what `--from` names, and stream its conversations."""

import os
from collections.abc import AsyncIterator, Iterator
from itertools import islice
from pathlib import Path

import sqlalchemy as sa

from bothost import BotError, Store
from bothost.bot import connect_store
from bothost.project import Project
from bothost.store import Summary
from bothost.threads import Worker
from bothost_stores.address import locate_database
from bothost_stores.sql import SqlStore
from bothost_workbench.history.databases import parse_url, read_database
from bothost_workbench.history.recording import Recording
from bothost_workbench.history.trackers import read_trackers

OWN_STORE = "store"
BATCH = 32


async def batches(source: str, project: Project) -> AsyncIterator[list[Recording]]:
    if source != OWN_STORE:
        recordings = _open(source)
    else:
        store = connect_store(project.context())
        project.problems.raise_errors()
        if not isinstance(store, SqlStore):
            async for recording in _through_store(store):
                yield [recording]
            return
        # Starting the store would create or migrate its tables.
        url = locate_database(store.settings, store.context).engine.url
        recordings = read_database(url, own_tables=True)
    reader = Worker()
    try:
        while batch := await reader.run(lambda: list(islice(recordings, BATCH))):
            yield batch
    finally:
        reader.retire()


async def summaries(store: Store, after: Summary | None = None) -> AsyncIterator[Summary]:
    """Of a started store, the last updated first."""
    while page := await store.conversations(after=after):
        for after in page:
            yield after


async def _through_store(store: Store) -> AsyncIterator[Recording]:
    await store.start()
    try:
        async for found in summaries(store):
            log = await store.events(found.conversation_id)
            yield Recording(found.conversation_id, log, found.channel)
    finally:
        await store.stop()


def _open(source: str) -> Iterator[Recording]:
    if "://" in source:
        return read_database(parse_url(source))
    path = Path(source)
    if not os.access(path, os.R_OK):
        raise BotError(
            f"There is nothing to read at {path}. Give a database URL, an SQLite file, "
            f"a file or folder of trackers in JSON, or '{OWN_STORE}'."
        )
    if path.is_file():
        with path.open("rb") as file:
            if file.read(15) == b"SQLite format 3":
                return read_database(sa.URL.create("sqlite", database=source))
    return read_trackers(path)
