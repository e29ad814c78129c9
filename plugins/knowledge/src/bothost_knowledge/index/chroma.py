"""The vectors of the catalog's chunks, under the chunks' ids."""

import shutil
import threading
import time
import uuid
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from yarl import URL

from bothost import BotError
from bothost_knowledge.index.records import digest
from bothost_knowledge.settings import ServerSettings

PAUSE_SECONDS = 10
CACHED_VECTORS = 5000
PAGE_SIZE = 5000
"""Chroma takes little more in one call."""

Vectors = NDArray[np.float32]


class ChromaFailed(BotError):
    pass


class Chroma:
    def __init__(self, folder: Path, server: ServerSettings | None, token: str) -> None:
        self.location = digest(str(server.url) if server else "")
        self._folder = folder
        self._server = server
        self.token = token
        self._retry_at = 0.0
        self._name = f"bothost-{token}"
        self._client: Any = None
        self._collection: Any = None
        self._cache: dict[int, Vectors] = {}
        self._lock = threading.RLock()

    def open(self) -> None:
        """It then knows all that other processes have written."""
        with self._working():
            self.close()
            self._client = self._connect()
            self._collection = self._client.get_or_create_collection(
                self._name, configuration={"hnsw": {"space": "ip"}}, embedding_function=None
            )
            self._collection.get(limit=1, include=["embeddings"])  # loads it, or finds it damaged

    def empty(self) -> None:
        with self._working():
            if self._server:
                self.open()
                self._client.delete_collection(self._name)
            else:
                self.close()
                shutil.rmtree(self._folder, ignore_errors=True)
            self.open()

    def close(self) -> None:
        with self._lock:
            if self._client:
                self._client.close()
            self._client = self._collection = None
            self._cache.clear()

    def count(self) -> int:
        with self._working():
            return int(self._collection.count())

    def ids(self) -> set[int]:
        with self._working():
            starts = range(0, self.count(), PAGE_SIZE)
            pages = (self._collection.get(limit=PAGE_SIZE, offset=n, include=[]) for n in starts)
            return {int(id) for page in pages for id in page["ids"]}

    def add(
        self, rows: Sequence[tuple[int, bytes]], vectors: Sequence[Vectors], revision: int
    ) -> None:
        """Each row is an id and its packed facets."""
        # One key for all facets: with each query, Chroma reads a schema of every key it has seen.
        metadata = [
            {"facets": array("I", facets).tolist(), "revision": revision} for _, facets in rows
        ]
        with self._working():
            self._collection.add([str(id) for id, _ in rows], np.stack(vectors), metadata)

    def delete(self, ids: Sequence[int]) -> None:
        for start in range(0, len(ids), PAGE_SIZE):
            with self._working():
                self._collection.delete([str(id) for id in ids[start : start + PAGE_SIZE]])

    def vectors(self, ids: Sequence[int]) -> dict[int, Vectors]:
        """Of those that it has. Recent ones are cached, as a call takes as long as a search."""
        with self._reading():
            if len(self._cache) > CACHED_VECTORS:
                self._cache.clear()
            if wanted := [str(id) for id in ids if id not in self._cache]:
                found = self._collection.get(wanted, include=["embeddings"])
                rows = np.asarray(found["embeddings"], np.float32)
                self._cache |= zip(map(int, found["ids"]), rows, strict=True)
            return {id: self._cache[id] for id in ids if id in self._cache}

    def nearest(
        self, vector: Vectors, count: int, wanted: list[list[int]], revision: int | None
    ) -> dict[int, float]:
        """Similarities by id, among the chunks that have one facet of each list in `wanted`."""
        tests = [
            _joined("$or", [{"facets": {"$contains": key}} for key in keys]) for keys in wanted
        ]
        if tests and revision is not None:
            # Embedded, it fails if a filter lets through what another process has added since.
            tests.append({"revision": {"$lte": revision}})
        with self._reading():
            found = self._collection.query(
                vector[None], n_results=count, where=_joined("$and", tests), include=["distances"]
            )
        pairs = zip(found["ids"][0], found["distances"][0], strict=True)
        return {int(id): 1 - distance for id, distance in pairs}

    def _connect(self) -> Any:
        import chromadb
        from chromadb.config import Settings

        settings = Settings(anonymized_telemetry=False, _env_file=None)  # type: ignore[call-arg]
        if not self._server:
            # Chroma remembers a path that it failed to open, so a rebuilt one gets a new name.
            path = next(self._folder.glob("db-*"), self._folder / f"db-{uuid.uuid4().hex[:8]}")
            return chromadb.PersistentClient(path, settings)
        url, key = URL(str(self._server.url)), self._server.key
        client: Any = chromadb.HttpClient(
            str(url).rstrip("/"),
            url.port or 8000,
            headers={"Authorization": f"Bearer {key}", "X-Chroma-Token": key} if key else None,
            settings=settings,
        )
        client._server._session.timeout = self._server.timeout  # it has none, and no setting
        return client

    @contextmanager
    def _reading(self) -> Iterator[None]:
        if time.monotonic() < self._retry_at:
            raise ChromaFailed("Chroma failed a moment ago.")
        try:
            with self._working():
                if self._server and self._collection is None:
                    self.open()
                yield
        except ChromaFailed:
            self._retry_at = time.monotonic() + PAUSE_SECONDS  # so that turns do not each wait
            raise

    @contextmanager
    def _working(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
            self._retry_at = 0.0
        except ChromaFailed:
            raise
        except Exception as error:  # Chroma's errors have no common base
            place = URL(str(self._server.url)).origin() if self._server else self._folder
            raise ChromaFailed(f"Chroma at {place} failed: {error}") from error


def _joined(operator: str, tests: list[Any]) -> Any:
    return {operator: tests} if len(tests) > 1 else next(iter(tests), None)
