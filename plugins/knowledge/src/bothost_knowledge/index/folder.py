"""An index on disk, which several processes may search while one of them writes."""

import asyncio
import logging
import sqlite3
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import replace as with_fields
from pathlib import Path
from typing import ParamSpec, TypeVar

from filelock import FileLock, Timeout
from msgspec.structs import replace

from bothost import BotError
from bothost.jsonio import loads
from bothost.services.retrieval import Embedder, Passage, Progress
from bothost_knowledge.chunks import Chunk
from bothost_knowledge.index.calibration import calibrate, still_fits
from bothost_knowledge.index.catalog import Catalog, State
from bothost_knowledge.index.chroma import Chroma, ChromaFailed
from bothost_knowledge.index.ranking import Query, Ranking
from bothost_knowledge.index.records import Key, Update
from bothost_knowledge.settings import ServerSettings

EMBEDDED_AT_ONCE = 256
MIRRORED_AT_ONCE = 1000
LOCK_POLL_SECONDS = 0.05

T = TypeVar("T")
P = ParamSpec("P")
logger = logging.getLogger("bothost")


async def finished(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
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
        self._embedder = embedder
        self._writers = asyncio.Lock()
        self._searchers = asyncio.Lock()
        self._searching = threading.Lock()
        self._reader: Catalog | None = None
        self._ranking: Ranking | None = None
        self._chroma: Chroma | None = None
        self._chroma_knows: State | None = None

    @property
    def is_loaded(self) -> bool:
        return self._ranking is not None

    @asynccontextmanager
    async def writing(self, progress: Progress) -> AsyncIterator[Catalog]:
        """Keep out other writers, of this process and of others."""
        lock = self._lock()
        try:
            async with self._writers:
                while not await finished(_try, lock):
                    progress("Waiting for another process that is indexing", 0, 0)
                    await asyncio.sleep(LOCK_POLL_SECONDS)
                with closing(await finished(Catalog.create_if_unusable, self._file)) as catalog:
                    yield catalog
        except (OSError, sqlite3.Error) as error:
            advice = "It must be writable. If it is damaged, delete it to have it built again."
            raise BotError(f"The index in {self._path} failed: {error}. {advice}") from error
        finally:
            lock.release()

    async def change(
        self, catalog: Catalog, updates: list[Update], removed: list[Key], progress: Progress
    ) -> None:
        """Embed, commit, then mirror. Cut short at any point, it leaves a whole catalog."""
        old = await finished(catalog.state)
        identity = self._embedder.identity
        same_embedder = old.embedder == identity
        if same_embedder and not removed and all(update.records is None for update in updates):
            if updates:
                await finished(catalog.apply, updates, [], old)
            if old.mirrored_in != self._chroma_for(old).place:
                await finished(self._mirror_all, catalog, progress)
            return

        new = replace(old, revision=old.revision + 1, embedder=identity, mirrored_in=None)
        if not same_embedder:
            new = replace(new, calibration=await calibrate(self._embedder))
        missing = await finished(_unembedded, catalog, identity, updates, not same_embedder)
        for gists in _batches(list(missing), EMBEDDED_AT_ONCE, "Embedding", progress):
            vectors = await self._embedder.embed([missing[gist] for gist in gists])
            await finished(catalog.keep_vectors, identity, gists, vectors)

        def commit() -> None:
            in_step = same_embedder and self._is_mirrored(catalog)
            came, went = catalog.apply(updates, removed, new)
            if in_step:
                self._mirror(catalog, list(came), list(went), progress)
            else:
                self._mirror_all(catalog, progress)
            if went or not same_embedder:
                catalog.drop_unused_vectors(identity)

        await finished(commit)

    async def check_embedder(self, catalog: Catalog, progress: Progress) -> None:
        state = await finished(catalog.state)
        if not await still_fits(state.calibration, self._embedder):
            await finished(catalog.set_state, replace(state, embedder=""))
            await finished(catalog.drop_unused_vectors, "")
        await self.change(catalog, [], [], progress)

    def load(self, catalog: Catalog, progress: Progress) -> None:
        """Get ready to search. Call it while `writing`."""
        if self._ranking and self._ranking.state == catalog.state():
            return
        if not self._is_mirrored(catalog):
            self._mirror_all(catalog, progress)
        ranking = Ranking(catalog)
        with self._searching:
            self._use(ranking)

    async def search(self, query: Query) -> list[Passage]:
        async with self._searchers:  # they wait here, and not each in a thread
            return await asyncio.to_thread(self._search, query)

    def _search(self, query: Query) -> list[Passage]:
        with self._searching:
            assert self._reader and self._ranking and self._chroma
            if self._reader.revision() != self._ranking.state.revision:
                self._follow_other_process(self._reader)
            if self._ranking.state.embedder != self._embedder.identity:
                logger.warning("%s was built with another embedder. Restart the bot.", self._path)
                query = with_fields(query, vector=None)
            return self._ranking.search(query, self._reader, self._chroma)

    def close(self) -> None:
        with self._searching:
            for part in filter(None, [self._reader, self._chroma]):
                part.close()
            self._reader = self._ranking = self._chroma = self._chroma_knows = None

    def _use(self, ranking: Ranking) -> None:
        if self._reader:
            self._reader.close()
        self._reader, self._ranking = Catalog(self._file), ranking

    def _follow_other_process(self, reader: Catalog) -> None:
        """While a writer is at work, the revision in memory serves."""
        if _try(lock := self._lock()):
            try:
                with suppress(ChromaFailed):  # the search says so
                    self._is_mirrored(reader)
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

    def _is_mirrored(self, catalog: Catalog) -> bool:
        """Embedded Chroma does not see what another process wrote until it is opened again."""
        state = catalog.state()
        chroma = self._chroma_for(state)
        if state.mirrored_in != chroma.place:
            return False
        if self._chroma_knows != state:
            try:
                if chroma.open() != catalog.count():
                    return False
            except ChromaFailed:
                if self._server:
                    raise
                return False
            self._chroma_knows = state
        return True

    def _mirror_all(self, catalog: Catalog, progress: Progress) -> None:
        state = catalog.state()
        catalog.set_state(replace(state, revision=state.revision + 1, mirrored_in=None))
        self._chroma_for(state).empty()
        self._mirror(catalog, catalog.ids(), [], progress)

    def _mirror(
        self, catalog: Catalog, came: list[int], went: list[int], progress: Progress
    ) -> None:
        state = catalog.state()
        chroma = self._chroma_for(state)
        for ids in _batches(came, MIRRORED_AT_ONCE, "Indexing", progress):
            chroma.add(*catalog.fetch(state.embedder, ids, "id, facets"))
        for ids in _batches(went, MIRRORED_AT_ONCE, "Deleting", progress):
            chroma.delete(ids)
        self._chroma_knows = replace(state, mirrored_in=chroma.place)
        catalog.set_state(self._chroma_knows)


def _try(lock: FileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    return True


def _unembedded(
    catalog: Catalog, embedder: str, updates: list[Update], also_kept: bool
) -> dict[int, str]:
    records = [record for update in updates for record in update.records or ()]
    records += catalog.records() if also_kept else ()
    done = catalog.embedded(embedder, {record.gist for record in records})
    return {r.gist: Chunk(r.text, loads(r.metadata)).gist for r in records if r.gist not in done}


def _batches(
    items: Sequence[T], size: int, doing: str, progress: Progress
) -> Iterator[Sequence[T]]:
    for start in range(0, len(items), size):
        yield items[start : start + size]
        progress(f"{doing} chunks", min(start + size, len(items)), len(items))
