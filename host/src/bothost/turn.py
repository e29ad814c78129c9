"""One turn's working copy of a conversation. Nothing in it is stored until the commit."""

import asyncio
import hashlib
import logging
import time
import traceback
from collections.abc import Iterable, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any

from bothost._graph.understanding import ComponentFailed
from bothost.dialogue import ActionFailed, ActionRejected, ReplayNeeded, State, Tracker
from bothost.errors import BotError, StoreUnavailable
from bothost.events import Event
from bothost.jsonio import JsonObject, dumps
from bothost.messages import Incoming, Listener, Reply, replies_in
from bothost.store import Job, Store

if TYPE_CHECKING:
    from bothost._runtime.model import Model

logger = logging.getLogger("bothost")


class Turn:
    def __init__(
        self, conversation_id: str, model: "Model", store: Store, state: State, version: int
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
        self.listener: Listener | None = None
        self.actions_run: list[str] = []
        self.rejected: set[str] = set()
        self.jobs: dict[str, Job | None] = {}
        """Jobs to schedule with the commit, by name. `None` cancels one."""
        self.seconds: dict[str, float] = {}
        """The time spent in each stage: understand, choose, act and commit."""
        self.working = model.tracker.name
        """The part that was last called, which is to blame if the turn runs out of time."""
        self._store = store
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
            self._tail[:] = (await self._store.events(self.conversation_id, since))[:wanted]
        return self._tail[-wanted:] + self.new_events

    async def record(self, *events: Event) -> None:
        """Append events. This is for the loop and the tracker; an action returns its events."""
        tracker = self.model.tracker
        for event in events:
            if not event.get("timestamp"):
                event = {**event, "timestamp": time.time()}
            position = self.version + len(self.new_events)
            self.new_events.append(event)
            try:
                self.state = tracker.advance(self.state, event, position)
            except ReplayNeeded:
                self.state = fold(tracker, tracker.initial(), await self.events())
            if self.listener and event["event"] == "bot":
                self.listener.reply(Reply.of(event))

    async def fork(self, *events: Event) -> "Turn":
        """A scratch copy in which `events` have happened, to show to another action."""
        fork = copy(self)
        fork.new_events, fork.jobs, fork.listener = list(self.new_events), {}, None
        await fork.record(*events)
        fork.listener = self.listener and _DeltasOnly(self.listener)
        return fork

    def stream(self, text: str) -> None:
        """Show the user a piece of a reply that is still being written, where the channel can."""
        if self.listener:
            self.listener.delta(text)

    async def understand(self, text: str) -> JsonObject:
        started, self.working = time.perf_counter(), "understanding"
        try:
            return await self.model.understanding.parse(text)
        except ComponentFailed as error:
            raise self.failure(str(error), error.__cause__ or error) from error
        finally:
            self.spend("understand", started)

    async def perform(self, name: str) -> Sequence[Event]:
        """Run an action by name and return its events, without recording anything."""
        self.working = name
        try:
            if name not in self.model.actions:
                raise BotError("The bot has no such action.")
            events = await self.model.actions[name].run(self)
            _check_storable(events)
        except (ActionRejected, ActionFailed, StoreUnavailable):
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise  # the turn itself is being stopped
            raise self.failure(name, error) from error
        return events

    def mask(self, text: str) -> str:
        """Hide the values of secret slots in a text that is meant for a log or a trace."""
        secret = {name for name, slot in self.model.context.domain.slots.items() if slot.secret}
        values = [self.state.slots.get(name) for name in secret]
        values += (
            e.get("value") for e in self.new_events if e["event"] == "slot" and e["name"] in secret
        )
        return mask(text, values)

    def failure(self, name: str, error: BaseException) -> ActionFailed:
        """Log why a part failed. Only a bug gets a traceback."""
        cause = str(error) or type(error).__name__
        if not isinstance(error, BotError):
            cause += "\n" + "".join(traceback.format_exception(error)).rstrip()
        about = {"conversation_id": self.conversation_id}
        logger.error(
            "%s failed in %r: %s", name, self.conversation_id, self.mask(cause), extra=about
        )
        return ActionFailed(name)


def fold(tracker: Tracker, state: State, events: Iterable[Event], start: int = 0) -> State:
    for position, event in enumerate(events, start):
        state = tracker.advance(state, event, position)
    return state


def mask(text: str, secrets: Iterable[object]) -> str:
    """Hide each value, as it is and as Python and JSON write it."""
    for value in sorted({str(v) for v in secrets if v not in (None, "")}, key=len, reverse=True):
        for spelling in (value, repr(value)[1:-1], dumps(value).decode()[1:-1]):
            text = text.replace(spelling, "***")
    return text


def _check_storable(events: Any) -> None:
    is_list = isinstance(events, list | tuple)
    if not (is_list and all(isinstance(e, dict) and "event" in e for e in events)):
        raise BotError("An action should return a list of events, such as [events.bot(text)].")
    dumps(events)


class _DeltasOnly:
    """A fork's replies are heard when the real turn records them, not before."""

    def __init__(self, listener: Listener) -> None:
        self.delta = listener.delta

    def reply(self, reply: Reply) -> None:
        pass
