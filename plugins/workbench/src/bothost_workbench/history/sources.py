"""Find out what `--from` names, and stream its conversations."""

import os
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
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


async def batches(
    source: str, project: Project, latest: int | None = None
) -> AsyncGenerator[list[Recording], None]:
    """With `latest`, a database gives only that many, the last updated first."""
    if source != OWN_STORE:
        recordings = _open(source, latest)
    else:
        store = connect_store(project.context())
        project.problems.raise_errors()
        if not isinstance(store, SqlStore):
            async for recording in _through_store(store):
                yield [recording]
            return
        # Starting the store would create or migrate its tables.
        url = locate_database(store.settings, store.context).engine.url
        recordings = read_database(url, latest, own_tables=True)
    reader = Worker()
    try:
        while batch := await reader.run(lambda: list(islice(recordings, BATCH))):
            yield batch
    finally:
        reader.retire()


async def _through_store(store: Store) -> AsyncIterator[Recording]:
    await store.start()
    try:
        found: Summary | None = None
        while page := await store.conversations(after=found):
            for found in page:
                log = await store.events(found.conversation_id)
                yield Recording(found.conversation_id, log, found.channel)
    finally:
        await store.stop()


def _open(source: str, latest: int | None) -> Iterator[Recording]:
    if "://" in source:
        return read_database(parse_url(source), latest)
    path = Path(source)
    if not os.access(path, os.R_OK):
        raise BotError(
            f"There is nothing to read at {path}. Give a database URL, an SQLite file, "
            f"a file or folder of trackers in JSON, or '{OWN_STORE}'."
        )
    if path.is_file():
        with path.open("rb") as file:
            if file.read(15) == b"SQLite format 3":
                return read_database(sa.URL.create("sqlite", database=source), latest)
    return read_trackers(path)
