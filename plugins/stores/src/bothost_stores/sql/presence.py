"""Know whether another process uses the same SQLite file, without asking SQLite at each turn."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Presence:
    """Each process adds a byte to a file and holds a lock on it. The first one empties it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: int | None = None

    @property
    def alone(self) -> bool:
        """Whether no other process has had the file open since this one joined."""
        return self._file is not None and os.fstat(self._file).st_size == 1

    @contextmanager
    def joining(self) -> Iterator[None]:
        """The first process keeps the others waiting until its block ends."""
        if sys.platform == "win32":  # no shared locks, so never alone
            yield
            return
        import fcntl

        file = self._file = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.ftruncate(file, 0)
        except BlockingIOError:
            fcntl.flock(file, fcntl.LOCK_SH)
        os.write(file, b".")
        yield
        fcntl.flock(file, fcntl.LOCK_SH)

    def leave(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None
