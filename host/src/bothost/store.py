"""Where conversations are kept."""

import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext

from msgspec import Struct, field

from bothost.events import Event
from bothost.jsonio import JsonObject
from bothost.parts import Part


class Job(Struct):
    """A timer: work that falls due at a time."""

    conversation_id: str
    name: str
    """Unique within the conversation. Scheduling a name again replaces the job."""
    kind: str
    due: float
    """Unix time."""
    payload: JsonObject = {}


class Item(Struct):
    """An entry in one of a conversation's first-in, first-out queues."""

    conversation_id: str
    queue: str
    payload: JsonObject
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Unique within the conversation. Enqueuing an id again replaces the item, in its place."""
    created: float = field(default_factory=time.time)
    """Unix time. It has no bearing on the order."""


class Match(Struct):
    """A conversation that has a key."""

    conversation_id: str
    version: int
    """The conversation's version after the last commit that gave the key."""


class Commit(Struct):
    """All that one turn changes. A store keeps the whole of it or none."""

    conversation_id: str
    expected_version: int
    """A conversation's version is the number of its events."""
    events: list[Event]
    """At least one."""
    channel: str | None = None
    """The channel that owns the conversation from now on."""
    message_id: str | None = None
    snapshot: JsonObject | None = None
    """The tracker's state after `events`. It replaces the previous snapshot."""
    cancel: list[str] = []
    """The names of jobs to delete, before `schedule` is added."""
    schedule: list[Job] = []
    updated: float = field(default_factory=time.time)
    """Unix time. Listing and expiry go by it, so an import gives the original time."""
    dequeue: list[str] = []
    """The ids of items to delete, before `enqueue` is added."""
    enqueue: list[Item] = []
    keys: list[str] = []
    """More keys for `Store.find` to know the conversation by, each of up to 255 characters."""


class Stored(Struct):
    """What it takes to carry a conversation on. The default is one that does not exist yet."""

    channel: str | None = None
    snapshot: JsonObject | None = None
    snapshot_version: int = 0
    events: list[Event] = []
    """Those after the snapshot."""
    updated: float = 0.0


class Summary(Struct):
    """A conversation as its last commit left it."""

    conversation_id: str
    channel: str | None
    version: int
    updated: float


class Store(Part, ABC):
    """Any method raises `StoreUnavailable` while the store cannot be reached or written."""

    shared = False
    """Whether other processes may write to it."""
    on_broadcast: Callable[[JsonObject], None] | None = None
    """Set by the host. Call it, on the event loop, with each message that is broadcast."""

    def describe(self) -> str:
        """Where the data is, with no secrets."""
        return self.name

    def lock(self, conversation_id: str) -> AbstractAsyncContextManager[object]:
        """Keep other processes out of a conversation. The host orders this process's own turns."""
        return nullcontext()

    async def is_current(self, conversation_id: str, version: int, updated: float) -> bool:
        """Whether a remembered conversation has been neither added to nor deleted since."""
        found = await self.summary(conversation_id)
        return found is not None and (found.version, found.updated) == (version, updated)

    async def check(self) -> None:
        """Raise `StoreUnavailable` unless a turn could be committed now. `/ready` asks this."""
        await self.schedule(Job("", "ready", "ready", 0))
        await self.cancel("", "ready")

    async def broadcast(self, message: JsonObject) -> None:
        """Pass a message to `on_broadcast` in every process that is using the store right now."""
        if self.on_broadcast:
            self.on_broadcast(message)

    @abstractmethod
    async def load(self, conversation_id: str) -> Stored: ...

    @abstractmethod
    async def events(self, conversation_id: str, since: int = 0) -> list[Event]:
        """The log without its first `since` events."""

    @abstractmethod
    async def summary(self, conversation_id: str) -> Summary | None: ...

    @abstractmethod
    async def conversations(self, limit: int = 100, after: Summary | None = None) -> list[Summary]:
        """A page, the last updated first. For the next page, pass this one's last entry."""

    @abstractmethod
    async def delete(self, conversation_id: str) -> bool:
        """Remove all that is kept of it, and say whether it had any events.

        A turn under way in it ends in `Conflict`. To wait for that turn instead, call this inside
        `async with bot.conversation(conversation_id)`.
        """

    @abstractmethod
    async def commit(self, commit: Commit) -> None:
        """Return once the commit is durable. Raise `Conflict` if the version is another."""

    @abstractmethod
    async def answer(self, conversation_id: str, message_id: str) -> list[Event] | None:
        """The events that were committed under this message id, if any were."""

    @abstractmethod
    async def claim(self, kind: str, now: float, lease: float, limit: int) -> list[Job]:
        """Take jobs that are due, the oldest first, and hide them for `lease` seconds."""

    @abstractmethod
    async def schedule(self, job: Job) -> None:
        """Add a job outside a turn, and return once it is durable."""

    @abstractmethod
    async def cancel(self, conversation_id: str, name: str) -> None:
        """Delete a job outside a turn, if it is there."""

    @abstractmethod
    async def finish(self, job: Job) -> None:
        """Delete a claimed job outside a turn, unless another with its name has replaced it."""

    @abstractmethod
    async def enqueue(self, items: list[Item], job: Job | None = None) -> None:
        """Add items outside a turn, all or none, with the job that will have them looked at."""

    @abstractmethod
    async def peek(self, conversation_id: str, queue: str, limit: int) -> list[Item]:
        """The head of a queue, in the order in which its items were committed."""

    @abstractmethod
    async def dequeue(self, conversation_id: str, item_id: str) -> None:
        """Delete an item outside a turn, if it is there."""

    @abstractmethod
    async def find(self, key: str, limit: int) -> list[Match]:
        """The conversations that have a key, the last to be given it first."""
