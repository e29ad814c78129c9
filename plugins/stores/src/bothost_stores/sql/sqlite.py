"""SQLite, through Python's own driver."""

import logging
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from bothost import BotError
from bothost_stores.outage import TIMEOUT_SECONDS
from bothost_stores.sql import scrub
from bothost_stores.sql.database import Database
from bothost_stores.sql.presence import Presence

_CHECKPOINT_SECONDS = 0.25
"""Writers wait while a checkpoint waits for readers."""
_PRAGMAS = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON"

logger = logging.getLogger("bothost")


class Sqlite(Database):
    def __init__(self, path: Path) -> None:
        self.path = path
        self.url = sa.URL.create("sqlite", database=str(path))
        self.locks_path = path.with_name(f"{path.name}-locks")
        self._presence = Presence(path.with_name(f"{path.name}-users"))
        self._files: dict[Path, os.stat_result] = {}
        self._is_overwritten = False
        self._checkpointing = threading.Lock()
        self._opened = ExitStack()

    def __str__(self) -> str:
        return f"SQLite, {self.path}"

    @property
    def shared(self) -> bool:
        return not self._presence.alone

    def open(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):  # SQLite gives its side files the same mode
            self.path.touch(0o600, exist_ok=False)
        # SQLite would find out too, but leave read-only side files that outlast the remedy.
        if not os.access(self.path, os.W_OK):
            raise BotError("The file is read-only.")
        self.locks_path.touch(0o600)
        self._opened.callback(self._presence.leave)
        with self._presence.joining():
            super().open()
        # This connection keeps the side files from being removed, and follows files that are moved.
        self._checkpointer = self._opened.enter_context(closing(self._connect()))
        self._checkpointer.execute(f"PRAGMA busy_timeout = {1000 * _CHECKPOINT_SECONDS:.0f}")
        paths = [self.path, *(Path(f"{self.path.resolve()}{end}") for end in ("-wal", "-shm"))]
        self._schema_version = self._pragma("schema_version")
        self._size = self.path.stat().st_size
        self._files = {path: path.stat() for path in paths if path.exists()}

    def close(self) -> None:
        with suppress(OSError):
            self.verify()
        self._files = {}
        with self._checkpointing:
            self._opened.close()

    def verify(self) -> None:
        for path, opened in self._files.items():
            with suppress(OSError):
                if os.path.samestat(opened, path.stat()):
                    continue
            # The log belongs in the old file, and would corrupt another that took its place.
            self._empty_the_log()
            raise OSError(f"{path} was removed or replaced. Restart bothost.")
        if self._files and self.path.stat().st_size != self._size:
            self._check_size()
        if self._is_overwritten:
            advice = "Stop bothost, remove the -wal file, and copy it again."
            raise OSError(f"{self.path} was overwritten while it was open. {advice}")

    def _check_size(self) -> None:
        """Only a vacuum shrinks the file. Otherwise, an older backup was copied over it."""
        with self._checkpointing:
            if (size := self.path.stat().st_size) < self._size:
                is_vacuumed = False
                with suppress(sqlite3.DatabaseError):
                    old, self._schema_version = self._schema_version, self._pragma("schema_version")
                    is_vacuumed = self._schema_version > old or bool(self._pragma("auto_vacuum"))
                self._is_overwritten |= not is_vacuumed
            self._size = size

    def _pragma(self, name: str) -> int:
        return int(self._checkpointer.execute(f"PRAGMA {name}").fetchall()[0][0])

    def erase_deleted(self) -> bool:
        """`secure_delete` zeroes the rows, but not their copies in the log and in other pages."""
        with suppress(OSError):
            self.verify()
            return self._empty_the_log() and self._scrub() and self._empty_the_log()
        return False

    def _scrub(self) -> bool:
        command = [sys.executable, "-I", "-S", scrub.__file__, str(self.path.resolve())]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.stderr:
            logger.warning("%s still holds deleted text: %s", self, done.stderr.splitlines()[-1])
        return done.returncode == 0

    def _empty_the_log(self) -> bool:
        """Say whether it succeeded, and did not give way to other connections."""
        with self._checkpointing, suppress(sqlite3.Error):
            return not self._checkpointer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        return False

    def _engine_options(self) -> dict[str, Any]:
        return {"creator": self._connect}

    def _lock_schema(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def _connect(self) -> sqlite3.Connection:
        self.verify()  # or an empty database would be made
        connection = sqlite3.connect(self.path, timeout=TIMEOUT_SECONDS, check_same_thread=False)
        try:
            connection.executescript(_PRAGMAS)
        except sqlite3.Error:
            connection.close()
            raise
        return connection
