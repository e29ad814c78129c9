"""Events as the lines of a file."""

import os
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from bothost import Settings
from bothost.threads import in_thread
from bothost_brokers.broker import Broker
from bothost_brokers.messages import Message


class FileSettings(Settings):
    path: str = "rasa_event.log"


class FileBroker(Broker):
    settings: FileSettings

    async def connect(self, stack: AsyncExitStack) -> None:
        await self.publish([])

    async def publish(self, messages: list[Message]) -> None:
        await in_thread(partial(self._append, b"".join(m.body + b"\n" for m in messages)))

    def _append(self, lines: bytes) -> None:
        """It is opened each time, so that it can be rotated."""
        path = self.context.root / self.settings.path
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            if not path.is_file():  # such as /dev/stdout
                file.write(lines)
                return
            file.write(b"\n" + lines if _is_torn(path, file.tell()) else lines)
            file.flush()
            os.fsync(file.fileno())


def _is_torn(path: Path, size: int) -> bool:
    """A crash or a full disk can leave half a line, which must not spoil the next."""
    with path.open("rb") as file:
        file.seek(max(0, size - 1))
        return file.read(1) not in (b"", b"\n")
