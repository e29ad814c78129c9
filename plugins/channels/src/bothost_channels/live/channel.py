"""What the channels with open connections share: turns, and rooms that span all processes."""

import asyncio
import uuid
from abc import ABC, abstractmethod
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from bothost import Channel, Reply
from bothost.errors import Overloaded, Refusal
from bothost.jsonio import JsonObject
from bothost_channels.live.connections import Connection
from bothost_channels.live.rooms import Rooms
from bothost_channels.streams import refusal_fields

T = TypeVar("T")

MAX_UNSHARED_NOTICES = 10_000


class RoomChannel(Channel, ABC):
    holds_sockets = True

    def prepare(self) -> None:
        self.rooms = Rooms()
        self._process = uuid.uuid4().hex
        self._topic = f"channels.{self.name}"
        self._unshared: list[JsonObject] = []
        self._is_sharing = False
        self._work: set[asyncio.Task[Any]] = set()

    @abstractmethod
    def frames(self, room: str, reply: Reply) -> list[Any]:
        """The pieces of JSON that one reply becomes."""

    async def start(self) -> None:
        self.context.bot.subscribers[self._topic] = self._hear

    async def deliver(self, conversation_id: str, replies: list[Reply]) -> None:
        for reply in replies:
            self.rooms.send(conversation_id, self.frames(conversation_id, reply))

    async def hang_up(self) -> None:
        self.rooms.is_stopping = True
        while self._work:
            await asyncio.wait(self._work)
        self.rooms.close()

    def run(
        self, work: Coroutine[Any, Any, T], connection: Connection | None = None
    ) -> asyncio.Task[T]:
        """Start work that outlives its connection, and that a stopping server waits for."""

        def finished(task: asyncio.Task[T]) -> None:
            self._work.discard(task)
            if connection:
                connection.running_turns -= 1

        if connection:
            connection.running_turns += 1
        task = asyncio.create_task(work)
        self._work.add(task)
        task.add_done_callback(finished)
        return task

    def admit(self, connection: Connection, room: str) -> None:
        """Let a connection send a message, and have it hear the answer."""
        self.rooms.check_running()
        if connection.running_turns >= self.context.connections.limits.waiting_turns:
            raise Overloaded(f"{connection.running_turns} messages already wait for an answer.")
        self.rooms.join(connection, room)

    def refused(self, refusal: Refusal) -> JsonObject:
        """Count a refusal that no HTTP status will tell, and describe it."""
        self.context.bot.refusals[refusal.status] += 1
        return refusal_fields(refusal)

    def say(self, room: str, *frames: Any, but_to: str | None = None) -> None:
        self.publish({"room": room, "frames": frames, "but_to": but_to})

    def publish(self, notice: JsonObject) -> None:
        """Have `apply` called here at once, and soon in every other process."""
        self.apply(notice)
        if not self.context.bot.store.shared:
            return
        if len(self._unshared) < MAX_UNSHARED_NOTICES:
            self._unshared.append(notice)
        if not self._is_sharing:
            self._is_sharing = True
            self.run(self._share())

    def apply(self, notice: JsonObject) -> None:
        self.rooms.send(notice["room"], notice["frames"], notice["but_to"])

    async def _share(self) -> None:
        """One batch at a time, so that the order is kept and a stream is not a write a word."""
        try:
            while self._unshared:
                batch, self._unshared = {"from": self._process, "notices": self._unshared}, []
                with suppress(Refusal):  # the store is down, and the turns say so
                    await self.context.bot.broadcast(self._topic, batch)
        finally:
            self._is_sharing = False

    async def _hear(self, batch: JsonObject) -> None:
        if batch["from"] != self._process:
            for notice in batch["notices"]:
                self.apply(notice)
