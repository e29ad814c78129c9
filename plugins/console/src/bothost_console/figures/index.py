"""The counts, in a SQLite file that the workers of one machine share. It holds no message's text.

A conversation's counts are replaced, never added to, in one transaction with the version that they
stand for. Triggers keep each day's totals in step, so the overview reads a few rows for each day.
"""

import sqlite3
from collections.abc import Callable
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from bothost.errors import StoreUnavailable
from bothost.store import Summary
from bothost.threads import Worker
from bothost_console.figures.counting import Visit

T = TypeVar("T")

FORMAT = 1
"""Raise it when the tables or the counting change, and all is counted again."""

_TABLES = {
    "progress": "(basis TEXT, caught_up REAL, next_sweep REAL, is_swept INTEGER)",
    "conversations": """(number INTEGER PRIMARY KEY, id TEXT UNIQUE, version INTEGER, updated REAL,
        last_position INTEGER, last_started REAL, channel TEXT)""",
    "counts": """(conversation INTEGER, started REAL, name TEXT, label TEXT, day TEXT,
        amount NUMERIC, position INTEGER,
        PRIMARY KEY (conversation, started, name, label)) WITHOUT ROWID""",
    "totals": """(name TEXT, day TEXT, label TEXT, amount NUMERIC, visits INTEGER,
        PRIMARY KEY (name, day, label)) WITHOUT ROWID""",
}
_UPKEEP = (
    "CREATE INDEX conversations_by_time ON conversations (updated)",
    "CREATE INDEX counts_by_name ON counts (name, label, started)",
    """CREATE TRIGGER added AFTER INSERT ON counts BEGIN
        INSERT INTO totals VALUES (new.name, new.day, new.label, new.amount, 1)
        ON CONFLICT DO UPDATE SET amount = amount + new.amount, visits = visits + 1;
    END""",
    """CREATE TRIGGER removed AFTER DELETE ON counts BEGIN
        UPDATE totals SET amount = amount - old.amount, visits = visits - 1
        WHERE (name, day, label) = (old.name, old.day, old.label);
        DELETE FROM totals WHERE (name, day, label, visits) = (old.name, old.day, old.label, 0);
    END""",
    """CREATE TRIGGER forgotten AFTER DELETE ON conversations BEGIN
        DELETE FROM counts WHERE conversation = old.number;
    END""",
)
_COUNTED = "SELECT id, version, updated, last_position, last_started FROM conversations"


class Counted(NamedTuple):
    """A conversation as it stood when it was counted, and where its last visit begins."""

    id: str
    version: int
    updated: float
    last_position: int
    last_started: float | None


class Recount(NamedTuple):
    summary: Summary
    before: Counted | None
    start: int
    visits: list[Visit]
    """All from the position `start` on."""


class _Connection:
    """With a thread of its own."""

    def __init__(self, path: Path) -> None:
        self._path, self._worker = path, Worker()
        self._database: sqlite3.Connection | None = None

    async def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        try:
            return await self._worker.run(lambda: work(self._connected()))
        except (sqlite3.Error, OSError) as error:
            advice = "If it is damaged, stop the server and delete it."
            raise StoreUnavailable(f"{self._path} cannot be used: {error}. {advice}") from None

    async def close(self) -> None:
        if database := self._database:
            await self._worker.run(database.close)
        self._worker.retire()

    def _connected(self) -> sqlite3.Connection:
        if self._database is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(0o600)
            database = sqlite3.connect(self._path, timeout=30, isolation_level=None)
            database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON"
            )
            self._database = database
        return self._database


class Index:
    def __init__(self, path: Path, zone: tzinfo) -> None:
        self.zone = zone
        self._reader, self._writer = _Connection(path), _Connection(path)

    async def open(self, now: float) -> None:
        basis = f"{FORMAT} {self.zone}"

        def create(database: sqlite3.Connection) -> None:
            database.execute(f"CREATE TABLE IF NOT EXISTS progress {_TABLES['progress']}")
            if database.execute("SELECT basis FROM progress").fetchone() == (basis,):
                return
            for name, columns in _TABLES.items():
                database.execute(f"DROP TABLE IF EXISTS {name}")
                database.execute(f"CREATE TABLE {name} {columns}")
            for statement in _UPKEEP:
                database.execute(statement)
            database.execute("INSERT INTO progress VALUES (?, ?, 0, 0)", (basis, now))

        await self._transact(create)

    async def close(self) -> None:
        await self._reader.close()
        await self._writer.close()

    async def read(self, query: str, *values: object) -> list[Any]:
        return await self._reader.run(lambda database: database.execute(query, values).fetchall())

    async def write(self, statement: str, *values: object) -> int:
        """Return how many rows it changed."""
        return await self._writer.run(lambda database: database.execute(statement, values).rowcount)

    async def counted(self, ids: list[str], oldest: float, newest: float) -> dict[str, Counted]:
        """The conversations with these ids, and any that were last updated between the times."""
        among = ",".join("?" * len(ids))
        query = f"{_COUNTED} WHERE id IN ({among}) OR updated BETWEEN ? AND ?"
        return {row[0]: Counted(*row) for row in await self.read(query, *ids, oldest, newest)}

    async def save(self, recounts: list[Recount]) -> None:
        def save_all(database: sqlite3.Connection) -> None:
            for recount in recounts:
                self._save(database, recount)

        await self._transact(save_all)

    async def forget(self, ids: list[str]) -> None:
        rows = [(each,) for each in ids]
        await self._transact(
            lambda d: d.executemany("DELETE FROM conversations WHERE id = ?", rows)
        )
        await self.write("PRAGMA wal_checkpoint(TRUNCATE)")  # the log still has the ids

    def _save(self, database: sqlite3.Connection, recount: Recount) -> None:
        summary, before, start, visits = recount
        if (
            database.execute(f"{_COUNTED} WHERE id = ?", [summary.conversation_id]).fetchone()
            != before
        ):
            return  # another worker was quicker, or it has been deleted
        if not start:
            database.execute("DELETE FROM conversations WHERE id = ?", [summary.conversation_id])
        last = (visits[-1].position, visits[-1].started) if visits else (0, None)
        [(number,)] = database.execute(
            """INSERT INTO conversations VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE
            SET version = ?2, updated = ?3, last_position = ?4, last_started = ?5, channel = ?6
            RETURNING number""",
            (summary.conversation_id, summary.version, summary.updated, *last, summary.channel),
        )
        for visit in visits:
            day = datetime.fromtimestamp(visit.started, self.zone).date().isoformat()
            key = (number, visit.started)
            database.execute("DELETE FROM counts WHERE conversation = ? AND started = ?", key)
            rows = [
                (*key, *names, day, *value) for names, value in visit.counts.items() if value[0]
            ]
            database.executemany("INSERT INTO counts VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    async def _transact(self, work: Callable[[sqlite3.Connection], object]) -> None:
        def transact(database: sqlite3.Connection) -> None:
            with database:
                database.execute("BEGIN IMMEDIATE")
                work(database)

        await self._writer.run(transact)
