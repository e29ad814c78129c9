"""The SQLite file that says what is indexed. Each change to it is one transaction."""

import sqlite3
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from bothost.jsonio import dumps, loads_as
from bothost_knowledge.index.calibration import Calibration
from bothost_knowledge.index.records import Entry, Key, Record, Update, digest

Vectors = NDArray[np.float32]

FORMAT = 2
"""Raise it when the tables, the chunks or the terms change: the index is then built anew."""
_STORED = np.float16
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE state (revision, json);
CREATE TABLE entries (origin, name, digest, stamp, problem, PRIMARY KEY (origin, name));
CREATE TABLE chunks (id INTEGER PRIMARY KEY, {", ".join(Record._fields[1:])});
CREATE INDEX chunks_of_entry ON chunks (origin, name);
CREATE INDEX chunks_of_gist ON chunks (gist);
CREATE TABLE vectors (embedder, gist, vector, PRIMARY KEY (embedder, gist));
PRAGMA user_version = {FORMAT};
"""
_WITH_VECTORS = "chunks CROSS JOIN vectors ON embedder = ? AND vectors.gist = chunks.gist"
_AMONG = "IN (SELECT value FROM json_each(?))"


class State(Struct, frozen=True):
    token: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    """Keeps apart the indexes that share a Chroma server."""
    revision: int = 0
    embedder: str = ""
    calibration: Calibration = Calibration()
    mirrored_in: int | None = None
    """The Chroma that has exactly these chunks. `None` while it is being written to."""


class Catalog:
    """One connection, for one thread at a time."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, check_same_thread=False, timeout=30)
        self._db.execute("PRAGMA mmap_size = 1073741824")

    @classmethod
    def create_if_unusable(cls, path: Path) -> "Catalog":
        """All in it can be made again, so one that is damaged or of another format is replaced."""
        try:
            catalog = cls(path)
            if catalog._db.execute("PRAGMA user_version").fetchone()[0] == FORMAT:
                catalog.state()
                return catalog
            catalog.close()
        except sqlite3.OperationalError:
            raise
        except (sqlite3.DatabaseError, TypeError):
            pass
        for file in path.parent.glob(f"{path.name}*"):
            file.unlink()
        catalog = cls(path)
        catalog._db.executescript(_SCHEMA)
        catalog.set_state(State())
        return catalog

    def close(self) -> None:
        self._db.close()

    def state(self) -> State:
        return loads_as(State, self._db.execute("SELECT json FROM state").fetchone()[0])

    def set_state(self, state: State) -> None:
        with self._db:
            row = [state.revision, dumps(state)]
            self._db.execute("REPLACE INTO state (rowid, revision, json) VALUES (1, ?, ?)", row)

    def revision(self) -> int:
        return int(self._db.execute("SELECT revision FROM state").fetchone()[0])

    def entries(self, origins: Sequence[str]) -> dict[Key, Entry]:
        rows = self._db.execute(f"SELECT * FROM entries WHERE origin {_AMONG}", [_json(origins)])
        return {entry.key: entry for entry in map(Entry._make, rows)}

    def sizes(self) -> dict[Key, int]:
        rows = self._db.execute("SELECT origin, name, count(*) FROM chunks GROUP BY 1, 2")
        return {(origin, name): count for origin, name, count in rows}

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM chunks").fetchone()[0])

    def records(self) -> Iterator[Record]:
        return map(Record._make, self._db.execute("SELECT * FROM chunks"))

    def embedded(self, embedder: str, gists: Iterable[int]) -> set[int]:
        query = f"SELECT gist FROM vectors WHERE embedder = ? AND gist {_AMONG}"
        return {gist for (gist,) in self._db.execute(query, [digest(embedder), _json(gists)])}

    def keep_vectors(self, embedder: str, gists: Sequence[int], vectors: Vectors) -> None:
        """They are kept ahead of their chunks, so a sync that is cut short has not been in vain."""
        key = digest(embedder)
        rows = [(key, g, v.tobytes()) for g, v in zip(gists, vectors.astype(_STORED), strict=True)]
        with self._db:
            self._db.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    def apply(
        self, updates: Sequence[Update], removed: Sequence[Key], state: State
    ) -> tuple[set[int], set[int]]:
        """Return the ids of the chunks that came, and of those that went."""
        replaced = [update.entry.key for update in updates if update.records is not None]
        records = [record for update in updates for record in update.records or ()]
        before: set[int] = set()
        with self._db:
            for key in [*replaced, *removed]:
                query = "DELETE FROM chunks WHERE origin = ? AND name = ? RETURNING id"
                before.update(id for (id,) in self._db.execute(query, key))
            self._db.executemany("DELETE FROM entries WHERE origin = ? AND name = ?", removed)
            entries = [update.entry for update in updates]
            self._db.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", entries)
            marks = ", ".join("?" * len(Record._fields))
            self._db.executemany(f"REPLACE INTO chunks VALUES ({marks})", sorted(records))
            self.set_state(state)
        after = {record.id for record in records}
        return after - before, before - after

    def drop_unused_vectors(self, embedder: str) -> None:
        unused = "embedder != ? OR gist NOT IN (SELECT gist FROM chunks)"
        with self._db:
            self._db.execute(f"DELETE FROM vectors WHERE {unused}", [digest(embedder)])

    def ids(self) -> list[int]:
        return [id for (id,) in self._db.execute("SELECT id FROM chunks")]

    def in_force(self) -> list[tuple[int, str, bytes, bytes]]:
        """By id. What was taught takes the place of a file of that name, or of that question."""
        return self._db.execute(
            """SELECT id, language, terms, facets FROM chunks WHERE NOT (
                origin = 'file' AND name IN (SELECT name FROM entries WHERE origin = 'document')
                OR origin != 'answer'
                    AND question IN (SELECT question FROM chunks WHERE origin = 'answer')
                    AND question != ''
            ) ORDER BY id"""
        ).fetchall()

    def fetch(self, embedder: str, ids: Iterable[int], columns: str) -> tuple[list[Any], Vectors]:
        """These columns of the chunks that still exist, and their vectors."""
        query = f"SELECT {columns}, vector FROM {_WITH_VECTORS} WHERE id {_AMONG} ORDER BY id"
        found = self._db.execute(query, [digest(embedder), _json(ids)]).fetchall()
        packed = np.frombuffer(b"".join(row[-1] for row in found), _STORED)
        return [row[:-1] for row in found], packed.reshape(len(found) or 1, -1).astype(np.float32)


def _json(values: Iterable[object]) -> str:
    return dumps(list(values)).decode()
