"""The nearest-neighbour index. It mirrors the catalog's vectors, and can be rebuilt from them."""

import shutil
import threading
import time
import uuid
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from yarl import URL

from bothost import BotError
from bothost_knowledge.index.catalog import Vectors
from bothost_knowledge.index.records import digest
from bothost_knowledge.settings import ServerSettings

PAUSE_SECONDS = 10


class ChromaFailed(BotError):
    pass


class Chroma:
    def __init__(self, folder: Path, server: ServerSettings | None, token: str) -> None:
        self.place = digest(str(server.url) if server else "")
        self._folder = folder
        self._server = server
        self.token = token
        self._retry_at = 0.0
        self._name = f"bothost-{token}"
        self._client: Any = None
        self._collection: Any = None
        self._lock = threading.RLock()

    def open(self) -> int:
        """Return how many chunks it has. It then knows all that other processes have written."""
        with self._working():
            self.close()
            self._client = self._connect()
            self._collection = self._client.get_or_create_collection(
                self._name, configuration={"hnsw": {"space": "ip"}}, embedding_function=None
            )
            self._collection.get(limit=1, include=["embeddings"])  # loads it, or finds it damaged
            return int(self._collection.count())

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

    def add(self, rows: Sequence[tuple[int, bytes]], vectors: Vectors) -> None:
        """Each row is an id and its packed facets."""
        # One key for all: Chroma reads a schema of every key that it has seen with each query.
        metadata = [{"facets": array("I", facets).tolist()} for _, facets in rows]
        with self._working():
            self._collection.add([str(id) for id, _ in rows], vectors, metadata)

    def delete(self, ids: Sequence[int]) -> None:
        with self._working():
            self._collection.delete([str(id) for id in ids])

    def nearest(self, vector: Vectors, count: int, wanted: list[list[int]]) -> list[int]:
        """Among the chunks that have one facet of each list in `wanted`."""
        tests = [
            _joined("$or", [{"facets": {"$contains": key}} for key in keys]) for keys in wanted
        ]
        if time.monotonic() < self._retry_at:
            raise ChromaFailed("Chroma failed a moment ago.")
        try:
            with self._working():
                if self._server and self._collection is None:
                    self.open()
                found = self._collection.query(
                    vector[None], n_results=count, where=_joined("$and", tests), include=[]
                )
        except ChromaFailed:
            self._retry_at = time.monotonic() + PAUSE_SECONDS  # so that turns do not each wait
            raise
        return [int(id) for id in found["ids"][0]]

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
    def _working(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except ChromaFailed:
            raise
        except Exception as error:  # Chroma's errors have no common base
            place = URL(str(self._server.url)).origin() if self._server else self._folder
            raise ChromaFailed(f"Chroma at {place} failed: {error}") from error


def _joined(operator: str, tests: list[Any]) -> Any:
    return {operator: tests} if len(tests) > 1 else next(iter(tests), None)
