"""Zero the unused middle of a live SQLite file's pages: `python scrub.py FILE`.

`secure_delete` zeroes a row where it is. But when SQLite rebalances pages, it leaves copies of rows
in the gap between a page's cell pointers and its cells. It never reads that gap, so zeroing it
changes nothing else (https://www.sqlite.org/fileformat2.html#b_tree_pages).

This is a process of its own, since closing a file drops all of a process's locks on it.
"""

import os
import sqlite3
import struct
import sys
import time
from contextlib import closing
from functools import partial
from io import RawIOBase
from pathlib import Path

_HEADER_SIZES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By a b-tree page's first byte. In other pages, that begins a page number."""
_UNAMBIGUOUS_PAGES = 2**25
"""With fewer, no page number begins like a b-tree page."""
_LOG_HEADER, _FRAME_HEADER = 32, 24
_ZEROS = bytes(2**16)


def scrub(path: str) -> bool:
    """Say whether it is done. Writers wait only while pages are zeroed, not for the search."""
    connect = partial(sqlite3.connect, path, isolation_level=None)
    with (
        Path(path).open("r+b", buffering=0) as file,
        closing(connect()) as reader,
        closing(connect()) as writer,
    ):
        reader.execute("BEGIN")  # until it ends, each page that changes stays in the log
        size, count, has_maps = (
            reader.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_size", "page_count", "auto_vacuum")
        )
        if has_maps or count >= _UNAMBIGUOUS_PAGES:  # pointer maps, too, look like b-tree pages
            writer.executescript("PRAGMA temp_store = MEMORY; VACUUM")
            return True
        pages = {n for n in range(2, count + 1) if _leftovers(file, n, size)}
        writer.execute("BEGIN IMMEDIATE")
        reader.execute("ROLLBACK")
        if not _copy_the_log(reader):
            return False
        for number in pages | _logged_pages(f"{path}-wal", size):
            if gap := _leftovers(file, number, size):
                file.seek(gap.start)
                file.write(_ZEROS[: len(gap)])
        # Any commit makes the other connections forget the pages that they have cached.
        writer.execute("UPDATE bothost_schema SET counter = counter + 1")
        writer.execute("COMMIT")
        os.fsync(file.fileno())
        return True


def _leftovers(file: RawIOBase, number: int, size: int) -> range | None:
    """Where the page's gap is in the file, if anything is in it."""
    offset = file.seek((number - 1) * size)
    page = file.read(size)
    if number == 1 or not page or page[0] not in _HEADER_SIZES:
        return None
    cells, content = struct.unpack_from(">HH", page, 3)
    start, stop = _HEADER_SIZES[page[0]] + 2 * cells, min(content or size, size)
    return None if _ZEROS.startswith(page[start:stop]) else range(offset + start, offset + stop)


def _copy_the_log(connection: sqlite3.Connection) -> bool:
    """Bring the file up to date. A reader that began before the last commit delays that."""
    for _ in range(20):
        busy, logged, copied = connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        if not busy and logged == copied:
            return True
        time.sleep(0.01)
    return False


def _logged_pages(path: str, size: int) -> set[int]:
    with Path(path).open("rb") as log:
        log.seek(_LOG_HEADER)
        frames = iter(partial(log.read, _FRAME_HEADER + size), b"")
        return {int.from_bytes(frame[:4]) for frame in frames} - {0}


if __name__ == "__main__":
    sys.exit(0 if scrub(sys.argv[1]) else 1)
