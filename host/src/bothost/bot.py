"""The running bot, as its parts see it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol

from bothost.jsonio import JsonObject
from bothost.messages import Incoming, Listener, Reply
from bothost.outbox import Destination, Outbox
from bothost.parts import Context, Part
from bothost.store import Store
from bothost.turn import Model, Turn


class OutputChannel(Protocol):
    """What the other parts may know of a channel."""

    name: str
    output_name: str | None
    trusts_payloads: bool

    @property
    def can_push(self) -> bool: ...


class Bot(AbstractAsyncContextManager["Bot", None], ABC):
    """A model, a store and channels. Entering it starts them all, and leaving it stops them.

    Each channel has conversation ids of its own. To the bot that a channel is given, `channel`
    defaults to that channel's name.
    """

    store: Store
    outbox: Outbox
    channels: Mapping[str, OutputChannel]
    observers: list[Callable[[Turn], None]]
    """Append a function to have it shown each turn after the commit. It must not block."""
    before_commit: list[Callable[[Turn], None]]
    """The same, just before the commit, to add notes that do not change the state."""
    after_delete: list[Callable[[str], Awaitable[None]]]
    """Each is given the id of a conversation that this process has deleted on request."""
    subscribers: dict[str, Callable[[JsonObject], Awaitable[None]]]
    """What this process does with each topic that is `broadcast`."""
    refusals: Counter[int]
    """How often clients were refused, by status, since the metrics last took the counts."""

    @property
    @abstractmethod
    def model(self) -> Model: ...

    async def handle(self, message: Incoming, listener: Listener | None = None) -> list[Reply]:
        """Take one turn. It returns after the commit, or raises a `Refusal` with nothing stored."""
        async with self.admit(message.conversation_id, message.channel) as turn:
            return await self.answer(turn, message, listener)

    @abstractmethod
    def admit(
        self, conversation_id: str, channel: str | None = None
    ) -> AbstractAsyncContextManager[Turn]:
        """With `answer`, the halves of `handle`, for a channel that adds to the turn's commit."""

    @abstractmethod
    async def answer(
        self, turn: Turn, message: Incoming, listener: Listener | None = None
    ) -> list[Reply]:
        """A message that was answered before gets those replies, and adds no event."""

    @abstractmethod
    def conversation(
        self, conversation_id: str, channel: str | None = None
    ) -> AbstractAsyncContextManager[Turn]:
        """Read or change any conversation, as its operator. The block's events are committed.

        If several channels have a conversation with this id, it is `channel`'s.
        """

    @abstractmethod
    async def resolve(self, external_id: str, channel: str | None = None) -> str:
        """The id under which a channel's conversation is stored. It differs only after a clash."""

    @abstractmethod
    async def external_id(self, conversation_id: str) -> str:
        """The reverse of `resolve`."""

    async def delete(self, conversation_id: str) -> None:
        """Erase a conversation. Call it inside `conversation`, to wait for a turn under way."""
        await self.store.delete(conversation_id)
        for forget in self.after_delete:
            await forget(conversation_id)

    def push(self, turn: Turn) -> bool:
        """Have the turn's replies sent to its user once committed, and say if the channel can."""
        channel = self.channels.get(turn.channel or "")
        turn.is_pushed = channel is not None and channel.can_push
        return turn.is_pushed

    async def broadcast(self, topic: str, notice: JsonObject) -> None:
        """Tell the `subscribers` of every process that serves this bot, this one included."""
        await self.store.broadcast({"topic": topic, "notice": notice})

    @abstractmethod
    async def swap(self, model: Model) -> None:
        """Serve another model from the next turn on. If it cannot start, nothing changes."""

    @abstractmethod
    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run work in the background until the bot stops. A failure is logged."""

    @abstractmethod
    def nested(self, model: Model) -> AbstractAsyncContextManager["Bot"]:
        """Run another model on this bot's store, with no channels and no timers of its own."""


class BotContext(Context, ABC):
    model: Model
    """The model that the part belongs to, once all of its parts are built."""
    bot: Bot
    """The running bot. It is there from `Part.start` on."""


class BotPart(Part):
    """A part that may use the bot. All are, but the store and the tracker that it is made of."""

    context: BotContext

    def destinations(self) -> Iterable[Destination]:
        """What the part adds to the outbox. Items go to them from its start until it stops."""
        return ()
