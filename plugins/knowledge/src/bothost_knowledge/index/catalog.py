"""The SQLite file that says what is indexed. Each change to it is one transaction."""

import sqlite3
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct, field

from bothost.jsonio import dumps, loads_as
from bothost_knowledge.index.calibration import Calibration
from bothost_knowledge.index.records import Entry, Key, Record, Update, digest

FORMAT = 3
"""Raise it when the tables, the chunks or the terms change. Older ones are migrated or rebuilt."""
FORMAT_WITH_VECTORS = 2
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE state (revision, json);
CREATE TABLE entries (origin, name, digest, stamp, problem, PRIMARY KEY (origin, name));
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY, origin, name, source, text, metadata, language, question,
    gist, terms, facets -- gist is Record.text_hash
);
CREATE INDEX chunks_of_entry ON chunks (origin, name);
PRAGMA user_version = {FORMAT};
"""
_AMONG = "IN (SELECT value FROM json_each(?))"


class State(Struct, frozen=True):
    token: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    """Keeps apart the indexes that share a Chroma server."""
    revision: int = 0
    embedder: str = ""
    calibration: Calibration = Calibration()
    chroma_location: int | None = field(default=None, name="mirrored_in")
    is_complete: bool = False
    """Chroma has the vectors of exactly these chunks. Not during a change or a failed one."""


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
            if catalog.format() in (FORMAT, FORMAT_WITH_VECTORS):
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

    def format(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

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

    def languages(self) -> Counter[str]:
        """How many chunks are in each."""
        return Counter(dict(self._db.execute("SELECT language, count(*) FROM chunks GROUP BY 1")))

    def records(self, ids: Iterable[int]) -> list[Record]:
        rows = self._db.execute(f"SELECT * FROM chunks WHERE id {_AMONG}", [_json(ids)])
        return list(map(Record._make, rows))

    def text_hashes(self) -> dict[int, int]:
        """Of each chunk, by its id."""
        return dict(self._db.execute("SELECT id, gist FROM chunks"))

    def apply(self, updates: Sequence[Update], removed: Sequence[Key], state: State) -> None:
        replaced = [update.entry.key for update in updates if update.records is not None]
        records = [record for update in updates for record in update.records or ()]
        with self._db:
            query = "DELETE FROM chunks WHERE origin = ? AND name = ?"
            self._db.executemany(query, [*replaced, *removed])
            self._db.executemany("DELETE FROM entries WHERE origin = ? AND name = ?", removed)
            entries = [update.entry for update in updates]
            self._db.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", entries)
            marks = ", ".join("?" * len(Record._fields))
            self._db.executemany(f"REPLACE INTO chunks VALUES ({marks})", sorted(records))
            self.set_state(state)

    def searchable(self) -> list[tuple[int, str, bytes, bytes]]:
        """By id. What was taught takes the place of a file of that name, or of that question."""
        return self._db.execute(
            """SELECT id, language, terms, facets FROM chunks WHERE NOT (
                origin = 'file' AND name IN (SELECT name FROM entries WHERE origin = 'document')
                OR origin != 'answer'
                    AND question IN (SELECT question FROM chunks WHERE origin = 'answer')
                    AND question != ''
            ) ORDER BY id"""
        ).fetchall()

    def format_2_vectors(self) -> Iterator[tuple[int, bytes, bytes]]:
        """Each chunk's id, its facets, and its vector in half precision."""
        join = "chunks CROSS JOIN vectors ON embedder = ? AND vectors.gist = chunks.gist"
        embedder = digest(self.state().embedder)
        return self._db.execute(f"SELECT id, facets, vector FROM {join}", [embedder])

    def drop_format_2_vectors(self) -> None:
        self._db.executescript(
            f"""BEGIN; DROP TABLE vectors; DROP INDEX chunks_of_gist;
            PRAGMA user_version = {FORMAT}; COMMIT; VACUUM;"""
        )


def _json(values: Iterable[object]) -> str:
    return dumps(list(values)).decode()
