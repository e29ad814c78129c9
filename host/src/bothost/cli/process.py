"""How bothost's own processes are set up: logs, the garbage collector and the event loop."""

import ctypes
import gc
import json
import logging
import platform
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000
"""Imports and turns leave few cycles, so looking for them more often would only cost time."""
OPEN_FILES = 65_536


def set_up_process(json_logs: bool = False) -> None:
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    for handler in logging.root.handlers if json_logs else []:
        handler.setFormatter(_JsonLines())


def raise_open_files_limit() -> None:
    """Each connection is an open file, and the usual soft limit is 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
        if 0 <= soft < wanted:
            with suppress(ValueError):  # macOS has a lower ceiling than it reports
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def settle_memory() -> None:
    gc.collect()
    gc.freeze()  # what was loaded stays, so the collector need not walk it again
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)  # it keeps what training and loading have freed


def new_event_loop() -> "AbstractEventLoop":
    import asyncio

    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": record.created,
            "level": record.levelname,
            "message": super().format(record),
            "conversation_id": getattr(record, "conversation_id", None),
        }
        return json.dumps(line)
