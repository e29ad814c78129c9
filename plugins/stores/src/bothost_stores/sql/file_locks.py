"""Locks among the processes of one machine. The system frees those of a process that dies."""

import os
import struct
import sys
from pathlib import Path

from bothost_stores.locks import Locks

if sys.platform != "win32":
    import fcntl


class FileLocks(Locks):
    """A key is a byte of an empty file. Trying one neither waits nor touches the disk."""

    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)

    async def take(self, *keys: int) -> set[int]:
        return {key for key in keys if self._set(key, locked=True)}

    def release(self, *keys: int) -> None:
        for key in keys:
            self._set(key, locked=False)

    def close(self) -> None:
        os.close(self._file)

    def _set(self, byte: int, locked: bool) -> bool:
        try:
            if sys.platform == "linux":  # unlike lockf's, these outlast another opening of the file
                kind = fcntl.F_WRLCK if locked else fcntl.F_UNLCK
                span = struct.pack("hhqqi0q", kind, os.SEEK_SET, byte, 1, 0)
                fcntl.fcntl(self._file, fcntl.F_OFD_SETLK, span)
            elif sys.platform != "win32":
                mode = fcntl.LOCK_EX | fcntl.LOCK_NB if locked else fcntl.LOCK_UN
                fcntl.lockf(self._file, mode, 1, byte)
        except (BlockingIOError, PermissionError):
            return False
        return True
