"""Which of this process's connections follow which conversation."""

import asyncio
import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from bothost.channel import max_connections
from bothost.errors import Overloaded, Refusal
from bothost.jsonio import dumps
from bothost.messages import check_id
from bothost_channels.live.connections import Connection

MAX_ROOMS_OF_A_CONNECTION = 100
MAX_CONNECTIONS_IN_A_ROOM = 100


logger = logging.getLogger("bothost")


class Stopping(Refusal):
    status = 503


class Rooms:
    """A room is named by its conversation's id."""

    def __init__(self) -> None:
        self.is_stopping = False
        self._by_user: dict[str, set[Connection]] = {}
        self._by_room: dict[str, set[Connection]] = {}
        self._expiries: dict[Connection, asyncio.TimerHandle] = {}
        self._count = 0
        self._limit = max_connections() * 3 // 4  # the rest carry messages and health checks
        self._has_warned = False

    def check_running(self) -> None:
        if self.is_stopping:
            raise Stopping("The server is stopping. Try again.")

    def check_space(self, connections: int) -> None:
        self.check_running()
        if connections >= self._limit:
            if not self._has_warned:
                self._has_warned = True
                logger.warning(
                    "%d chats are open, so new ones get 429. "
                    "Raise the hard limit of open files (ulimit -Hn), or add --workers.",
                    connections,
                )
            raise Overloaded("The bot has too many open connections. Try again.")

    def add(self, connection: Connection) -> None:
        self.check_space(self._count)
        self._by_user.setdefault(connection.user, set()).add(connection)
        self._count += 1
        if expires := connection.visitor.expires:
            later = asyncio.get_running_loop().call_later
            self._expiries[connection] = later(expires - time.time(), self._expire, connection)

    def _expire(self, connection: Connection) -> None:
        """It hears no more, even if its client is slow to go."""
        for room in list(connection.rooms):
            self.leave(connection, room)
        connection.close()

    def remove(self, connection: Connection) -> None:
        for room in list(connection.rooms):
            self.leave(connection, room)
        _discard(self._by_user, connection.user, connection)
        self._count -= 1
        if expiry := self._expiries.pop(connection, None):
            expiry.cancel()

    @contextmanager
    def holding(self, connection: Connection) -> Iterator[None]:
        self.add(connection)
        try:
            yield
        finally:
            self.remove(connection)

    def of_user(self, user: str) -> set[Connection]:
        return self._by_user.get(user, set())

    def members(self, room: str) -> set[Connection]:
        return self._by_room.get(room, set())

    def join(self, connection: Connection, room: str) -> None:
        if room in connection.rooms:
            return
        check_id(room, "session id")
        if len(connection.rooms) >= MAX_ROOMS_OF_A_CONNECTION:
            raise Overloaded(f"A connection can follow {MAX_ROOMS_OF_A_CONNECTION} sessions.")
        if len(self.members(room)) >= MAX_CONNECTIONS_IN_A_ROOM:
            raise Overloaded(f"A session can have {MAX_CONNECTIONS_IN_A_ROOM} connections.")
        connection.rooms.add(room)
        self._by_room.setdefault(room, set()).add(connection)

    def leave(self, connection: Connection, room: str) -> None:
        connection.rooms.discard(room)
        _discard(self._by_room, room, connection)

    def send(self, room: str, frames: Iterable[Any], but_to: str | None = None) -> None:
        if members := [member for member in self.members(room) if member.user != but_to]:
            for frame in map(dumps, frames):
                for member in members:
                    member.send(frame)

    def close(self) -> None:
        self.is_stopping = True
        for connections in self._by_user.values():
            for connection in connections:
                connection.close()


def _discard(groups: dict[str, set[Connection]], key: str, connection: Connection) -> None:
    groups.get(key, set()).discard(connection)
    if not groups.get(key):
        groups.pop(key, None)
