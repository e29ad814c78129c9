"""Find out what `--from` names, and stream its conversations."""

import os
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing
from functools import partial
from itertools import islice
from pathlib import Path

from bothost import BotError, Store
from bothost.app import connect_store
from bothost.project import Project
from bothost.store import Summary
from bothost.threads import Worker
from bothost_workbench.history.recording import ConversationFilter, Recording
from bothost_workbench.history.trackers import read_trackers

OWN_STORE = "store"
BATCH = 32

Batches = AsyncGenerator[list[Recording], None]
Conversations = Callable[[ConversationFilter], Batches]


def find_source(source: str, project: Project) -> Conversations:
    """Nothing is read yet. A relative path keeps its meaning if the working folder changes."""
    if source == OWN_STORE:
        return partial(_from_own_store, project)
    if source.startswith(("mongodb://", "mongodb+srv://")):
        from bothost_workbench.history.mongodb import read_collection

        return lambda wanted: _in_batches(read_collection(source, wanted))
    if "://" in source:
        return _database(source)
    path = Path(source).absolute()
    if not os.access(path, os.R_OK):
        raise BotError(
            f"There is nothing to read at {source}. Give a database URL, an SQLite file, "
            f"a file or folder of trackers in JSON, or '{OWN_STORE}'."
        )
    if path.is_file():
        with path.open("rb") as file:
            if file.read(15) == b"SQLite format 3":
                return _database(path)
    return lambda wanted: _in_batches(read_trackers(path, wanted))


def _database(address: str | Path) -> Conversations:
    from bothost_workbench.history.databases import read_database, url_of

    url = url_of(address)
    return lambda wanted: _in_batches(read_database(url, wanted))


async def _from_own_store(project: Project, wanted: ConversationFilter) -> Batches:
    from bothost_stores.sql.store import SqlStore
    from bothost_workbench.history.databases import read_database

    store = connect_store(project.context())
    project.problems.raise_errors()
    if isinstance(store, SqlStore):  # starting it would create or migrate its tables
        url = store.database.url
        found = _in_batches(read_database(url, wanted, own_tables=True))
    else:
        found = _through_store(store, wanted)
    async with aclosing(found):
        async for batch in found:
            yield batch


async def _in_batches(recordings: Iterator[Recording]) -> Batches:
    reader = Worker()
    try:
        while batch := await reader.run(lambda: list(islice(recordings, BATCH))):
            yield batch
    finally:
        reader.retire()


async def _through_store(store: Store, wanted: ConversationFilter) -> Batches:
    await store.start()
    try:
        found: Summary | None = None
        while page := await store.conversations(after=found):
            for found in page:
                if wanted.includes(found.conversation_id):
                    log = await store.events(found.conversation_id)
                    yield [Recording(found.conversation_id, log, found.channel)]
    finally:
        await store.stop()
