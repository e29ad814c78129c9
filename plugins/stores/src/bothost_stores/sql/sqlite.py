"""SQLite, through Python's own driver."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bothost import BotError
from bothost.jsonio import loads_as
from bothost_stores.outage import TIMEOUT_SECONDS
from bothost_stores.sql.attendance import Attendance
from bothost_stores.sql.database import Compiled, Connection, Database, Step, outcome_of

if TYPE_CHECKING:
    import sqlalchemy as sa

COMPILED_PATH = Path(__file__).with_suffix(".json")
_DURABLE = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON"


class _SqliteConnection(Connection):
    begin = "BEGIN IMMEDIATE"  # a plain one would lock too late for what is read before a change

    def run(self, steps: Sequence[Step]) -> list[Any]:
        execute, statements = self._cursor.execute, self._statements
        return [outcome_of(execute(statements[name], values)) for name, values in steps]

    def close(self) -> None:
        self._cursor.close()  # or its statement would keep the transaction open
        super().close()


class Sqlite(Database):
    driver = sqlite3

    def __init__(self, path: Path) -> None:
        self.path = path
        self.compiled = loads_as(Compiled, COMPILED_PATH.read_bytes())
        self.locks_path = path.with_name(f"{path.name}-locks")
        self._attendance = Attendance(path.with_name(f"{path.name}-users"))

    def __str__(self) -> str:
        return f"SQLite, {self.path}"

    @property
    def url(self) -> "sa.URL":
        import sqlalchemy as sa

        return sa.URL.create("sqlite", database=str(self.path))

    @property
    def shared(self) -> bool:
        return not self._attendance.alone

    def connect(self) -> Connection:
        driver = sqlite3.connect(self.path, timeout=TIMEOUT_SECONDS, isolation_level=None)
        try:
            driver.executescript(_DURABLE)
        except sqlite3.Error:
            driver.close()
            raise
        return _SqliteConnection(driver, self.compiled)

    def open(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):  # SQLite gives its side files the same mode
            self.path.touch(0o600, exist_ok=False)
        # SQLite would find out too, but leave read-only side files that outlast the remedy.
        if not os.access(self.path, os.W_OK):
            raise BotError("The file is read-only.")
        self.locks_path.touch(0o600)
        with self._attendance.arriving(), closing(self.connect()) as connection:
            self._migrate(connection)

    def close(self) -> None:
        self._attendance.leave()

    def _has_schema_table(self, connection: Connection) -> bool:
        return bool(connection.run_text("SELECT 1 FROM pragma_table_info('bothost_schema')"))
