"""Keep other processes out of a conversation, with any primitive that can be tried and released."""

import asyncio
import hashlib
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from bothost.errors import Overloaded

LEASE_SECONDS = 5
RENEW_SECONDS = 1.0
SHORTEST_POLL_SECONDS = 0.001
LONGEST_POLL_SECONDS = 0.05

Exchange = Callable[[set[int], set[int]], Awaitable[set[int]]]
"""Release the first keys, try or renew the second, and return those of them that are now held."""


class Locks(ABC):
    """Keys belong to a process. Taking one twice, or releasing another's, changes nothing."""

    @abstractmethod
    async def take(self, *keys: int) -> set[int]:
        """Try each key once, and return those that are now held."""

    @abstractmethod
    def release(self, *keys: int) -> None: ...

    async def run(self) -> None:  # noqa: B027
        """Do any background work, until cancelled."""

    @asynccontextmanager
    async def hold(self, name: str, patience: float) -> AsyncIterator[None]:
        """Whoever is next waits at the door, so that a busy process cannot starve the others."""
        room = int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest()) >> 3 << 1
        door = room + 1
        try:
            taken = await self.take(door, room)
            deadline = time.monotonic() + patience
            if door not in taken:
                self.release(room)
                await self._wait_for(door, deadline)
            if len(taken) < 2:
                await self._wait_for(room, deadline)
            self.release(door)
        except BaseException:
            self.release(door, room)
            raise
        try:
            yield
        finally:
            self.release(room)

    async def _wait_for(self, key: int, deadline: float) -> None:
        pause = SHORTEST_POLL_SECONDS
        while not await self.take(key):
            if time.monotonic() > deadline:
                raise Overloaded("This conversation is still busy with an earlier message.")
            await asyncio.sleep(pause)
            pause = min(pause * 1.2, LONGEST_POLL_SECONDS)


class ServerLocks(Locks):
    """Locks on a server. All that this process's turns ask for meanwhile shares one round trip."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._requests: dict[asyncio.Future[set[int]], set[int]] = {}
        self._held: set[int] = set()
        self._unwanted: set[int] = set()
        self._renewal_is_due = False
        self._has_work = asyncio.Event()

    async def take(self, *keys: int) -> set[int]:
        answer = asyncio.get_running_loop().create_future()
        self._requests[answer] = set(keys)
        self._has_work.set()
        taken: set[int] = await answer
        return taken

    def release(self, *keys: int) -> None:
        self._held.difference_update(keys)
        self._unwanted.update(keys)
        self._has_work.set()

    async def run(self) -> None:
        renewing = asyncio.create_task(self._renew())
        try:
            while await self._has_work.wait():
                self._has_work.clear()
                await self._settle()
        finally:
            renewing.cancel()
            self.release(*self._held)
            await self._settle()

    async def _renew(self) -> None:
        while True:
            await asyncio.sleep(RENEW_SECONDS)
            self._renewal_is_due = True
            self._has_work.set()

    async def _settle(self) -> None:
        requests = {answer: keys for answer, keys in self._requests.items() if not answer.done()}
        take = set[int]().union(*requests.values(), self._held if self._renewal_is_due else ())
        release = self._unwanted - take
        self._requests, self._unwanted, self._renewal_is_due = {}, set(), False
        try:
            taken = await self._exchange(release, take) if release or take else set()
        except Exception as error:
            # Any of them may be held now, so they are released once the server is back.
            self._unwanted |= (release | take) - self._held
            for answer in requests:
                if not answer.done():
                    answer.set_exception(error)
            return
        for answer, keys in requests.items():
            if not answer.done():
                self._held |= keys & taken
                answer.set_result(keys & taken)
