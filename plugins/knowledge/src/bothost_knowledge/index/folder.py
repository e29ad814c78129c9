"""An index on disk, which several processes may search while one of them writes."""

import asyncio
import logging
import sqlite3
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import replace as with_fields
from itertools import islice
from pathlib import Path
from typing import ParamSpec, TypeVar

import numpy as np
from filelock import FileLock, Timeout
from msgspec.structs import replace

from bothost import BotError
from bothost.jsonio import loads
from bothost.services.retrieval import Embedder, Passage, Progress
from bothost_knowledge.chunks import Chunk
from bothost_knowledge.index.calibration import Calibration, calibrate, still_fits
from bothost_knowledge.index.catalog import FORMAT_WITH_VECTORS, Catalog, State
from bothost_knowledge.index.chroma import PAGE_SIZE, Chroma, ChromaFailed
from bothost_knowledge.index.ranking import Query, Ranking
from bothost_knowledge.index.records import Key, Record, Update
from bothost_knowledge.settings import ServerSettings

BATCH_SIZE = 256
LOCK_POLL_SECONDS = 0.05

T = TypeVar("T")
P = ParamSpec("P")
logger = logging.getLogger("bothost")


async def run_to_end(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run in a thread, and wait for it even if cancelled: it uses what the caller will close."""
    running = asyncio.ensure_future(asyncio.to_thread(work, *args, **kwargs))
    try:
        return await asyncio.shield(running)
    finally:
        if not running.done():
            await asyncio.wait([running])


class IndexFolder:
    def __init__(self, path: Path, server: ServerSettings | None, embedder: Embedder) -> None:
        self._path = path
        self._file = path / "catalog.db"
        self._server = server
        self.embedder = embedder
        self._writers = asyncio.Lock()
        self._searchers = asyncio.Lock()
        self._searching = threading.Lock()
        self._reader: Catalog | None = None
        self._ranking: Ranking | None = None
        self._chroma: Chroma | None = None
        self._chroma_opened_at: State | None = None

    @property
    def is_loaded(self) -> bool:
        return self._ranking is not None

    @property
    def size(self) -> int:
        return self._ranking.size if self._ranking else 0

    @asynccontextmanager
    async def writing(self, progress: Progress) -> AsyncIterator[Catalog]:
        """Keep out other writers, of this process and of others."""
        lock = self._lock()
        try:
            async with self._writers:
                while not await run_to_end(_try, lock):
                    progress("Waiting for another process that is indexing", 0, 0)
                    await asyncio.sleep(LOCK_POLL_SECONDS)
                with closing(await run_to_end(Catalog.create_if_unusable, self._file)) as catalog:
                    if await run_to_end(catalog.format) == FORMAT_WITH_VECTORS:
                        await run_to_end(self._move_vectors_to_chroma, catalog)
                    yield catalog
        except (OSError, sqlite3.Error) as error:
            advice = "It must be writable. If it is damaged, delete it to have it built again."
            raise BotError(f"The index in {self._path} failed: {error}. {advice}") from error
        finally:
            lock.release()

    async def change(
        self, catalog: Catalog, updates: list[Update], removed: list[Key], progress: Progress
    ) -> None:
        state = await run_to_end(catalog.state)
        is_current = state.is_complete and self._has_usable_vectors(state)
        if not is_current or removed or any(update.records is not None for update in updates):
            await self._write(catalog, updates, removed, progress)
        elif updates:
            await run_to_end(catalog.apply, updates, [], state)

    async def check_embedder(self, catalog: Catalog, progress: Progress) -> None:
        state = await run_to_end(catalog.state)
        if not await still_fits(state.calibration, self.embedder):
            await run_to_end(catalog.set_state, replace(state, embedder=""))
        await self.change(catalog, [], [], progress)

    async def load(self, catalog: Catalog, progress: Progress) -> None:
        """Get ready to search. Call it while `writing`."""
        state = await run_to_end(catalog.state)
        if self._ranking and self._ranking.state == state:
            return
        chroma = await run_to_end(self._open_chroma, state)
        if not chroma or await run_to_end(chroma.count) < await run_to_end(catalog.count):
            await self._write(catalog, [], [], progress)
        await run_to_end(self._load_ranking, catalog)

    def _load_ranking(self, catalog: Catalog) -> None:
        ranking = Ranking(catalog)
        with self._searching:
            if self._reader:
                self._reader.close()
            self._reader, self._ranking = Catalog(self._file), ranking

    async def corrected(self, query: str) -> str:
        assert self._ranking
        return await asyncio.to_thread(self._ranking.corrected, query)

    async def missing_words(self, query: str) -> dict[str, bool]:
        assert self._ranking
        return await asyncio.to_thread(self._ranking.speller.missing, query)

    async def search(self, query: Query) -> list[Passage]:
        async with self._searchers:  # they wait here, and not each in a thread
            return await asyncio.to_thread(self._search, query)

    def _search(self, query: Query) -> list[Passage]:
        with self._searching:
            assert self._reader and self._ranking and self._chroma
            if self._reader.revision() != self._ranking.state.revision:
                self._follow_other_process(self._reader)
                query = with_fields(query, up_to_revision=self._ranking.state.revision)
            if self._ranking.state.embedder != self.embedder.identity:
                logger.warning("%s was built with another embedder. Restart the bot.", self._path)
                query = with_fields(query, vector=None)
            return self._ranking.search(query, self._reader, self._chroma)

    def close(self) -> None:
        with self._searching:
            for part in filter(None, [self._reader, self._chroma]):
                part.close()
            self._reader = self._ranking = self._chroma = self._chroma_opened_at = None

    async def _write(
        self, catalog: Catalog, updates: list[Update], removed: list[Key], progress: Progress
    ) -> None:
        """Add vectors, commit, then delete vectors. Cut short, it leaves old chunks or new ones."""
        old, identity = await run_to_end(catalog.state), self.embedder.identity
        is_calibrated = old.embedder == identity
        calibration = old.calibration if is_calibrated else await calibrate(self.embedder)
        chroma = await run_to_end(self._open_chroma, old) if self._has_usable_vectors(old) else None
        chroma = chroma or await run_to_end(self._empty_chroma, old)
        state = await run_to_end(self._begin, catalog, identity, calibration)

        stored, hashes = await run_to_end(chroma.ids), await run_to_end(catalog.text_hashes)
        new = [record for update in updates for record in update.records or ()]
        going = {*removed, *(update.entry.key for update in updates if update.records is not None)}
        lost = await run_to_end(catalog.records, hashes.keys() - stored)
        staying = [record for record in lost if (record.origin, record.name) not in going]
        missing = list({r.id: r for r in [*new, *staying] if r.id not in stored}.values())
        hashes |= {record.id: record.text_hash for record in new}
        embedded = {text_hash: id for id, text_hash in hashes.items() if id in stored}
        for start in range(0, len(missing), BATCH_SIZE):
            batch = missing[start : start + BATCH_SIZE]
            await self._add_vectors(chroma, batch, embedded, state.revision)
            progress("Embedding chunks", min(start + BATCH_SIZE, len(missing)), len(missing))

        def commit() -> None:
            catalog.apply(updates, removed, replace(state, revision=state.revision + 1))
            progress("Deleting old chunks", 0, 0)
            chroma.delete(list(stored - catalog.text_hashes().keys()))
            self._set_state(catalog, replace(state, revision=state.revision + 2, is_complete=True))

        await run_to_end(commit)

    async def _add_vectors(
        self, chroma: Chroma, records: list[Record], embedded: dict[int, int], revision: int
    ) -> None:
        """`embedded` gives, for a text's hash, a chunk whose vector can be copied."""
        twins = {embedded[r.text_hash]: r.text_hash for r in records if r.text_hash in embedded}
        copied = await run_to_end(chroma.vectors, list(twins))
        vectors = {twins[id]: vector for id, vector in copied.items()}
        if texts := {
            record.text_hash: Chunk(record.text, loads(record.metadata)).embedded_text
            for record in records
            if record.text_hash not in vectors
        }:
            vectors |= zip(texts, await self.embedder.embed(list(texts.values())), strict=True)
        rows = [(record.id, record.facets) for record in records]
        await run_to_end(chroma.add, rows, [vectors[r.text_hash] for r in records], revision)
        embedded |= {record.text_hash: record.id for record in records}

    def _move_vectors_to_chroma(self, catalog: Catalog) -> None:
        """Migrate format 2, in which Chroma was a copy that might be out of date."""
        old = catalog.state()
        chroma = self._empty_chroma(old)
        state = self._begin(catalog, old.embedder, old.calibration)
        rows = catalog.format_2_vectors()
        while batch := list(islice(rows, PAGE_SIZE)):
            vectors = [np.frombuffer(vector, np.float16).astype(np.float32) for *_, vector in batch]
            chroma.add([(id, facets) for id, facets, _ in batch], vectors, state.revision)
        self._set_state(catalog, replace(state, revision=state.revision + 1))
        catalog.drop_format_2_vectors()

    def _begin(self, catalog: Catalog, embedder: str, calibration: Calibration) -> State:
        """Record that Chroma is about to be written to."""
        old = catalog.state()
        location = self._chroma_for(old).location
        state = State(old.token, old.revision + 1, embedder, calibration, location)
        self._set_state(catalog, state)
        return state

    def _set_state(self, catalog: Catalog, state: State) -> None:
        catalog.set_state(state)
        self._chroma_opened_at = state

    def _follow_other_process(self, reader: Catalog) -> None:
        """While a writer is at work, the revision in memory serves."""
        if _try(lock := self._lock()):
            try:
                with suppress(ChromaFailed):  # the search says so
                    self._open_chroma(reader.state())
                self._ranking = Ranking(reader)
            finally:
                lock.release()

    def _lock(self) -> FileLock:
        return FileLock(self._path / "lock", thread_local=False)

    def _chroma_for(self, state: State) -> Chroma:
        if self._chroma is None or self._chroma.token != state.token:
            if self._chroma:
                self._chroma.close()
            self._chroma = Chroma(self._path / "chroma", self._server, state.token)
        return self._chroma

    def _has_usable_vectors(self, state: State) -> bool:
        current = self.embedder.identity, self._chroma_for(state).location
        return (state.embedder, state.chroma_location) == current

    def _open_chroma(self, state: State) -> Chroma | None:
        """`None` if it is damaged. Embedded, it sees other processes' writes only once reopened."""
        chroma = self._chroma_for(state)
        if self._chroma_opened_at != state:
            try:
                chroma.open()
            except ChromaFailed:
                if self._server:
                    raise
                return None
            self._chroma_opened_at = state
        return chroma

    def _empty_chroma(self, state: State) -> Chroma:
        chroma = self._chroma_for(state)
        chroma.empty()
        return chroma


def _try(lock: FileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    return True
