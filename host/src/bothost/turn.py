"""A turn, and what it is taken with: the model, and the tracker that says what it means."""

import hashlib
import logging
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from bothost import sign_in
from bothost.dialogue import ActionFailed, Proposal, ReplayNeeded, State
from bothost.errors import BotError, Refusal
from bothost.events import Event
from bothost.jsonio import JsonObject, dumps, loads
from bothost.messages import Incoming, Listener, Reply, replies_in
from bothost.parts import Context, Part
from bothost.secret_slots import Secrets
from bothost.store import Item, Job
from bothost.training_data import Rule, Story, StoryGraph

TIMER = "timer"
"""The kind of job that wakes the tracker when it is due."""

T = TypeVar("T")
ReadLog = Callable[[int], Awaitable[list[Event]]]
"""Gives a conversation's events from a position on."""

logger = logging.getLogger("bothost")


class Model(Protocol):
    """A trained bot, with all of its parts built."""

    id: str
    path: Path | None
    tracker: "Tracker"

    @property
    def context(self) -> Context: ...

    @property
    def actions(self) -> Mapping[str, Part]: ...

    @property
    def graphs(self) -> Mapping[str, Mapping[str, list[str]]]:
        """The `train` and the `predict` graph: each node, with those that feed it."""

    def parts_of(self, kind: Callable[..., T]) -> list[T]:
        """Its parts of one class. Policies are in the order in which they are asked."""

    async def parse(self, text: str, metadata: JsonObject | None = None) -> JsonObject: ...

    def scratch_turn(self, conversation_id: str) -> "Turn":
        """A turn in an empty conversation, which nothing will commit."""

    def successor(self, path: Path) -> "Model":
        """Open another archive with this model's connections, for `Bot.swap`."""


class Turn(ABC):
    """One turn's working copy of a conversation. Nothing in it is stored until the commit."""

    def __init__(
        self, conversation_id: str, model: Model, read_log: ReadLog, state: State, version: int
    ) -> None:
        self.conversation_id = conversation_id
        self.model = model
        self.state = state
        self.version = version
        """How many events were stored before this turn."""
        self.new_events: list[Event] = []
        self.remarks: list[Event] = []
        self.message: Incoming | None = None
        self.channel: str | None = None
        """The channel that owns the conversation."""
        self.output_name: str | None = None
        self.trusts_payloads = True
        """As the message's channel says."""
        self.escape: Callable[[Any], str] | None = None
        """That of the conversation's channel."""
        self.listener: Listener | None = None
        self.actions_run: list[str] = []
        self.rejected: set[str] = set()
        self.jobs: dict[str, Job | None] = {}
        """Jobs to schedule with the commit, by name. `None` cancels one."""
        self.enqueued: list[Item] = []
        self.dequeued: list[Item] = []
        """A destination that takes a turn for an item lists it here, for the commit to remove."""
        self.is_pushed = False
        """Whether the replies go to the user through the outbox. `Bot.push` sets it."""
        self.keys: list[str] = []
        """What `Store.find` should find the conversation by, as this turn leaves it."""
        self.seconds: dict[str, float] = {}
        """The time spent in each stage: understand, choose, act and commit."""
        self.started = time.perf_counter()
        self.working = model.tracker.name
        """The part that was last called, which is to blame if the turn runs out of time."""
        self.secrets = Secrets(model.context)
        self._read_log = read_log
        self._tail: list[Event] = []
        """The last stored events, as far back as this turn or a fork has read them."""

    @property
    def replies(self) -> list[Reply]:
        return replies_in(self.new_events)

    @property
    def idempotency_key(self) -> str:
        """The same when a step is taken again because its turn was cut off before the commit."""
        message = self.message
        occasion = (message and message.message_id) or [self.version, message and message.text]
        step = [self.conversation_id, occasion, len(self.actions_run), self.working]
        return hashlib.sha256(dumps(step)).hexdigest()[:32]

    def enqueue(self, destination: str, payload: JsonObject) -> None:
        """Add an item to the outbox. It is stored with the commit, and then sent."""
        payload = loads(dumps(payload))  # what is not JSON fails the caller, not the commit
        self.enqueued.append(Item(self.conversation_id, destination, payload))

    def spend(self, stage: str, since: float) -> float:
        """Add the time from a `perf_counter` reading until now to a stage, and return now."""
        now = time.perf_counter()
        self.seconds[stage] = self.seconds.get(stage, 0.0) + now - since
        return now

    async def events(self, since: int = 0) -> list[Event]:
        """The log, this turn included, as `log[since:]`."""
        if since < 0:
            since = max(0, self.version + len(self.new_events) + since)
        if since >= self.version:
            return self.new_events[since - self.version :]
        wanted = self.version - since
        if wanted > len(self._tail):
            self._tail[:] = (await self._read_log(since))[:wanted]
        return self._tail[-wanted:] + self.new_events

    async def record(self, *events: Event) -> None:
        """Append events. This is for the loop and the tracker; an action returns its events."""
        tracker, claim_slots = self.model.tracker, self.model.context.claim_slots
        for event in events:
            if claim_slots and event["event"] == "slot" and event["name"] in claim_slots:
                event = sign_in.slot_event(event["name"], claim_slots[event["name"]], self.state)
            if not event.get("timestamp"):
                event = {**event, "timestamp": time.time()}
            position = self.version + len(self.new_events)
            self.new_events.append(event)
            self.secrets.see(event, self.state)
            try:
                self.state = tracker.advance(self.state, event, position)
            except ReplayNeeded:
                self.state = fold(tracker, tracker.initial(), await self.events())
            if self.listener and event["event"] == "bot":
                self.listener.reply(Reply.of(event))

    async def fork(self, *events: Event) -> Self:
        """A scratch copy in which `events` have happened, to show to another action."""
        fork = copy(self)
        fork.new_events, fork.jobs, fork.listener = list(self.new_events), {}, None
        await fork.record(*events)
        fork.listener = self.listener and _DeltasOnly(self.listener)
        return fork

    def following(self) -> Self:
        """A new turn that starts where this one stands, and which nothing will commit."""
        version = self.version + len(self.new_events)
        turn = type(self)(self.conversation_id, self.model, self.events, self.state, version)
        turn.channel, turn.output_name = self.channel, self.output_name
        turn.secrets = self.secrets
        return turn

    def stream(self, text: str) -> None:
        """Show the user a piece of a reply that is still being written, where the channel can."""
        if self.listener:
            self.listener.delta(text)

    @abstractmethod
    async def understand(self, text: str) -> JsonObject: ...

    @abstractmethod
    async def perform(self, name: str) -> Sequence[Event]:
        """Run an action by name and return its events, without recording anything."""

    @abstractmethod
    async def choose(self) -> tuple[Proposal, str | None]:
        """The next action, and the name of the policy that proposed it."""

    @abstractmethod
    async def execute(self, proposal: Proposal, policy: str | None = None) -> None:
        """Run an action, and record it with its events, or else its rejection."""

    @abstractmethod
    async def respond(self, opening: Awaitable[bool | None]) -> None:
        """Await what opens the turn, then act until it is over, unless that returned `False`."""

    def failure(self, name: str, error: BaseException) -> ActionFailed:
        """Log why a part failed. Only a bug gets a traceback."""
        cause = str(error) or type(error).__name__
        if not isinstance(error, BotError):
            cause += "\n" + "".join(traceback.format_exception(error)).rstrip()
        about = {"conversation_id": self.conversation_id}
        logger.error(
            "%s failed in %r: %s", name, self.conversation_id, self.secrets.hide(cause), extra=about
        )
        return ActionFailed(name)


class Tracker(Part, ABC):
    """Says what a dialogue means. The host does the locking, the arbitration and the commit."""

    horizon = 0
    """How many past situations the policies may ask for. The host sets it before the first turn."""
    wire_version = ""
    """The version of the format that `describe` writes, which an API tells its clients."""

    @abstractmethod
    def initial(self) -> State: ...

    @abstractmethod
    def advance(self, state: Any, event: Event, position: int) -> State:
        """Fold in the event that has `position` events before it. May raise `ReplayNeeded`."""

    @abstractmethod
    def snapshot(self, state: Any) -> JsonObject:
        """Write a state down in a size that does not grow with the conversation."""

    @abstractmethod
    def restore(self, snapshot: JsonObject) -> State | None:
        """Read a snapshot, or return `None` if it was made for another bot or version."""

    @abstractmethod
    def story_graph(self, stories: list[Story], rules: list[Rule]) -> StoryGraph: ...

    @abstractmethod
    async def open(self, turn: Turn, metadata: JsonObject | None = None) -> None:
        """Start a session if none is under way."""

    @abstractmethod
    async def receive(self, turn: Turn, message: Incoming) -> None:
        """Record a message, and whatever must happen before the first action."""

    @abstractmethod
    async def wake(self, turn: Turn, timer: Job) -> bool:
        """Record that a timer went off. Return whether the bot should now act."""

    @abstractmethod
    def is_over(self, turn: Turn) -> bool:
        """Whether the bot has done all that it should before the next message."""

    @abstractmethod
    def forced(self, turn: Turn) -> Proposal | None:
        """An action that must run next, whatever the policies would say."""

    def is_paused(self, state: Any) -> bool:
        """Whether the bot has left the conversation to a person."""
        return False

    def resumption(self, turn: Turn) -> Proposal | None:
        """An action to run in place of listening, since a question that was left is still open."""
        return None

    @abstractmethod
    async def after_action(self, turn: Turn, events: Sequence[Event]) -> None:
        """React to what an action returned, which is already recorded."""

    @abstractmethod
    async def recover(self, turn: Turn, failure: ActionFailed) -> None:
        """End a turn in which something failed, so that the next one works."""

    @abstractmethod
    async def describe(
        self, turn: Turn, include_events: str = "AFTER_RESTART", limit: int | None = None
    ) -> JsonObject:
        """The state as JSON, with at most `limit` of the last events.

        They are those of `ALL`, `AFTER_RESTART`, `SESSION`, `APPLIED` or `NONE`.
        """

    # The rest serves the management API. A tracker may leave it out.

    def accept(self, event: Any) -> Event:
        """Check an event that came from outside, or raise `Refusal` with what is wrong."""
        raise self._lacks("take events from outside")

    async def append(self, turn: Turn, events: Sequence[Event], set_timers: bool) -> None:
        """Record accepted events as they are."""
        raise self._lacks("take events from outside")

    async def trigger(self, turn: Turn, intent: str, entities: Any) -> None:
        """Like `receive`, for an intent that something other than the user set off."""
        raise self._lacks("trigger an intent")

    async def set_paused(self, turn: Turn, paused: bool) -> None:
        """Keep the bot from answering messages, or let it answer again."""
        raise self._lacks("pause")

    def describe_domain(self) -> JsonObject:
        raise self._lacks("describe its domain")

    async def describe_stories(self, turn: Turn, all_sessions: bool) -> JsonObject:
        """The conversation as the content of a file of test stories, one for each session."""
        raise self._lacks("write stories")

    def _lacks(self, ability: str) -> Refusal:
        return Refusal(f"The tracker '{self.name}' cannot {ability}.")


def fold(
    tracker: Tracker,
    state: State,
    events: Iterable[Event],
    start: int = 0,
    secrets: Secrets | None = None,
) -> State:
    for position, event in enumerate(events, start):
        if secrets:
            secrets.see(event, state)
        state = tracker.advance(state, event, position)
    return state


class _DeltasOnly:
    """A fork's replies are heard when the real turn records them, not before."""

    def __init__(self, listener: Listener) -> None:
        self.delta = listener.delta

    def reply(self, reply: Reply) -> None:
        pass
